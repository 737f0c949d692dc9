package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoginAndCqlshSettings(t *testing.T) {
	u := newUser(t)
	plain := u.env
	u.env = append(u.env, passwordVariable+"=a#secret")
	port, stop := u.serve("--memory", "--superuser", "admin")
	defer stop()
	u.env = plain
	settings := "[connection]\nhostname = 127.0.0.1\nport = " + port +
		"\n[authentication]\nusername = admin\npassword = a#secret\n[ui]\ncompletekey = tab\n"
	if err := os.WriteFile(filepath.Join(u.home, "rc"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	got := u.run("cqlsh", "--cqlshrc", "rc", "--protocol-version", "4", "--consistency", "one", "-e",
		createKeyspace+"CREATE ROLE app WITH LOGIN = true AND PASSWORD = 'p; q'; SHOW HOST; SHOW VERSION; CONSISTENCY")
	wantText(t, got.stdout, " at 127.0.0.1:"+port+"\n[mayfly ")
	wantText(t, got.stdout, "level is ONE.")
	wantText(t, got.stderr, "ui.completekey is not supported")

	u.env = append(u.env, "CQLSH_HOST=127.0.0.1", "CQLSH_PORT="+port)
	for password, want := range map[string]string{"\ufeffa#secret\r\n": "Connected to", "\n": "pw holds no password"} {
		if err := os.WriteFile(filepath.Join(u.home, "pw"), []byte(password), 0o600); err != nil {
			t.Fatal(err)
		}
		got := u.try("SHOW HOST", "cqlsh", "-u", "admin", "--password-file", "pw")
		wantText(t, got.stdout+got.stderr, want)
	}
	const admin = "--username=admin --password=a#secret -e"
	for script, refusal := range map[string]string{
		"LOGIN app 'p; q'\nDROP KEYSPACE mykeyspace": "Unauthorized", "LOGIN app 'wrong'": "incorrect", "LOGIN app": "needs a password",
	} {
		u.wantRefusal(refusal, append(strings.Fields("cqlsh "+admin), script)...)
	}
	wantText(t, u.run("cqlsh", "--memory", "-e", "SHOW HOST").stdout, "in memory")
	u.wantRefusal("only utf-8", "cqlsh", "--memory", "--encoding", "latin-1")
	u.wantRefusal("3, 4 or 5", "cqlsh", "--memory", "--protocol-version", "2")
}

func TestDisplaySettings(t *testing.T) {
	u := newUser(t)
	const script = createKeyspace + `USE mykeyspace; CREATE TABLE t (at timestamp PRIMARY KEY, d double, f list<float>);
		INSERT INTO t (at, d, f) VALUES ('2024-03-25 14:05:00Z', 1.23456789, [1.23456789]); SELECT * FROM t; COPY t (at, d) TO STDOUT`
	for settings, want := range map[string]string{
		"[ui]\ntimezone = Asia/Tokyo\nfloat_precision = 2":   "2024-03-25 23:05:00.000000+0900 | 1.23 | [1.23]",
		"[ui]\ntime_format = %d.%m.%Y\ndouble_precision = 7": "25.03.2024 | 1.2345679 | [1.23457]",
		"[copy]\rdelimiter = |":                              "+0000|1.23456789\r\n",
		"[ui]\ntimezone = Mars":                              `rc: ui.timezone is "Mars"`,
		"[ui]\ncolor = perhaps":                              "want true or false",
		"[ui]\nhunter2":                                      "rc has a line that is neither",
	} {
		if err := os.WriteFile(filepath.Join(u.home, "rc"), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		got := u.try("", "cqlsh", "--memory", "--cqlshrc", "rc", "-e", script)
		wantText(t, got.stdout+got.stderr, want)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range rootCommand().Commands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}
