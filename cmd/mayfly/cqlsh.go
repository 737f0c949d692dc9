package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/choice"
	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/internal/shell"
)

type cqlshFlags struct {
	store                      storeFlags
	keyspace, statements, file string
	format                     shell.Format

	color, noColor, tty, debug, noHistory bool
	requestTimeout                        time.Duration
	settingsFile, credentialsFile         string
	style                                 types.Style
}

func cqlshCommand() *cobra.Command {
	f := cqlshFlags{format: shell.Table}
	cmd := &cobra.Command{
		Use:   "cqlsh [HOST [PORT]]",
		Short: "Run CQL, at a prompt or from a script",
		Example: `  mayfly cqlsh --memory --test-clock
  mayfly cqlsh 127.0.0.1 9042
  mayfly cqlsh --data ./store -f schema.cql
  mayfly cqlsh --data ./store -k app --format json -e 'SELECT * FROM sessions'`,
		Version:           admin.Version(),
		ValidArgsFunction: cobra.NoFileCompletions,
		Args:              func(_ *cobra.Command, args []string) error { return f.store.server.setAddress(args) },
		RunE:              func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	f.store.addTarget(flags)
	f.store.addCreation(flags)
	f.store.server.add(flags, "p")
	flags.StringVarP(&f.keyspace, "keyspace", "k", "", "start in `KEYSPACE`")
	flags.StringVarP(&f.statements, "execute", "e", "", "run `CQL` and exit")
	flags.StringVarP(&f.file, "file", "f", "", "run the script in `FILE` and exit")
	flags.Var(choice.Of(&f.format, shell.Table, shell.JSON), "format", "how to print query results")
	f.addUsual(flags)
	cmd.MarkFlagsMutuallyExclusive("execute", "file")
	cmd.MarkFlagsMutuallyExclusive("color", "no-color")
	return cmd
}

func (f *cqlshFlags) run(cmd *cobra.Command) error {
	if err := f.readSettings(cmd.Flags(), cmd.ErrOrStderr()); err != nil {
		return err
	}
	switch {
	case cmd.Flags().Changed("execute"):
		return f.runScript(cmd, "<command line>", strings.NewReader(f.statements))
	case cmd.Flags().Changed("file"):
		file, err := os.Open(f.file) // first, so that a wrong name creates no store
		if err != nil {
			return err
		}
		defer file.Close()
		return f.runScript(cmd, f.file, file)
	case isTerminal(cmd.InOrStdin()):
		ctx := cmd.Context()
		return f.withShell(ctx, cmd, func(sh *shell.Shell) error { return sh.RunInteractive(ctx, historyFile(), !f.noHistory) })
	default:
		return f.runScript(cmd, "<stdin>", cmd.InOrStdin())
	}
}

func (f *cqlshFlags) runScript(cmd *cobra.Command, name string, script io.Reader) error {
	ctx, stop := untilStopped(cmd.Context())
	defer stop()
	return f.withShell(ctx, cmd, func(sh *shell.Shell) error {
		if script != cmd.InOrStdin() {
			sh.Stdin = bufio.NewReader(cmd.InOrStdin())
		}
		if f.tty {
			sh.Echo()
		}
		return sh.RunScript(ctx, name, script)
	})
}

func (f *cqlshFlags) withShell(ctx context.Context, cmd *cobra.Command, work func(*shell.Shell) error) error {
	return f.store.with(ctx, cmd.ErrOrStderr(), func(s session.Session) (err error) {
		sh := shell.New(s, f.format, cmd.OutOrStdout(), cmd.ErrOrStderr())
		defer func() { err = errors.Join(err, sh.Close()) }()
		if err := f.configure(&sh.Options, cmd); err != nil {
			return err
		}
		if f.keyspace != "" {
			if err := sh.Use(ctx, f.keyspace); err != nil {
				return err
			}
		}
		return work(sh)
	})
}

func (f *cqlshFlags) configure(o *shell.Options, cmd *cobra.Command) (err error) {
	o.Debug, o.RequestTimeout, o.Style, o.SettingsFile = f.debug, f.requestTimeout, f.style, f.settingsFile
	o.Color = f.color || !f.noColor && isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	server := f.store.server
	if !server.given {
		options, err := f.store.resolve()
		o.Place = cmp.Or(options.Dir, "a store in memory")
		return err
	}
	o.Place = strings.Join(cassandra.SplitAddresses(cmp.Or(server.host, defaultHost), cmp.Or(server.port, defaultPort)), ",")
	o.Role = server.remote.User
	o.Login = func(ctx context.Context, role, password string) (_ session.Session, err error) {
		if password == "" && isTerminal(os.Stdin) {
			password, err = askPassword(cmd.ErrOrStderr())
		}
		if err != nil || password == "" {
			return nil, cmp.Or(err, errors.New("LOGIN needs a password"))
		}
		server.remote.User, server.remote.Password = role, password
		return server.dial(ctx, cmd.ErrOrStderr())
	}
	if server.remote.Consistency != "" {
		o.Consistency, err = protocol.ParseConsistency(server.remote.Consistency)
	}
	return err
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// historyFile returns where the shell keeps its history, or "" for a user
// without a home directory.
func historyFile() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".mayfly", "cqlsh_history")
}
