package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reeflective/readline"

	"github.com/mayfly-db/mayfly/internal/texttable"
)

// history is what HISTORY lists.
type history struct {
	entries readline.History // nil except at the prompt
	shown   int
}

const defaultHistoryShown = 50

func (sh *Shell) listHistory(_ context.Context, args []string) error {
	h := &sh.history
	if len(args) > 0 {
		count, err := strconv.ParseUint(strings.Join(args, " "), 10, 31)
		if err != nil || count == 0 {
			return errors.New("HISTORY takes a number of entries")
		}
		h.shown = int(count)
	}
	if h.entries == nil {
		return nil
	}
	end := h.entries.Len() - 1 // the last is this command
	for i := max(0, end-cmp.Or(h.shown, defaultHistoryShown)); i < end; i++ {
		entry, err := h.entries.GetLine(i)
		if err != nil {
			return err
		}
		fmt.Fprintln(sh.remarks(), texttable.EscapeLines(entry))
	}
	return nil
}

// discreetHistory leaves out the entries that may hold a password.
type discreetHistory struct{ readline.History }

func (h discreetHistory) Write(entry string) (int, error) {
	if hasPassword(entry) {
		return h.Len(), nil
	}
	return h.History.Write(entry)
}

// openHistory returns the history in path. If path is empty, save is false, or
// along with an error, its new entries last only as long as the process.
func openHistory(path string, save bool) (readline.History, error) {
	unsaved := discreetHistory{readline.NewInMemoryHistory()}
	if path == "" {
		return unsaved, nil
	}
	if err := createPrivate(path); err != nil {
		return unsaved, err
	}
	saved, err := readline.NewHistoryFromFile(path)
	if err != nil {
		return unsaved, err
	}
	if save {
		return discreetHistory{saved}, nil
	}
	for i := 0; i < saved.Len() && err == nil; i++ {
		var entry string
		if entry, err = saved.GetLine(i); err == nil {
			_, err = unsaved.Write(entry)
		}
	}
	return unsaved, err
}

// createPrivate ensures that path exists and that only its owner can read it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Chmod(0o600)
}
