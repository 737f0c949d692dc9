package shell

import (
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/mayfly-db/mayfly/internal/texttable"
)

const morePrompt = "---MORE--- Space: next page, Enter: next line, q: stop"

// errSeenEnough is a write's error once the user has stopped a result.
var errSeenEnough = errors.New("the rest of the result was not wanted")

// pager is the shell's output. Between begin and end, if a user is at both
// ends of a terminal, it waits for a key whenever it has filled a page. The
// statement waits with it, so nothing piles up.
type pager struct {
	out      io.Writer
	terminal *os.File // out, if it is a terminal
	keys     *os.File // nil except at the prompt

	on    bool
	lines int // in a page; 0 is as many as fit

	// While a result is being paged, height is not 0.
	width, height int
	room          int // lines left before the next pause
	column        int // the width so far of the line being written
}

func newPager(out io.Writer) *pager {
	p := &pager{out: out, on: true}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

func (p *pager) begin() {
	if !p.on || p.terminal == nil || p.keys == nil {
		return
	}
	width, height, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || width == 0 || height < 2 {
		return // a terminal of unknown size
	}
	if p.width, p.height = width, height-1; p.lines > 0 {
		p.height = p.lines
	}
	p.room, p.column = p.height, 0
}

func (p *pager) end() { p.height = 0 }

func (p *pager) Write(text []byte) (written int, err error) {
	if p.height == 0 {
		return p.out.Write(text)
	}
	for line := range bytes.Lines(text) {
		if p.room <= 0 {
			if err := p.pause(); err != nil {
				return written, err
			}
		}
		n, err := p.out.Write(line)
		if written += n; err != nil {
			return written, err
		}
		body, ended := bytes.CutSuffix(line, []byte("\n"))
		if p.column += texttable.Width(string(body)); ended {
			p.room -= max(1, (p.column+p.width-1)/p.width) // a long line wraps
			p.column = 0
		}
	}
	return written, nil
}

// pause waits for a key, and makes the room that it asks for.
func (p *pager) pause() (err error) {
	// Raw before the prompt shows, so that no answer to it is echoed.
	cooked, err := term.MakeRaw(int(p.keys.Fd()))
	if err != nil {
		return err
	}
	defer func() {
		_, eraseErr := io.WriteString(p.out, "\r\x1b[K")
		err = errors.Join(err, eraseErr, term.Restore(int(p.keys.Fd()), cooked))
	}()
	if _, err := io.WriteString(p.out, morePrompt[:min(len(morePrompt), p.width-1)]); err != nil {
		return err
	}
	key := make([]byte, 16) // an arrow is several bytes
	n, err := p.keys.Read(key)
	switch string(key[:n]) {
	case "q", "Q", "\x1b", "\x04":
		return errSeenEnough
	case "\x03":
		return errInterrupted
	case "\r", "\n", "j", "\x1b[B":
		p.room = 1
	default:
		p.room = p.height
	}
	return err
}
