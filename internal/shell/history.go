package shell

import (
	"os"
	"path/filepath"

	"github.com/reeflective/readline"
)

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
