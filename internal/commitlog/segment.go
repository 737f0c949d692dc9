package commitlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

// A segment is a header and a stream of Pebble's log records. The header has
// the segment's number and a length that the stream is known to have on disk.
// A bad record within that length is damage; one past it is the torn tail of a
// crash. Only a power cut can leave the length behind, and only by one sync.
var format = statefile.Format{Kind: "commitlog", Version: 1}

// segmentFile is where Pebble's log writer sends its stream.
type segmentFile struct {
	file    vfs.File
	number  uint64
	written int64
}

func createSegment(fs vfs.FS, path string, number uint64) (*segmentFile, error) {
	// The rename means that no crash leaves a segment without its header.
	if err := statefile.Replace(fs, path, format.Encode(statefile.Header{number, 0})); err != nil {
		return nil, err
	}
	file, err := fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	return &segmentFile{file: file, number: number}, err
}

func (s *segmentFile) Write(p []byte) (int, error) {
	n, err := s.file.WriteAt(p, statefile.HeaderSize+s.written)
	s.written += int64(n)
	return n, err
}

// Sync then writes the length to the header. That is true whenever it reaches
// the disk, so it can wait for the next sync.
func (s *segmentFile) Sync() error {
	if err := s.file.SyncData(); err != nil {
		return err
	}
	_, err := s.file.WriteAt(format.Encode(statefile.Header{s.number, uint64(s.written)}), 0)
	return err
}

// adoptTail makes the records that a crash left past a segment's stored length
// part of it. After a process kill they may be only in the page cache; and once
// they have been replayed, losing one is damage.
func adoptTail(fs vfs.FS, path string, segment Segment) error {
	file, err := fs.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	adopted := segmentFile{file, segment.Number, segment.Size}
	return errors.Join(adopted.Sync(), file.SyncData(), file.Close())
}

// Damage is a segment that cannot all be read.
type Damage struct {
	Segment   uint64
	Err       error
	BytesLost int64 // of those known to have been synced, or Unknown
}

// Unknown is what a segment has lost if nothing is left of it.
const Unknown = -1

// blockSize is that of Pebble's log format, which starts afresh in each block.
const blockSize = 32 << 10

// contents is what reading a segment found.
type contents struct {
	size, synced int64 // of the stream: as read, and by the header
	damage       Damage
}

// replaySegment calls apply with each record of a segment. It goes on past
// damage, which it returns apart from other failures.
func replaySegment(fs vfs.FS, path string, number uint64, apply func(record []byte) error) (contents, error) {
	file, err := fs.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return contents{damage: Damage{number, fmt.Errorf("the file is missing: %w", cell.ErrCorrupt), Unknown}}, nil
	} else if err != nil {
		return contents{}, err
	}
	defer file.Close()
	header, err := format.ReadHeader(file)
	if err == nil && header[0] != number {
		err = fmt.Errorf("it holds segment %d: %w", header[0], cell.ErrCorrupt)
	}
	size, synced, damage := int64(0), int64(header[1]), Damage{Segment: number, Err: err}
	if errors.Is(err, cell.ErrCorrupt) { // all of the file may have been synced
		var info vfs.FileInfo
		if info, err = file.Stat(); err == nil {
			if synced = info.Size() - statefile.HeaderSize; synced <= trailerSlack {
				damage.BytesLost = Unknown
			}
		}
	}
	if err != nil {
		return contents{}, err
	}
	for start := int64(0); ; start = (size/blockSize + 1) * blockSize {
		stream := io.NewSectionReader(file, statefile.HeaderSize+start, 1<<62) // which is read a block at a time
		length, err := readRecords(numbered(record.NewReader, stream, number), apply)
		if size = start + length; err != nil {
			return contents{}, fmt.Errorf("offset %d: %w", statefile.HeaderSize+size, err)
		}
		if size+trailerSlack >= synced {
			break
		}
		damage.BytesLost += min((size/blockSize+1)*blockSize, synced) - size
		if damage.Err == nil {
			damage.Err = fmt.Errorf("offset %d: unreadable, though %d bytes were synced: %w", statefile.HeaderSize+size, synced, cell.ErrCorrupt)
		}
	}
	return contents{size, synced, damage}, nil
}

// trailerSlack is the most that follows the last record of a whole stream: the
// padding that ends a block, and the end mark. Any record that matters is longer.
const trailerSlack = 10 + 11

// readRecords returns the offset at which the last good record ends.
func readRecords(records *record.Reader, apply func(record []byte) error) (end int64, err error) {
	var buffer bytes.Buffer
	for {
		buffer.Reset()
		next, err := records.Next()
		if err == nil {
			_, err = buffer.ReadFrom(next)
		}
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, record.ErrUnexpectedEOF),
			errors.Is(err, record.ErrInvalidChunk), errors.Is(err, record.ErrZeroedChunk):
			return end, nil
		case err != nil:
			return end, err
		case buffer.Len() > 0:
			if err := apply(buffer.Bytes()); err != nil {
				return end, err
			}
		}
		end = records.Offset()
	}
}

// numbered and numberedWriter infer Pebble's internal type for log numbers.
func numbered[N ~uint64](open func(io.Reader, N) *record.Reader, r io.Reader, number uint64) *record.Reader {
	return open(r, N(number))
}

func numberedWriter[N ~uint64](
	open func(io.Writer, N, record.LogWriterConfig) *record.LogWriter,
	w io.Writer, number uint64, config record.LogWriterConfig,
) *record.LogWriter {
	return open(w, N(number), config)
}
