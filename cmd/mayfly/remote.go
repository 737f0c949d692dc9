package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/target"
)

const (
	defaultHost      = "127.0.0.1"
	defaultPort      = cassandra.DefaultPort
	passwordVariable = "MAYFLY_PASSWORD"
)

// remoteFlags are the flags and arguments that choose a server.
type remoteFlags struct {
	// given is set by a host or a port, even an empty one.
	given      bool
	host, port string

	remote       target.Remote
	passwordFile string
	// passwordVariable, if set, is read in place of the usual one.
	passwordVariable string
}

// add adds the flags for logging in. Only cqlsh has -p free for the password.
func (f *remoteFlags) add(flags *pflag.FlagSet, passwordShorthand string) {
	flags.StringVarP(&f.remote.User, "username", "u", "", "log in to the server as `ROLE`")
	flags.StringVarP(&f.remote.Password, "password", passwordShorthand, "",
		"log in with `PASSWORD`, which other users can see (default $"+passwordVariable+", else a prompt)")
	flags.StringVar(&f.passwordFile, "password-file", "", "read the password from `FILE`")
	flags.StringVar(&f.remote.Consistency, "consistency", "", "use this consistency `LEVEL` on a Cassandra cluster (default LOCAL_QUORUM)")
	flags.BoolVar(&f.remote.TLS, "ssl", false, "connect with TLS")
	flags.StringVar(&f.remote.CAFile, "ssl-ca", "", "connect with TLS, trusting the PEM certificates in `FILE`")
}

func (f *remoteFlags) setHost(host string) error {
	// An unset variable in a script must not select the default server.
	if host == "" {
		return errors.New("want a host's name or address")
	}
	f.given, f.host = true, host
	return nil
}

func (f *remoteFlags) setPort(port string) error {
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return fmt.Errorf("want a port from 1 to 65535, not %q", port)
	}
	f.given, f.port = true, port
	return nil
}

// setAddress takes cqlsh's arguments, HOST and PORT.
func (f *remoteFlags) setAddress(args []string) (err error) {
	if len(args) > 2 {
		return fmt.Errorf("unexpected argument %q after HOST and PORT", args[2])
	}
	if len(args) > 0 {
		err = f.setHost(args[0])
	}
	if len(args) > 1 {
		err = errors.Join(err, f.setPort(args[1]))
	}
	return err
}

func (f *remoteFlags) hasLoginFlags() bool {
	// A script may give these two whatever it runs against.
	idle := target.Remote{Version: f.remote.Version, ConnectTimeout: f.remote.ConnectTimeout}
	return f.remote != idle || f.passwordFile != ""
}

func (f *remoteFlags) dial(ctx context.Context, messages io.Writer) (s session.Session, err error) {
	remote := f.remote
	remote.Hosts, remote.Port = cmp.Or(f.host, defaultHost), f.port
	switch {
	case remote.User == "" && (remote.Password != "" || f.passwordFile != ""):
		return nil, errors.New("a password needs --username")
	case remote.User != "" && remote.Password == "":
		if remote.Password, err = f.findPassword(messages); err != nil {
			return nil, err
		}
	}
	return target.Dial(ctx, remote)
}

func (f *remoteFlags) findPassword(messages io.Writer) (string, error) {
	if f.passwordFile != "" {
		return readPassword(f.passwordFile)
	}
	variable := cmp.Or(f.passwordVariable, passwordVariable)
	if password := os.Getenv(variable); password != "" {
		return password, nil
	}
	if !isTerminal(os.Stdin) {
		return "", errors.New("--username needs a password: set $" + variable + " or give --password-file")
	}
	return askPassword(messages)
}

func readPassword(path string) (string, error) {
	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	password := strings.TrimRight(string(text), "\r\n")
	if err == nil && password == "" {
		err = fmt.Errorf("%s holds no password", path)
	}
	return password, err
}

func askPassword(messages io.Writer) (string, error) {
	fmt.Fprint(messages, "Password: ")
	defer fmt.Fprintln(messages)
	password, err := term.ReadPassword(int(os.Stdin.Fd()))
	return string(password), err
}
