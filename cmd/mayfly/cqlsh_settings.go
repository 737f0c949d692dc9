package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"gopkg.in/ini.v1"

	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// addUsual adds the rest of the flags that scripts give to Cassandra's cqlsh.
func (f *cqlshFlags) addUsual(flags *pflag.FlagSet) {
	remote := &f.store.server.remote
	flags.BoolVarP(&f.color, "color", "C", false, "use colour even off a terminal")
	flags.BoolVar(&f.noColor, "no-color", false, "use no colour, as under $NO_COLOR")
	flags.BoolVarP(&f.tty, "tty", "t", false, "show a prompt and each statement in a script too")
	flags.BoolVar(&f.debug, "debug", false, "report how long each statement takes")
	flags.BoolVar(&f.noHistory, "disable-history", false, "do not save what is typed")
	flags.StringVar(&f.settingsFile, "cqlshrc", "", "read the server, the login and the keyspace from `FILE`")
	flags.StringVar(&f.credentialsFile, "credentials", "", "read the login from `FILE`")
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

// readSettings fills in what the command line left out: from cqlsh's variables,
// then from the files that were named.
func (f *cqlshFlags) readSettings(messages io.Writer) error {
	server := &f.store.server
	host, port := os.Getenv("CQLSH_HOST"), os.Getenv("CQLSH_PORT")
	var user, password, ssl, authority string
	settings := map[string]*string{
		"connection.hostname": &host, "connection.port": &port, "connection.ssl": &ssl, "ssl.certfile": &authority,
		"authentication.keyspace": &f.keyspace, "authentication.username": &user, "authentication.password": &password,
		"plaintextauthprovider.username": &user, "plaintextauthprovider.password": &password,
	}
	if err := errors.Join(readINI(f.credentialsFile, settings, messages), readINI(f.settingsFile, settings, messages)); err != nil {
		return err
	}
	if f.store.options.Dir != "" || f.store.options.InMemory {
		return nil
	}
	remote := &server.remote
	if remote.User = cmp.Or(remote.User, user); remote.User == user && server.passwordFile == "" {
		remote.Password = cmp.Or(remote.Password, password)
	}
	if ssl != "" && !remote.TLS {
		var err error
		if remote.TLS, err = strconv.ParseBool(ssl); err != nil {
			return fmt.Errorf("connection.ssl is %q: want true or false", ssl)
		}
	}
	if remote.TLS {
		remote.CAFile = cmp.Or(remote.CAFile, authority)
	}
	if server.host == "" && host != "" {
		server.given, server.host = true, host
	}
	if server.port == "" && port != "" {
		return server.setPort(port)
	}
	return nil
}

// readINI fills those settings that are still empty from a file, if one is
// named, and warns of any that it has no place for.
func readINI(path string, settings map[string]*string, messages io.Writer) error {
	if path == "" {
		return nil
	}
	file, err := ini.LoadSources(ini.LoadOptions{Insensitive: true, IgnoreInlineComment: true, IgnoreContinuation: true}, path)
	if ini.IsErrDelimiterNotFound(err) { // its message quotes the line, which may be a password
		return fmt.Errorf("%s has a line that is neither a [section] nor name = value", path)
	} else if err != nil {
		return err
	}
	for _, section := range file.Sections() {
		for _, key := range section.Keys() {
			name := section.Name() + "." + key.Name()
			if setting, ok := settings[name]; ok {
				*setting = cmp.Or(*setting, key.Value())
			} else {
				fmt.Fprintln(messages, texttable.Escape("Warning: "+path+": "+name+" is not supported"))
			}
		}
	}
	return nil
}
