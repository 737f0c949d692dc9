package mayfly

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql/session"
)

// call is one run of a statement, and its buffers. Calls are pooled, so that
// running a statement allocates nothing.
type call struct {
	ctx     context.Context
	db      *DB
	request session.Request
	page    session.Result

	arguments   []byte // backs request.Values; never nil, which would make an empty value null
	pagingState []byte // backs request.PagingState, as the next page overwrites its source

	// uses counts releases, so that a Row can tell that its call has moved on.
	uses atomic.Uint64
}

var calls = sync.Pool{New: func() any { return &call{arguments: make([]byte, 0, 256)} }}

func newCall(ctx context.Context, db *DB) *call {
	c := calls.Get().(*call)
	c.ctx, c.db = ctx, db
	return c
}

func (c *call) release() {
	c.ctx, c.db, c.request = nil, nil, session.Request{Values: c.request.Values[:0]}
	c.uses.Add(1)
	calls.Put(c)
}

// orRelease returns c, or releases it if there is an error.
func (c *call) orRelease(err error) (*call, error) {
	if err != nil {
		c.release()
		return nil, err
	}
	return c, nil
}

// finish ends a call whose rows are not wanted.
func finish(c *call, err error) error {
	if err == nil {
		c.release()
	}
	return err
}

// execute runs the request and leaves a page of its answer in c.page.
func (c *call) execute() error {
	if err := c.db.usable(c.ctx); err != nil {
		return err
	}
	if err := c.db.session.Execute(c.ctx, &c.request, &c.page); err != nil {
		return err
	}
	if c.page.Keyspace != "" {
		c.db.keyspace.Store(new(c.page.Keyspace))
	}
	return nil
}

// nextPage replaces c.page with the one that follows it, if there is one.
func (c *call) nextPage() (found bool, err error) {
	if c.page.PagingState == nil {
		return false, nil
	}
	c.pagingState = append(c.pagingState[:0], c.page.PagingState...)
	c.request.PagingState = c.pagingState
	err = c.execute()
	return err == nil, err
}
