package sstable

import (
	"fmt"
	"io"

	"github.com/mayfly-db/mayfly/cell"
)

// footerEnd is the last bytes of a Pebble table of format v4: its version and magic number.
const footerEnd = "\x04\x00\x00\x00" + "\xf0\x9f\xaa\xb3\xf0\x9f\xaa\xb3"

// checkFooter comes before Pebble sees a file. No checksum covers the version,
// and Pebble panics on a file that claims a later one.
func checkFooter(file io.ReaderAt, size int64) error {
	var end [len(footerEnd)]byte
	if _, err := file.ReadAt(end[:], max(size-int64(len(end)), 0)); err != nil {
		return err
	}
	if string(end[:]) != footerEnd {
		return fmt.Errorf("it does not end as an SSTable does: %w", cell.ErrCorrupt)
	}
	return nil
}
