//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLab(t *testing.T) {
	u := newUser(t)
	wantText(t, u.run("lab", "list").stdout, "sessions ", "timeseries ", "queue ", "cache ", "overwrite ", "mass-expiry ", "Logins whose")

	// A built-in workload is a file like any other.
	mine := u.run("lab", "show", "queue").stdout
	if err := os.WriteFile(filepath.Join(u.home, "queue.yaml"), []byte(mine), 0o600); err != nil {
		t.Fatal(err)
	}
	brief := " --days 0.1 --scale 1024 --strategy expiry,lcs --vary gc_grace_seconds=0,3600 "
	got := u.run(strings.Fields("lab run queue.yaml" + brief + "--format csv --report report.html")...)
	if builtin := u.run(strings.Fields("lab run queue" + brief + "--format csv")...); got.stdout != builtin.stdout {
		t.Errorf("the file gave:\n%s\nand the built-in workload:\n%s", got.stdout, builtin.stdout)
	}
	wantText(t, got.stdout, "workload,strategy,gc_grace_seconds,write_amplification", "queue,LeveledCompactionStrategy,3600,")
	report, err := os.ReadFile(filepath.Join(u.home, "report.html"))
	if err != nil || got.stderr != "Wrote report.html.\n" {
		t.Fatal(err, got.stderr)
	}
	wantText(t, string(report), "The lives of the SSTables")

	for line, want := range map[string]string{
		"lab run":                                "name one workload",
		"lab run session":                        "did you mean sessions?",
		"lab run queue --days 0":                 "must be above 0",
		"lab run queue --vary gc_grace_seconds":  "as in gc_grace_seconds=0,3600",
		"lab run queue --report none/r.html":     "none: no such file",
		"lab run queue.yaml --report queue.yaml": "would replace the workload",
	} {
		if got := u.try("", strings.Fields(line)...); got.status == 0 || got.stdout != "" || !strings.Contains(got.stderr, want) {
			t.Errorf("%s: got %+v, want %q", line, got, want)
		}
	}
}

func TestLabShowsProgressAndStops(t *testing.T) {
	term := newUser(t).openTerminal("lab", "run", "sessions")
	term.await("sessions ")
	term.await("%")
	term.press("\x03")
	term.await("interrupted")
	if err := term.cmd.Wait(); err == nil {
		t.Error("an interrupted run succeeded")
	}
}
