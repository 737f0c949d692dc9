package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cqlshrc"
	"github.com/mayfly-db/mayfly/internal/texttable"
)

// settings holds what cqlsh's files say, by section.name. Each is taken out as it
// is used, so those that remain are not supported.
type settings struct {
	values map[string]string
	files  map[string]string
	err    error // of the first with a wrong value
}

// loginSections are the other places in which cqlsh finds a name and a password.
var loginSections = []string{"plaintextauthprovider", "plain_text_auth"}

// read adds a file's settings, if one is named, in place of any before.
func (s *settings) read(path string) error {
	if path == "" {
		return nil
	}
	found, err := cqlshrc.Read(path)
	for _, setting := range found {
		section := strings.ToLower(setting.Section)
		if slices.Contains(loginSections, section) {
			section = "authentication"
		}
		if name := section + "." + setting.Name; !strings.HasPrefix(section, "copy") { // COPY reads those
			s.values[name], s.files[name] = setting.Value, path
		}
	}
	return err
}

func (s *settings) take(name string) string {
	defer delete(s.values, name)
	return s.values[name]
}

// apply calls set with a setting's value, if it has one.
func (s *settings) apply(name string, set func(string) error) {
	if value := s.take(name); value != "" {
		if err := set(value); err != nil && s.err == nil {
			s.err = fmt.Errorf("%s: %s is %q: %w", s.files[name], name, value, err)
		}
	}
}

func (s *settings) applySwitch(name string, set func(on bool)) {
	s.apply(name, func(value string) error {
		on, err := strconv.ParseBool(strings.NewReplacer("yes", "1", "on", "1", "no", "0", "off", "0").Replace(strings.ToLower(value)))
		if err != nil {
			return errors.New("want true or false")
		}
		set(on)
		return nil
	})
}

// flagSettings are the settings that have a flag of the same meaning.
var flagSettings = map[string]string{
	"authentication.keyspace": "keyspace", "connection.timeout": "connect-timeout", "connection.request_timeout": "request-timeout",
	"protocol.version": "protocol-version", "cql.version": "cqlversion", "ui.encoding": "encoding",
}

// readSettings fills in what the command line left out: from cqlsh's variables,
// then from the files that were named.
func (f *cqlshFlags) readSettings(flags *pflag.FlagSet, messages io.Writer) error {
	s := &settings{values: map[string]string{}, files: map[string]string{}}
	if err := s.read(f.settingsFile); err != nil {
		return err
	}
	if err := s.read(cmp.Or(f.credentialsFile, s.take("authentication.credentials"))); err != nil {
		return err
	}
	for name, flag := range flagSettings {
		if flags.Changed(flag) {
			s.take(name)
		}
		s.apply(name, flags.Lookup(flag).Value.Set)
	}
	// Colour that is on is still only for a terminal.
	s.applySwitch("ui.color", func(on bool) { f.noColor = f.noColor || !on })
	s.applySwitch("ui.tty", func(on bool) { f.tty = f.tty || on })
	s.applySwitch("history.disabled", func(on bool) { f.noHistory = f.noHistory || on })
	f.style = s.style()
	err := f.useConnection(s)
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		fmt.Fprintln(messages, texttable.Escape("Warning: "+s.files[name]+": "+name+" is not supported"))
	}
	return cmp.Or(s.err, err)
}

func (s *settings) style() types.Style {
	style, zone := types.DefaultStyle, time.UTC
	decimals := func(value string) (err error) {
		if style.DoubleDecimals, err = strconv.Atoi(value); err != nil || style.DoubleDecimals < 0 || style.DoubleDecimals > 100 {
			return errors.New("want a number from 0 to 100")
		}
		return nil
	}
	// In cqlsh, the precision of floats is that of doubles unless they have their own.
	s.apply("ui.float_precision", decimals)
	style.FloatDecimals = style.DoubleDecimals
	s.apply("ui.double_precision", decimals)
	s.apply("ui.timezone", func(name string) (err error) {
		zone, err = time.LoadLocation(name)
		return err
	})
	format := style.Timestamp
	if pattern := s.take("ui.time_format"); pattern != "" {
		format = func(t time.Time) string { return strftime.Format(pattern, t) }
	}
	style.Timestamp = func(t time.Time) string { return format(t.In(zone)) }
	return style
}

// useConnection takes the server and the login, unless the flags name a store.
func (f *cqlshFlags) useConnection(s *settings) error {
	host, port := cmp.Or(os.Getenv("CQLSH_HOST"), s.take("connection.hostname")), cmp.Or(os.Getenv("CQLSH_PORT"), s.take("connection.port"))
	user, password, authority := s.take("authentication.username"), s.take("authentication.password"), s.take("ssl.certfile")
	var ssl bool
	s.applySwitch("connection.ssl", func(on bool) { ssl = on })
	if f.store.options.Dir != "" || f.store.options.InMemory {
		return nil
	}
	server := &f.store.server
	remote := &server.remote
	if remote.User = cmp.Or(remote.User, user); remote.User == user && server.passwordFile == "" {
		remote.Password = cmp.Or(remote.Password, password)
	}
	if remote.TLS = remote.TLS || ssl; remote.TLS {
		remote.CAFile = cmp.Or(remote.CAFile, cqlshrc.ExpandHome(authority))
	}
	if server.host == "" && host != "" {
		server.given, server.host = true, host
	}
	if server.port == "" && port != "" {
		return server.setPort(port)
	}
	return nil
}
