// Package commitlog makes writes durable before they reach an SSTable.
//
// The log is a numbered series of segment files. [Log.Append] queues a record
// and [Log.Wait] returns once it is on disk; all the records queued during one
// sync share the next. [Log.Seal] ends a segment, so that a flush can say
// "everything before segment N" and [Log.Trim] can remove it.
//
// A Log is safe for concurrent use. Once a write or a sync fails, what is on
// disk is unknown, and every later Append fails until [Log.Restart].
package commitlog

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// maxUnsynced bounds what is buffered when nobody waits for the disk.
const maxUnsynced = 4 << 20

// Ticket identifies a sync. Later ones are greater.
type Ticket int64

// Log appends records to segments.
type Log struct {
	fs   vfs.FS
	path func(segment uint64) string

	mu      sync.Mutex
	sealed  []Segment
	current uint64 // the segment that takes the next record
	// The current segment has no file, and these are nil, until it has a record.
	file   *segmentFile
	writer *record.LogWriter

	requested Ticket // the last sync asked for
	unsynced  int    // bytes appended since then
	request   record.PendingSyncIndex

	progress progress
}

// Segment describes a file of the log.
type Segment struct {
	Number uint64
	Size   int64
}

// Replayer takes what [Open] finds.
type Replayer interface {
	Replay(segment uint64, record []byte) error

	// Damaged is told of a segment that is missing or was only partly replayed.
	// Its error, if any, ends the replay.
	Damaged(Damage) error
}

// Open replays the segments from first to last, and returns a log that continues
// after them. Last is less than first if there are none.
func Open(fs vfs.FS, path func(uint64) string, first, last uint64, to Replayer) (*Log, error) {
	l := &Log{fs: fs, path: path}
	l.progress.changed.L = &l.progress.mu
	var tails []Segment
	for l.current = first; l.current <= last; l.current++ {
		found, err := l.read(l.current, func(record []byte) error { return to.Replay(l.current, record) })
		segment := Segment{l.current, found.size}
		if err == nil && found.damage.Err != nil {
			err = to.Damaged(found.damage)
		} else if found.size > found.synced {
			tails = append(tails, segment)
		}
		if err != nil {
			return nil, err
		}
		l.sealed = append(l.sealed, segment)
	}
	for _, segment := range tails {
		if err := adoptTail(fs, path(segment.Number), segment); err != nil {
			return nil, l.locate(segment.Number, err)
		}
	}
	return l, nil
}

func (l *Log) read(segment uint64, apply func(record []byte) error) (contents, error) {
	found, err := replaySegment(l.fs, l.path(segment), segment, apply)
	if found.damage.Err != nil {
		found.damage.Err = fmt.Errorf("read %s: %w", l.path(segment), found.damage.Err)
	}
	if err != nil {
		err = fmt.Errorf("read %s: %w", l.path(segment), err)
	}
	return found, err
}

// Verify reads the sealed segments back, and returns what is wrong with any.
// Nothing may trim the log meanwhile.
func (l *Log) Verify() (found []error) {
	current := l.Current()
	for _, segment := range l.Segments() {
		if segment.Number >= current {
			break
		}
		if read, err := l.read(segment.Number, func([]byte) error { return nil }); err != nil || read.damage.Err != nil {
			found = append(found, errors.Join(err, read.damage.Err))
		}
	}
	return found
}

// Append queues a record and returns its segment. With sync, the record is
// durable once Wait returns for the ticket. Without, waiting for the ticket
// only keeps the caller from outrunning the disk.
func (l *Log) Append(data []byte, sync bool) (segment uint64, ticket Ticket, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.progress.failure(); err != nil {
		return 0, 0, err
	}
	if l.writer == nil {
		if err := l.startSegment(); err != nil {
			return 0, 0, err
		}
	}
	l.unsynced += len(data)
	if err := l.write(data, sync || l.unsynced >= maxUnsynced); err != nil {
		return 0, 0, err
	}
	if sync {
		return l.current, l.requested, nil
	}
	return l.current, l.requested - 1, nil
}

func (l *Log) write(data []byte, sync bool) error {
	l.request.Index = record.NoSyncIndex
	if sync {
		l.requested, l.unsynced = l.requested+1, 0
		l.request.Index = int64(l.requested)
	}
	if _, err := l.writer.SyncRecordGeneralized(data, &l.request); err != nil {
		return l.progress.advance(0, l.locate(l.current, err))
	}
	return nil
}

func (l *Log) startSegment() error {
	number := l.current
	file, err := createSegment(l.fs, l.path(number), number)
	if err != nil {
		return err
	}
	l.file = file
	l.writer = numberedWriter(record.NewLogWriter, file, number, record.LogWriterConfig{
		WriteWALSyncOffsets: func() bool { return false },
		ExternalSyncQueueCallback: func(done record.PendingSyncIndex, err error) {
			_ = l.progress.advance(Ticket(done.Index), l.locate(number, err))
		},
	})
	return nil
}

func (l *Log) locate(segment uint64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("write %s: %w", l.path(segment), err)
}

// Wait returns when a sync is done, or has failed.
func (l *Log) Wait(ticket Ticket) error { return l.progress.wait(ticket) }

// Done reports whether a sync has succeeded.
func (l *Log) Done(ticket Ticket) bool { return int64(ticket) <= l.progress.done.Load() }

// Latest returns the ticket of the last sync asked for.
func (l *Log) Latest() Ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.requested
}

// Sync makes every record appended so far durable.
func (l *Log) Sync() error {
	l.mu.Lock()
	if l.unsynced > 0 && l.progress.failure() == nil {
		_ = l.write(padding, true) // Wait reports it
	}
	ticket := l.requested
	l.mu.Unlock()
	return l.Wait(ticket)
}

// padding is a record that only carries a request to sync.
var padding = []byte{}

// Seal makes the current segment durable and closes it. It returns the number
// of the next, which no record appended so far is in.
func (l *Log) Seal() (next uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writer == nil {
		return l.current, l.progress.failure()
	}
	if err = l.writer.Close(); err == nil {
		err = l.file.file.SyncData() // for the final length
	}
	err = l.locate(l.current, errors.Join(err, l.file.file.Close()))
	l.sealed = append(l.sealed, Segment{l.current, l.file.written})
	l.file, l.writer, l.unsynced = nil, nil, 0
	l.current++
	return l.current, l.progress.advance(l.requested, err)
}

// Current returns the segment that takes the next record.
func (l *Log) Current() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// Err returns the failure that has stopped the log, if any.
func (l *Log) Err() error { return l.progress.failure() }

// Restart lets a failed log take records again. The caller has sealed it, and
// no longer needs any of its segments.
func (l *Log) Restart() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress.restart(l.requested)
}

// Segments returns the log's files, oldest first.
func (l *Log) Segments() []Segment {
	l.mu.Lock()
	defer l.mu.Unlock()
	segments := slices.Clone(l.sealed)
	if l.writer != nil {
		segments = append(segments, Segment{l.current, l.writer.Size()})
	}
	return segments
}

// Trim removes the sealed segments before first.
func (l *Log) Trim(first uint64) error {
	for _, segment := range l.Segments() {
		if segment.Number >= first {
			break
		}
		if err := l.fs.Remove(l.path(segment.Number)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		l.mu.Lock()
		l.sealed = l.sealed[1:]
		l.mu.Unlock()
	}
	return nil
}
