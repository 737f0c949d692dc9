// Package session defines the one way into a store: the Go API, the shell,
// nodetool and the server all run statements through a [Session].
//
// A Session keeps no state for its callers: each [Request] names its keyspace
// and role, and each [Result] is one page. Sessions are safe for concurrent
// use; a Request or a Result belongs to one goroutine at a time.
package session

import (
	"context"

	"github.com/mayfly-db/mayfly/cql/types"
)

// Session runs statements against a store. A refused statement returns a
// *cqlerr.Error and changes nothing.
type Session interface {
	// Prepare checks the statement in req.CQL and describes it. The result
	// stays valid across schema changes, for as long as its text would.
	Prepare(ctx context.Context, req *Request) (*Prepared, error)

	// Execute runs req and overwrites res, reusing its memory. It does not
	// keep req's values.
	Execute(ctx context.Context, req *Request, res *Result) error

	Close() error
}

// Request is a statement and all that its answer depends on.
type Request struct {
	// One of CQL, Prepared and Batch gives the statement.
	CQL      string
	Prepared *Prepared
	Batch    *Batch

	// Keyspace resolves table names that give none.
	Keyspace string

	// Role is who runs the statement, which the caller has authenticated. Empty
	// means the store's owner, who may do anything. A remote session ignores
	// it, and runs as the role that it logged in as.
	Role string

	// Values fill the bind markers: in order, or by Names if it is not nil.
	Values []Value
	Names  []string

	// Timestamp, if HasTimestamp, stamps writes that have no USING TIMESTAMP.
	// A store on a test clock ignores it.
	Timestamp    int64
	HasTimestamp bool

	// PageSize is the most rows to return; 0 sets no limit. A page also ends
	// when it grows large, so only Result.PagingState tells whether it is the
	// last.
	PageSize    int
	PagingState []byte

	// Trace asks for Result.Trace.
	Trace bool
}

// Batch is writes that run as one, as they would between BEGIN BATCH and APPLY
// BATCH. Each brings its own values.
type Batch struct {
	Kind       BatchKind
	Statements []BatchStatement
}

// BatchKind is a kind of batch, numbered as in the native protocol.
type BatchKind uint8

// The kinds of batch.
const (
	LoggedBatch BatchKind = iota
	UnloggedBatch
	CounterBatch
)

// BatchStatement is a member of a [Batch]. Either CQL or Prepared gives it.
type BatchStatement struct {
	CQL      string
	Prepared *Prepared
	Values   []Value
}

// Value is a bound value in the native protocol's serialization. Nil Bytes is
// null, which differs from both an empty value and an unset one.
type Value struct {
	Bytes []byte
	Unset bool

	// Duration says that Bytes is a duration, for a marker with [Column.Seconds].
	Duration bool
}

// Prepared is a checked statement. It is immutable.
type Prepared struct {
	CQL      string
	Keyspace string

	// Qualified says that the statement means the same in every keyspace.
	Qualified bool

	// Parameters describes the bind markers, and Columns the rows returned.
	Parameters []Column
	Columns    []Column

	// PartitionKey lists the parameters that make up the partition key, if
	// they give all of it.
	PartitionKey []int

	// Trace is nil unless the request to prepare asked for it, of a local session.
	Trace *Trace

	// Handle belongs to the Session that prepared the statement.
	Handle any
}

// Column describes a result column or a bind marker.
type Column struct {
	Keyspace, Table, Name string
	Type                  *types.Type

	// Seconds marks an int marker that is a TTL or a jitter, and so takes a
	// [Value.Duration] too. The native protocol carries neither.
	Seconds bool
}
