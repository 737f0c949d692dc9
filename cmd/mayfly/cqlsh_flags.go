package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/internal/protocol"
)

// addUsual adds the rest of the flags that scripts give to Cassandra's cqlsh.
func (f *cqlshFlags) addUsual(flags *pflag.FlagSet) {
	remote := &f.store.server.remote
	flags.BoolVarP(&f.color, "color", "C", false, "use colour even off a terminal")
	flags.BoolVar(&f.noColor, "no-color", false, "use no colour, as under $NO_COLOR")
	flags.BoolVarP(&f.tty, "tty", "t", false, "show a prompt and each statement in a script too")
	flags.BoolVar(&f.debug, "debug", false, "report how long each statement takes")
	flags.BoolVar(&f.noHistory, "disable-history", false, "do not save what is typed")
	flags.StringVar(&f.settingsFile, "cqlshrc", "", "read cqlsh's settings from `FILE`")
	flags.StringVar(&f.credentialsFile, "credentials", "", "read the login from `FILE`")
	flags.Bool("insecure-password-without-warning", false, "for scripts that give it: --password draws no warning")
	flags.Func("connect-timeout", "give up connecting after `SECONDS` (default 30)", setSeconds(&remote.ConnectTimeout))
	flags.Func("request-timeout", "give up on a request after `SECONDS` (default never)", setSeconds(&f.requestTimeout))
	flags.Func("protocol-version", "speak this `VERSION` of the native protocol (default 5)", func(text string) error {
		version, err := strconv.ParseUint(text, 10, 8)
		if remote.Version = protocol.Version(version); err != nil || remote.Version.Check() != nil {
			return errors.New("want 3, 4 or 5")
		}
		return nil
	})
	flags.Func("encoding", "the output's `ENCODING`, which must be utf-8", func(name string) error {
		if !strings.EqualFold(strings.ReplaceAll(name, "-", ""), "utf8") {
			return errors.New("only utf-8 is supported")
		}
		return nil
	})
	flags.Func("cqlversion", "the `VERSION` of CQL, which must be 3.x", func(version string) error {
		if !strings.HasPrefix(version, "3.") {
			return errors.New("only CQL 3 is supported")
		}
		return nil
	})
}

func setSeconds(period *time.Duration) func(string) error {
	return func(text string) error {
		seconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil || seconds == 0 {
			return errors.New("want a whole number of seconds above 0")
		}
		*period = time.Duration(seconds) * time.Second
		return nil
	}
}
