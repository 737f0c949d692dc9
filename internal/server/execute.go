package server

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

func (r *request) runQuery() error {
	if err := r.query.Decode(r.body, r.header.Version); err != nil {
		return err
	}
	r.result.SkipMetadata = r.query.SkipMetadata
	return r.submit(&r.query.Params)
}

func (r *request) prepare() (protocol.Message, error) {
	c := r.conn
	var m protocol.Prepare
	if err := m.Decode(r.body, r.header.Version); err != nil {
		return nil, err
	}
	prepared, err := c.server.store.Prepare(c.ctx, &session.Request{
		CQL: m.CQL, Keyspace: cmp.Or(m.Keyspace, *c.keyspace.Load()), Role: c.role, Trace: r.header.Trace,
	})
	if err != nil {
		return nil, err
	}
	if count := len(prepared.Parameters); count > protocol.MaxShort {
		return nil, cqlerr.Invalid.Errorf("Too many markers(?). %d markers exceed the allowed maximum of %d", count, protocol.MaxShort)
	}
	if trace := prepared.Trace; trace != nil {
		r.header.TraceID = trace.ID[:]
	}
	s := newStatement(prepared)
	if err := c.server.statements.add(s); err != nil {
		return nil, err
	}
	if s.altered {
		c.briefed.add(s.id, s.columnsID)
	}
	return &protocol.Prepared{
		ID: s.id[:], MetadataID: s.columnsID[:],
		Parameters: prepared.Parameters, Columns: prepared.Columns, PartitionKey: prepared.PartitionKey,
	}, nil
}

func (r *request) runPrepared() error {
	m, statements := &r.execute, &r.conn.server.statements
	if err := m.Decode(r.body, r.header.Version); err != nil {
		return err
	}
	s := statements.find(m.ID)
	if s == nil {
		return unknownStatement(m.ID)
	}
	m.Prepared = s.prepared
	if err := r.submit(&m.Params); errors.Is(err, cqlerr.Unprepared) {
		return unknownStatement(m.ID)
	} else if err != nil {
		return err
	}
	return r.chooseMetadata(s)
}

// chooseMetadata leaves the columns out of an answer if the client asks for
// that, and is known to have the right ones.
func (r *request) chooseMetadata(s *statement) error {
	// The columns of a conditional write differ from one answer to the next.
	if len(s.prepared.Columns) == 0 || len(r.page.Columns) == 0 {
		return nil
	}
	m, current := &r.execute, s.identify(r.page.Columns)
	r.result.SkipMetadata = m.SkipMetadata
	switch {
	case r.header.Version >= protocol.V5:
		if !bytes.Equal(m.MetadataID, current[:]) {
			r.result.NewMetadataID = current[:]
		}
	case !m.SkipMetadata:
	case *current != s.columnsID, s.altered && !r.conn.briefed.has(s.id, s.columnsID):
		// Before version 5, only preparing again updates a client's columns.
		return unknownStatement(m.ID)
	}
	return nil
}

func (r *request) runBatch() error {
	m, statements := &r.batch, &r.conn.server.statements
	if err := m.Decode(r.body, r.header.Version); err != nil {
		return err
	}
	r.members = session.Batch{Kind: session.BatchKind(m.Type), Statements: r.members.Statements[:0]}
	for _, written := range m.Statements {
		member := session.BatchStatement{CQL: written.CQL, Values: written.Values}
		if written.ID != nil {
			s := statements.find(written.ID)
			if s == nil {
				return unknownStatement(written.ID)
			}
			member.Prepared = s.prepared
		}
		r.members.Statements = append(r.members.Statements, member)
	}
	m.Batch = &r.members
	err := r.submit(&m.Params)
	if errors.Is(err, cqlerr.Unprepared) {
		return r.staleMember(err)
	}
	return err
}

// staleMember finds the member of a batch that a schema change has outdated.
func (r *request) staleMember(refusal error) error {
	for i, member := range r.members.Statements {
		if p := member.Prepared; p != nil {
			id := r.batch.Statements[i].ID
			now, err := r.conn.server.store.Prepare(r.conn.ctx, &session.Request{CQL: p.CQL, Keyspace: p.Keyspace, Role: r.conn.role})
			if err != nil || idOf(now) != statementID(id) {
				return unknownStatement(id)
			}
		}
	}
	return cqlerr.Invalid.Errorf("%v", refusal)
}

// submit runs a statement into r.page. One node meets every consistency level.
func (r *request) submit(p *protocol.Params) (err error) {
	c := r.conn
	if p.HasNow {
		return cqlerr.Invalid.Errorf("now_in_seconds is not supported: start the store with --test-clock and use ADVANCE CLOCK")
	}
	p.Keyspace, p.Role, p.Trace = cmp.Or(p.Keyspace, *c.keyspace.Load()), c.role, r.header.Trace
	if r.receipt, err = c.server.store.Submit(c.ctx, &p.Request, &r.page); err != nil {
		return err
	}
	switch page := &r.page; {
	case page.PagingState != nil && p.PageSize == 0 && !c.native:
		err = r.readToEnd(&p.Request)
	case page.Keyspace != "":
		c.keyspace.Store(new(page.Keyspace))
	case page.SchemaChange != nil:
		c.server.announce(page.SchemaChange)
	}
	for i := range r.page.Events {
		c.server.announce(&r.page.Events[i])
	}
	r.header.Warnings = r.page.Warnings
	if trace := r.page.Trace; trace != nil {
		r.header.TraceID = trace.ID[:]
	}
	return err
}

// valueCost is the memory that a value takes besides its bytes, in a page and
// in a frame.
const valueCost = 28

// readToEnd joins the remaining pages to the first, for a client that has asked
// for no paging and so may not look for more.
func (r *request) readToEnd(req *session.Request) error {
	whole := &r.page
	var page session.Result
	for size := pageCost(whole); whole.PagingState != nil; whole.PagingState = page.PagingState {
		// An answer has room for one trace, which is that of its first page.
		req.PagingState, req.Trace = whole.PagingState, false
		if _, err := r.conn.server.store.Submit(r.conn.ctx, req, &page); err != nil {
			return err
		}
		if !sameSlice(page.Columns, whole.Columns) && columnsID(page.Columns) != columnsID(whole.Columns) {
			return cqlerr.Invalid.Errorf("The table was altered while it was being read: try again")
		}
		if len(page.Warnings) > len(whole.Warnings) { // each page repeats the statement's own
			whole.Warnings = page.Warnings
		}
		size += pageCost(&page)
		if err := r.charge(size); err != nil {
			return err
		}
		for i := range page.Len() {
			for _, value := range page.Row(i) {
				whole.Append(value)
			}
		}
	}
	return nil
}

// pageCost counts each value twice, since the frame is a copy.
func pageCost(page *session.Result) (size int64) {
	for i := range page.Len() {
		for _, value := range page.Row(i) {
			size += int64(2*len(value) + valueCost)
		}
	}
	return size
}
