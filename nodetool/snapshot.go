package nodetool

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mayfly-db/mayfly/cql/admin"
)

// snapshotFlags are the flags of snapshot. Cassandra's -cf and -kt are parsed as
// two flags each, of which the first takes no value.
type snapshotFlags struct {
	admin.SnapshotArgs
	table  string
	afterK bool
}

func (f *snapshotFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.FuncP("tag", "t", "name the snapshot `TAG` (default the time in milliseconds)", f.setTag)
	flags.StringVar(&f.TTL, "ttl", "", "remove the snapshot after a `PERIOD` such as 3d")
	flags.StringVar(&f.table, "table", "", "take only this `TABLE` of the keyspace; also -cf")
	flags.Func("kt-list", "take a `LIST` of tables such as ks.a,ks.b; also -kt", f.addTables)
	flags.StringVarP(&f.table, "column-family", "f", "", "")
	flags.BoolP("c", "c", false, "")
	flags.BoolVarP(&f.afterK, "k", "k", false, "")
	for _, name := range []string{"column-family", "c", "k"} {
		flags.Lookup(name).Hidden = true
	}
	refuseFlag(cmd, "skip-flush", "s", "-sf (--skip-flush)", "a snapshot always has every acknowledged write")
}

func (f *snapshotFlags) setTag(value string) error {
	switch {
	case f.afterK:
		f.afterK = false
		return f.addTables(value)
	case value == "":
		return errors.New("want a tag")
	}
	f.Tag = value
	return nil
}

func (f *snapshotFlags) addTables(list string) error {
	f.Tables = append(f.Tables, strings.Split(list, ",")...)
	return nil
}

func snapshotCommand(connect Connect) *cobra.Command {
	var flags snapshotFlags
	cmd := &cobra.Command{
		Use:     "snapshot [KEYSPACE[.TABLE]...]",
		Short:   "Keep tables as they are now, as hard links",
		Example: "  nodetool snapshot -t nightly --ttl 7d\n  nodetool snapshot -t before-upgrade -cf sessions app",
	}
	flags.add(cmd)
	return report(cmd, func(args []string) ([]admin.TakenTable, error) {
		if flags.table != "" {
			if len(args) != 1 {
				return nil, errors.New("-cf (--table) needs exactly one keyspace")
			}
			args = []string{args[0] + "." + flags.table}
		}
		flags.Tables = append(flags.Tables, args...)
		return call(cmd, connect, admin.Snapshot, flags.SnapshotArgs)
	}, documents, describeSnapshot)
}

func describeSnapshot(out io.Writer, tables []admin.TakenTable) {
	for i, t := range tables {
		if i == 0 {
			fmt.Fprintf(out, "Snapshot directory: %s\n", t.Tag)
		}
		fmt.Fprintf(out, "\t%s%s\n", t.TableName, either(t.OutlastsPurge, " (purge_within does not reach into a snapshot)", ""))
	}
}

func listSnapshotsCommand(connect Connect) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "listsnapshots",
		Short:   "List the snapshots, oldest first",
		Example: "  nodetool listsnapshots",
		Args:    wantArgs(0, 0),
	}
	lasting := cmd.Flags().BoolP("no-ttl", "n", false, "leave out the snapshots that expire; also -nt")
	cmd.Flags().BoolP("t", "t", false, "")
	cmd.Flags().Lookup("t").Hidden = true
	return report(cmd, func([]string) ([]admin.SavedTable, error) {
		tables, err := call(cmd, connect, admin.ListSnapshots, struct{}{})
		return slices.DeleteFunc(tables, func(t admin.SavedTable) bool { return *lasting && !t.Expires.IsZero() }), err
	}, documents, describeSnapshots)
}

func describeSnapshots(out io.Writer, tables []admin.SavedTable) {
	if len(tables) == 0 {
		fmt.Fprintln(out, "There are no snapshots")
		return
	}
	list := newColumns(out, "")
	list.row("Snapshot name", "Keyspace name", "Column family name", "Size on disk", "Creation time", "Expiration time")
	for _, t := range tables {
		list.row(t.Tag, t.Keyspace, t.Table, humanBytes(t.Bytes), formatTime(t.Created), formatTime(t.Expires))
	}
	list.end()
}

func clearSnapshotCommand(connect Connect) *cobra.Command {
	var options admin.ClearArgs
	cmd := &cobra.Command{
		Use:     "clearsnapshot {-t TAG | --all} [KEYSPACE...]",
		Short:   "Remove snapshots",
		Example: "  nodetool clearsnapshot -t nightly\n  nodetool clearsnapshot --all",
	}
	cmd.Flags().StringVarP(&options.Tag, "tag", "t", "", "remove the snapshot named `TAG`")
	cmd.Flags().BoolVar(&options.All, "all", false, "remove every snapshot, automatic ones too")
	for _, name := range []string{"older-than", "older-than-timestamp"} {
		refuseFlag(cmd, name, "", "--"+name, "take snapshots with --ttl, and they remove themselves")
	}
	return report(cmd, func(args []string) ([]admin.Cleared, error) {
		options.Keyspaces = args
		return call(cmd, connect, admin.ClearSnapshot, options)
	}, documents, func(out io.Writer, cleared []admin.Cleared) {
		if len(cleared) == 0 {
			fmt.Fprintln(out, "No snapshot was cleared.")
		}
		for _, snapshot := range cleared {
			fmt.Fprintf(out, "Cleared snapshot %s\n", snapshot.Tag)
		}
	})
}
