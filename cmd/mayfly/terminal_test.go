//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// terminal is the screen and keyboard of a running shell.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	unseen []byte
	shown  []byte // all that has been read
}

func (u *user) openTerminal(args ...string) *terminal {
	cmd := u.command(args...)
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	if err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { file.Close() })
	return &terminal{t: u.t, cmd: cmd, pty: file}
}

func (term *terminal) press(keys string) {
	if _, err := term.pty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// await reads up to text. A shell that never prints it is ended by its deadline.
func (term *terminal) await(text string) {
	term.t.Helper()
	chunk := make([]byte, 4096)
	for !bytes.Contains(term.unseen, []byte(text)) {
		n, err := term.pty.Read(chunk)
		if err != nil {
			term.t.Fatalf("waiting for %q: %v, after:\n%q", text, err, term.unseen[max(0, len(term.unseen)-2000):])
		}
		term.unseen = append(term.unseen, chunk[:n]...)
		term.shown = append(term.shown, chunk[:n]...)
	}
	_, term.unseen, _ = bytes.Cut(term.unseen, []byte(text))
}

// enter types keys at the next prompt.
func (term *terminal) enter(keys string) {
	term.t.Helper()
	term.await("\x1b[?2004h") // the editor turns bracketed paste on as it starts
	term.press(keys)
}

func (term *terminal) wantCleanExit() {
	term.t.Helper()
	_, _ = io.Copy(io.Discard, term.pty) // fails once the shell has gone
	if err := term.cmd.Wait(); err != nil {
		term.t.Error(err)
	}
}

// newTypist returns a user whose terminal the editor can work with.
func newTypist(t *testing.T, env ...string) *user {
	u := newUser(t)
	// This terminal does not answer when it is asked where its cursor is.
	u.env = append(append(u.env, env...), "INPUTRC=inputrc")
	if err := os.WriteFile(filepath.Join(u.home, "inputrc"), []byte("set cursor-position-probe off\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestTerminal(t *testing.T) {
	u := newTypist(t, "NO_COLOR=1")
	var script strings.Builder
	script.WriteString(createKeyspace + "USE mykeyspace; CREATE TABLE t (k uuid PRIMARY KEY, v text);\n")
	script.WriteString(strings.Repeat("INSERT INTO t (k, v) VALUES (uuid(), '"+strings.Repeat("x", 200)+"');\n", 5000))
	if got := u.try(script.String(), "cqlsh", "--commitlog-sync", "periodic"); got.status != 0 {
		t.Fatal(got.stderr)
	}

	term := u.openTerminal("cqlsh")
	term.enter("USE mykeyspace;\r")
	term.await("\x1b[?2004l")
	term.await("cqlsh:mykeyspace> ")
	term.press("SELECT count(*)\r")
	term.await("ends with a semicolon")
	term.press("FROM t;\r")
	term.await("5000\r\n")
	term.enter("SELECT textAsBlob('é世') FROM t LIMIT 1;\r")
	term.await("0xc3a9e4b896")
	term.enter("SELECT textAsBlob('z') FROM t LIMIT 1;" + strings.Repeat("\x02", 19) + "世e\u0301ते\r") // Ctrl-B, to before the z
	term.await("0xe4b89665cc81e0a4a4e0a5877a")
	term.enter("SELECT textAsBlob('\x1b[200~é\t世\x1b[201~') FROM t LIMIT 1;\r") // a paste
	term.await("0xc3a909e4b896")
	term.enter("SELECT count(*)\rFROM mykeyspace.t;\x1b[A\x05 AS edited\r") // Up, Ctrl-E
	term.await(" edited\r\n---")
	term.enter("SELECT * FROM tt;\r")
	term.await("InvalidRequest")
	term.enter("DROP TABLE t\x03")
	term.enter("CREATE ROLE r WITH PASSWORD = 'hunter2';\r")

	term.enter("sel\t* fr\tmyk\t\twh\t\t")
	term.await("k  v") // the columns
	term.press("\x15SELEC\tcount(v) AS completed FROM t;\r")
	term.await(" completed\r\n---")
	term.enter("AS edit\x12\r") // Ctrl-R
	term.await(" edited\r\n---")

	term.enter("? use\r")
	term.await("Chooses the keyspace")
	term.enter("\x10\x10\r")
	term.await(" edited\r\n---")
	term.enter("HISTORY 1\r")
	term.await("\x1b[?2004l")
	term.await("AS edited\r\n")
	term.enter("COPY t FROM STDIN\r")
	term.await("Type the rows")
	term.press("not a uuid,it's\r\\.\r")
	term.await("1 row rejected")

	term.enter("SELECT k FROM t LIMIT 60;\r")
	term.await("---MORE---")
	term.press(" ")
	term.await("(60 rows)")
	term.enter("SELECT * FROM t;\r")
	term.await("---MORE---")
	term.press("\r")
	term.await("---MORE---")
	term.press("q")
	term.enter("PAGING OFF\r")

	// The shell cannot finish while nothing reads its output.
	term.enter("SELECT * FROM t;\r")
	term.await("xxxxx")
	term.press("\x03")
	term.await("interrupted")
	term.enter("SELECT count(*) AS total FROM t;\r")
	term.await("5000\r\n")
	term.enter("exit\r")
	term.wantCleanExit()
	if colored := regexp.MustCompile(`\x1b\[([0-9]+;)*(3[0-8]|4[0-8]|9[0-7])[;m].{0,20}`).Find(term.shown); colored != nil {
		t.Errorf("NO_COLOR was not heeded: %q", colored)
	}

	term = u.openTerminal("cqlsh", "-k", "mykeyspace")
	term.enter("\x10\x10\r") // Ctrl-P twice: back past exit
	term.await("5000\r\n")
	term.enter("\x04")
	term.wantCleanExit()

	path := filepath.Join(u.home, ".mayfly", "cqlsh_history")
	history, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, string(history), `SELECT count(*)\nFROM t;`)
	if bytes.Contains(history, []byte("hunter2")) {
		t.Errorf("the history holds a password:\n%s", history)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is not private: %v, %v", info, err)
	}
}

func TestTerminalColor(t *testing.T) {
	u := newTypist(t)
	term := u.openTerminal("cqlsh", "--memory", "--disable-history")
	term.enter("SELECT key FROM system.local;")
	term.await("\x1b[1;34mSELECT\x1b[0m")
	term.press("\r")
	term.await("\x1b[33mlocal\x1b[0m")
	term.enter("\x12FROM sys") // Ctrl-R
	term.await("system.local")
	term.press("\r\r")
	term.await("\x1b[33mlocal\x1b[0m")
	term.enter("CLEAR\r")
	term.await("\x1b[H\x1b[2J")
	term.enter("\x04")
	term.wantCleanExit()
	if history, _ := os.ReadFile(filepath.Join(u.home, ".mayfly", "cqlsh_history")); len(history) > 0 {
		t.Errorf("--disable-history saved %q", history)
	}
}

func TestLinkedUnderAnotherName(t *testing.T) {
	u := newUser(t)
	for _, step := range [][]string{
		{"cqlsh", "Connected to", "--no-color", "--request-timeout=60", "--connect-timeout=5", "-e", createKeyspace + "SHOW HOST"},
		{"cqlsh", "mayfly ", "--version"},
		{"nodetool", "ReleaseVersion: 5", "version"},
		{"mayfly", "__start_mayfly", "completion", "bash"},
		{"mayfly", "nodetool", "__complete", "node"},
	} {
		cmd := u.command(step[2:]...)
		link := filepath.Join(t.TempDir(), step[0])
		if err := os.Symlink(cmd.Path, link); err != nil {
			t.Fatal(err)
		}
		cmd.Path, cmd.Args[0] = link, link
		if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte(step[1])) {
			t.Errorf("%q: %v\n%s", step, err, out)
		}
	}
}

func TestSignalEndsAScriptThatAwaitsInput(t *testing.T) {
	u := newUser(t)
	cmd := u.command("cqlsh", "--format", "json")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(stdin, createKeyspace+"SELECT key FROM system_mayfly.clock;\n")
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v, want exit status 1", err)
	}
	u.run("nodetool", "flush", "mykeyspace")
}
