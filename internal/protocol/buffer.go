package protocol

import (
	"slices"
	"sync"
)

// maxIdleBuffer is the largest buffer that is kept for the next message.
const maxIdleBuffer = 1 << 20

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Buffer is memory that is borrowed while in use, so that an idle connection
// holds none. The zero value is empty.
type Buffer struct{ loan *[]byte }

// Bytes returns the contents, for the caller to read or append to.
func (b *Buffer) Bytes() *[]byte {
	if b.loan == nil {
		b.loan = buffers.Get().(*[]byte)
	}
	return b.loan
}

// sized replaces the contents with n arbitrary bytes.
func (b *Buffer) sized(n int) []byte {
	loan := b.Bytes()
	*loan = slices.Grow((*loan)[:0], n)[:n]
	return *loan
}

// Release empties b. Its bytes may no longer be used.
func (b *Buffer) Release() {
	if b.loan != nil && cap(*b.loan) <= maxIdleBuffer {
		*b.loan = (*b.loan)[:0]
		buffers.Put(b.loan)
	}
	b.loan = nil
}
