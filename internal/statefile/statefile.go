// Package statefile keeps a store's small files: each has a version and a
// checksum, and is replaced whole or not at all.
//
// A [Format] is a JSON document that is replaced by renaming. A [Header] is a
// few numbers that are overwritten in place, which takes one sync and no free
// space. docs/format/state.md gives both layouts.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
)

// ErrInDoubt marks a failed replacement that a restart may yet find done.
var ErrInDoubt = errors.New("the file may or may not have been replaced")

// TempSuffix ends the name of a replacement that is still being written.
const TempSuffix = ".tmp"

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Format names a kind of file and the version of it that this program uses.
type Format struct {
	Kind    string
	Version uint32
}

const firstLine = "mayfly %s %d %08x\n"

// Write replaces the file at path with value. It holds two copies, since no
// other file could make up for its loss.
func (f Format) Write(fs vfs.FS, path string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	body = append(body, '\n')
	line := fmt.Appendf(nil, firstLine, f.Kind, f.Version, crc32.Checksum(body, castagnoli))
	return Replace(fs, path, slices.Concat(line, body, line, body))
}

// ErrSpare marks damage that the file's other copy makes up for.
var ErrSpare = errors.New("one of its two copies is whole")

// Read decodes the file at path into value. If the error is [ErrSpare], value
// is right all the same.
func (f Format) Read(fs vfs.FS, path string, value any) error {
	file, err := fs.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err == nil {
		err = f.decodeCopies(content, value)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func (f Format) decodeCopies(content []byte, value any) error {
	first, second := content[:len(content)/2], content[len(content)/2:]
	if bytes.Equal(first, second) {
		return f.decode(first, value)
	}
	// A cut moves the middle, so the first copy is found by its two lines.
	lines := bytes.SplitAfterN(content, []byte("\n"), 3)
	err := f.decode(slices.Concat(lines[:min(2, len(lines))]...), value)
	if err == nil || f.decode(second, value) == nil {
		return fmt.Errorf("%w, though %w", cell.ErrCorrupt, ErrSpare)
	}
	return err
}

func (f Format) decode(content []byte, value any) error {
	end := bytes.IndexByte(content, '\n') + 1
	var found Format
	var checksum uint32
	if _, err := fmt.Sscanf(string(content[:end]), firstLine, &found.Kind, &found.Version, &checksum); err != nil {
		return fmt.Errorf("not a Mayfly %s file: %w", f.Kind, cell.ErrCorrupt)
	}
	if err := f.check(found); err != nil {
		return err
	}
	if crc32.Checksum(content[end:], castagnoli) != checksum {
		return fmt.Errorf("checksum mismatch: %w", cell.ErrCorrupt)
	}
	return json.Unmarshal(content[end:], value)
}

func (f Format) check(found Format) error {
	if found.Kind != f.Kind {
		return fmt.Errorf("not a Mayfly %s file: %w", f.Kind, cell.ErrCorrupt)
	}
	if found.Version != f.Version {
		return fmt.Errorf("unknown %s format version %d; this Mayfly reads version %d", f.Kind, found.Version, f.Version)
	}
	return nil
}

// Replace durably gives the file at path new content.
func Replace(fs vfs.FS, path string, content []byte) error {
	temp := path + TempSuffix
	err := create(fs, temp, content)
	if err == nil {
		err = fs.Rename(temp, path)
	}
	if err != nil {
		_ = fs.Remove(temp) // or the next start does
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := SyncDir(fs, fs.PathDir(path)); err != nil {
		return fmt.Errorf("write %s: %w: %w", path, err, ErrInDoubt)
	}
	return nil
}

func create(fs vfs.FS, path string, content []byte) error {
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// SyncDir makes the creations, renames and removals in a directory durable.
func SyncDir(fs vfs.FS, path string) error {
	dir, err := fs.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
