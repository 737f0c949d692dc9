package session

import "context"

// Result is one page of a statement's answer.
type Result struct {
	// Columns is nil for a statement that returns no rows. It is shared, so
	// callers must not change it.
	Columns []Column

	// PagingState continues the statement; it is nil on the last page.
	PagingState []byte

	// Keyspace is the keyspace that a USE statement chose.
	Keyspace     string
	SchemaChange *SchemaChange
	Warnings     []string

	// Events is what a procedure did to the schema, for a server to announce.
	Events []SchemaChange

	// Trace is nil unless the request asked for it.
	Trace *Trace

	values [][]byte // row after row
	arena  []byte   // backs values
}

// SchemaChange says what a statement did to the schema, in the words of the
// native protocol.
type SchemaChange struct {
	Change   string // CREATED, UPDATED or DROPPED
	Target   string // KEYSPACE, TABLE or TYPE
	Keyspace string
	Name     string
}

// Len returns the number of rows in the page.
func (r *Result) Len() int {
	if len(r.Columns) == 0 {
		return 0
	}
	return len(r.values) / len(r.Columns)
}

// Row returns the serialized values of row i; nil is null. They are valid
// until r is reused.
func (r *Result) Row(i int) [][]byte {
	width := len(r.Columns)
	return r.values[i*width : (i+1)*width : (i+1)*width]
}

// Append copies value into the next column of the row being built.
func (r *Result) Append(value []byte) {
	if value == nil {
		r.values = append(r.values, nil)
		return
	}
	if r.arena == nil || len(value) > cap(r.arena)-len(r.arena) {
		// Earlier values keep the old arena alive, so nothing is moved.
		r.arena = make([]byte, 0, max(2*cap(r.arena), len(value), 256))
	}
	start := len(r.arena)
	r.arena = append(r.arena, value...)
	r.values = append(r.values, r.arena[start:len(r.arena):len(r.arena)])
}

// Reset empties r and keeps its memory.
func (r *Result) Reset() {
	*r = Result{values: r.values[:0], arena: r.arena[:0]}
}

// EachPage runs req to its end, and calls visit with each page in turn.
func EachPage(ctx context.Context, s Session, req Request, visit func(*Result) error) error {
	var page Result
	for {
		if err := s.Execute(ctx, &req, &page); err != nil {
			return err
		}
		if err := visit(&page); err != nil || page.PagingState == nil {
			return err
		}
		req.PagingState = page.PagingState
	}
}
