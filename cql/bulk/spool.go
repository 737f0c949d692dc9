package bulk

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// spoolLife is how long a spool waits for its reader to come back.
const spoolLife = 10 * time.Minute

// spool holds the pages of a large partition in a file with no name. A snapshot
// that was kept between requests would instead let a slow or vanished client
// hold on to memtables, and keep the store from closing.
type spool struct {
	id    [16]byte
	file  *os.File
	ends  []int64 // of each page
	next  []byte  // the cursor after the last page
	timer *time.Timer
}

var spools sync.Map // by id

// A spool's cursor is spoolMark, its id and the number of a page. Any other
// cursor is a key, and no key starts with the mark.
const spoolMark, spoolCursorSize = 0, 1 + 16 + 4

func isSpooled(cursor []byte) bool { return len(cursor) == spoolCursorSize && cursor[0] == spoolMark }

func newSpool() (*spool, error) {
	file, err := os.CreateTemp("", "mayfly-export-")
	if err != nil {
		return nil, fmt.Errorf("export a large partition: %w", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	s := &spool{file: file, ends: []int64{0}}
	_, _ = rand.Read(s.id[:]) // it cannot fail
	return s, nil
}

func (s *spool) add(page Page) error {
	s.ends = append(s.ends, s.ends[len(s.ends)-1]+int64(len(page)))
	_, err := s.file.Write(page)
	return err
}

// finish adds the last page and returns the first, unless there was an error.
func (s *spool) finish(last Page, next []byte, err error) (Page, []byte, error) {
	if err = errors.Join(err, s.add(last)); err != nil {
		s.close()
		return nil, nil, err
	}
	s.next, s.timer = next, time.AfterFunc(spoolLife, s.close)
	spools.Store(s.id, s)
	return s.read(0)
}

func readSpool(cursor []byte) (Page, []byte, error) {
	found, _ := spools.Load([16]byte(cursor[1:]))
	s, _ := found.(*spool)
	number := int(binary.BigEndian.Uint32(cursor[1+16:]))
	if s == nil || number >= len(s.ends)-1 {
		return nil, nil, errCursor
	}
	return s.read(number)
}

func (s *spool) read(number int) (Page, []byte, error) {
	page := make(Page, s.ends[number+1]-s.ends[number])
	_, err := s.file.ReadAt(page, s.ends[number])
	if number+2 == len(s.ends) {
		s.timer.Stop()
		s.close()
		return page, s.next, err
	}
	s.timer.Reset(spoolLife)
	return page, binary.BigEndian.AppendUint32(append([]byte{spoolMark}, s.id[:]...), uint32(number+1)), err
}

func (s *spool) close() {
	spools.Delete(s.id)
	_ = s.file.Close() // nothing in it is needed any more
}
