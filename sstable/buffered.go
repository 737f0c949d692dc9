package sstable

import (
	"bufio"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// ioSize is how much a merge reads or writes at once. Pebble's plain files make a
// system call for each block, and ours are small.
const ioSize = 64 << 10

// bufferedWritable is an [objstorage.Writable].
type bufferedWritable struct {
	file   vfs.File
	buffer *bufio.Writer
}

func newBufferedWritable(file vfs.File) bufferedWritable {
	return bufferedWritable{file, bufio.NewWriterSize(file, ioSize)}
}

func (w bufferedWritable) Write(p []byte) error {
	_, err := w.buffer.Write(p)
	return err
}

func (w bufferedWritable) Finish() error {
	err := w.buffer.Flush()
	if err == nil {
		err = w.file.Sync()
	}
	return errors.Join(err, w.file.Close())
}

func (w bufferedWritable) Abort() { _ = w.file.Close() }

// readAhead is what a bulk iterator last read. It travels in the iterator's
// context, so that other iterators need no read handle of their own.
type readAhead struct {
	offset int64
	bytes  []byte
}

type readAheadKey struct{}

func withReadAhead(ctx context.Context) context.Context {
	return context.WithValue(ctx, readAheadKey{}, new(readAhead))
}

// aheadReadable is an [objstorage.Readable] that honours withReadAhead.
type aheadReadable struct {
	objstorage.Readable
	handle objstorage.NoopReadHandle
}

func newAheadReadable(plain objstorage.Readable) *aheadReadable {
	r := &aheadReadable{Readable: plain}
	r.handle = objstorage.MakeNoopReadHandle(r)
	return r
}

func (r *aheadReadable) NewReadHandle(objstorage.ReadBeforeSize) objstorage.ReadHandle {
	return &r.handle
}

func (r *aheadReadable) ReadAt(ctx context.Context, p []byte, offset int64) error {
	ahead, bulk := ctx.Value(readAheadKey{}).(*readAhead)
	size := min(ioSize, r.Size()-offset)
	if !bulk || int64(len(p)) >= size {
		return r.Readable.ReadAt(ctx, p, offset)
	}
	if offset < ahead.offset || offset+int64(len(p)) > ahead.offset+int64(len(ahead.bytes)) {
		ahead.offset, ahead.bytes = offset, slices.Grow(ahead.bytes[:0], int(size))[:size]
		if r.Readable.ReadAt(ctx, ahead.bytes, offset) != nil {
			// A bad sector further on must not fail this block.
			ahead.bytes = nil
			return r.Readable.ReadAt(ctx, p, offset)
		}
	}
	copy(p, ahead.bytes[offset-ahead.offset:])
	return nil
}
