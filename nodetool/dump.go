package nodetool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/choice"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

func dumpCommand(connect Connect) *cobra.Command {
	var options admin.DumpArgs
	cmd := &cobra.Command{
		Use:     "sstabledump SSTABLE | KEYSPACE.TABLE",
		Short:   "Print one SSTable, or each of a table's, as JSON",
		Example: "  nodetool sstabledump 000012.sst\n  nodetool sstabledump -l -k abc app.sessions",
		Args:    wantArgs(1, 2),
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&options.Keys, "key", "k", nil, "print only the partition with this `KEY`, a:b for several columns; repeatable")
	flags.StringArrayVarP(&options.Exclude, "exclude-key", "x", nil, "leave out the partition with this `KEY`; repeatable")
	flags.BoolVarP(&options.KeysOnly, "enumerate-keys", "e", false, "print only the partition keys")
	flags.BoolVarP(&options.RawTimes, "raw-timestamps", "t", false, "print times as numbers")
	flags.BoolVarP(&options.Lines, "json-lines", "l", false, "print a partition to a line")
	flags.VarP(choice.Of(new(formatJSON), formatJSON), "format", "F", "how to print the dump")
	refuseFlag(cmd, "debug", "d", "-d", "nodetool explain lists a partition's cells a line each")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return connect(cmd.Context(), func(ctx context.Context, s session.Session) error {
			if err := aimDump(ctx, s, &options, args); err != nil {
				return err
			}
			return dump(ctx, s, options, cmd.OutOrStdout(), cmd.ErrOrStderr())
		})
	}
	return cmd
}

var sstableName = regexp.MustCompile(`(^|/)\d+\.sst$`)

// aimDump sets the table and the file that the arguments name.
func aimDump(ctx context.Context, s session.Session, options *admin.DumpArgs, args []string) error {
	if !sstableName.MatchString(args[0]) {
		var rest []string
		if options.Selection, rest = cutTable(args); len(rest) > 0 {
			options.SSTable = rest[0]
		}
		return nil
	}
	if len(args) > 1 {
		return errors.New("sstabledump takes one SSTable, or a table for all of its SSTables")
	}
	files, err := admin.ListSSTables.Run(ctx, s, admin.Selection{})
	if err != nil {
		return err
	}
	// A path is not matched by its last part, as it may be another store's file.
	i := slices.IndexFunc(files, func(f admin.SSTable) bool { return f.Name == args[0] })
	if i < 0 {
		return fmt.Errorf("the store has no SSTable %s; give a name as nodetool sstables lists it, and the directory in --data", args[0])
	}
	options.Tables, options.SSTable = []string{files[i].String()}, args[0]
	return nil
}

// dump holds one piece at a time.
func dump(ctx context.Context, s session.Session, options admin.DumpArgs, out, progress io.Writer) error {
	bar, watched := newProgressBar(progress), isTerminal(progress) && isFile(out)
	defer bar.close()
	for !options.Cursor.Finished() {
		pieces, err := admin.Dump.Run(ctx, s, options)
		if err != nil {
			return err
		}
		if len(pieces) != 1 {
			return errors.New("the store ended the dump early")
		}
		if _, err := io.WriteString(out, texttable.EscapeJSON(pieces[0].Text)); err != nil {
			return err
		}
		if options.Cursor = pieces[0].Cursor; watched {
			bar.show(options.Tables[0], options.Cursor.Done, options.Cursor.Total)
		}
	}
	return nil
}

// isFile reports whether out is known not to be the screen that a bar would share.
func isFile(out io.Writer) bool {
	_, ok := out.(*os.File)
	return ok && !isTerminal(out)
}
