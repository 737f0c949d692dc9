package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// asCommand, in the environment, makes the test binary the mayfly command.
const asCommand = "MAYFLY_TEST_AS_COMMAND"

const createKeyspace = "CREATE KEYSPACE mykeyspace WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};\n"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// user runs mayfly, a process at a time, in a home directory of their own.
type user struct {
	t    *testing.T
	home string
	env  []string

	// patience is how long a process may run.
	patience time.Duration
}

func newUser(t *testing.T) *user {
	home := t.TempDir()
	return &user{t: t, home: home, patience: time.Minute, env: []string{asCommand + "=1", "HOME=" + home, "TERM=xterm", "GORACE=atexit_sleep_ms=0"}}
}

func (u *user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		u.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(u.t.Context(), u.patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Env = u.home, u.env
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func (u *user) try(stdin string, args ...string) outcome {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd := u.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		u.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run is try for a command that must succeed.
func (u *user) run(args ...string) outcome {
	u.t.Helper()
	got := u.try("", args...)
	if got.status != 0 {
		u.t.Fatalf("mayfly %q: exit status %d\n%s", args, got.status, got.stderr)
	}
	return got
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

func TestBadCommandLinesCreateNothing(t *testing.T) {
	for line, want := range map[string]string{
		"cqlsh --test-clock":                       "needs --memory or --data",
		"cqlsh --memory --data d":                  "not both",
		"cqlsh --data=":                            "want a directory",
		"cqlsh --data d --test-clock=tomorrow":     "2030-01-01T00:00:00Z",
		"cqlsh --data d --test-clock 2030-01-01":   "--test-clock=TIME",
		"cqlsh --memory-limit lots":                "64MiB",
		"cqlsh --memory-limit 0":                   "64MiB",
		"cqlsh --commitlog-sync never":             "group|periodic",
		"cqlsh --format csv":                       "table|json",
		"cqlsh -f missing.cql":                     "missing.cql",
		"cqlsh -f a.cql -e HELP":                   "[execute file]",
		"cqlsh --memory -k nowhere":                "nowhere",
		"nodetool cfstats":                         "--data DIR",
		"nodetool --data d flush":                  "--data DIR",
		"nodetool cfstat":                          "did you mean cfstats?",
		"nodetool -h 127.0.0.1 --data d compact a": "not both",
	} {
		t.Run(line, func(t *testing.T) {
			u := newUser(t)
			got := u.try("", strings.Fields(line)...)
			wantText(t, got.stderr, want)
			if got.status != 1 || got.stdout != "" {
				t.Errorf("exit status %d, output %q; want 1 and none", got.status, got.stdout)
			}
			if left, _ := os.ReadDir(u.home); len(left) > 0 {
				t.Errorf("created %v", left)
			}
		})
	}
}

func TestDefaultStore(t *testing.T) {
	u := newUser(t)
	u.run("cqlsh", "-e", createKeyspace)
	u.run("nodetool", "--data", "mayfly-data", "flush", "mykeyspace")

	u.env = append(u.env, "MAYFLY_DATA="+filepath.Join(u.home, "elsewhere"))
	u.run("cqlsh", "-e", createKeyspace) // would fail in the first store
	u.run("nodetool", "--data", "elsewhere", "flush", "mykeyspace")

	for _, refused := range [][]string{
		{"cqlsh", "--data", "elsewhere", "--test-clock"},
		{"cqlsh", "-e", "ADVANCE CLOCK 1h"},
	} {
		if got := u.try("", refused...); got.status != 1 || !strings.Contains(got.stderr, "real time") {
			t.Errorf("a store on real time answered %q with %+v", refused, got)
		}
	}
}

func TestPipedScriptStopsAtAFailure(t *testing.T) {
	const query = "SELECT key FROM system_mayfly.clock;\n"
	got := newUser(t).try(query+"USE nowhere;\n"+query, "cqlsh", "--memory", "--format", "json")
	if got.status != 1 || got.stdout != `{"key": "local"}`+"\n" || !strings.HasPrefix(got.stderr, "<stdin>:2: InvalidRequest: ") {
		t.Errorf("got %+v", got)
	}
}
