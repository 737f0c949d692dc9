package migrate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// journal is a file with a line for each range that has been copied. It is never
// synced, as a line that is lost costs only a second copy.
type journal struct {
	file *os.File // nil if no journal is kept
	done map[string]bool
}

const journalHeader = "mayfly migrate has copied these ranges\n"

func openJournal(path string) (j *journal, err error) {
	j = &journal{done: map[string]bool{}}
	if path == "" {
		return j, nil
	}
	if j.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return nil, fmt.Errorf("%w; --state names another file", err)
	}
	if err := j.read(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), j.file.Close())
	}
	return j, nil
}

func (j *journal) read() error {
	const maxSize = 256 << 20
	text, err := io.ReadAll(io.LimitReader(j.file, maxSize))
	switch {
	case err != nil:
	case len(text) == 0:
		_, err = j.file.WriteString(journalHeader)
	case !strings.HasPrefix(string(text), journalHeader):
		err = errors.New("this file is not the state of a migration; --state names another")
	}
	// A line that was cut short has no line break, and so matches no entry.
	for line := range strings.Lines(string(text)) {
		j.done[line] = true
	}
	return err
}

func (j *journal) record(entry string) (err error) {
	if j.file != nil {
		_, err = j.file.WriteString(entry)
	}
	return err
}

// close removes the journal of a migration that is complete, so that the next
// copies everything again.
func (j *journal) close(complete bool) error {
	if j.file == nil {
		return nil
	}
	if err := j.file.Close(); err != nil || !complete {
		return err
	}
	return os.Remove(j.file.Name())
}
