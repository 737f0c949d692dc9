package mayfly

import (
	"errors"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// Error is a refused statement, for errors.As. Its Code is one of the classes
// below, and its Message starts with Cassandra's words for the same refusal.
type Error = cqlerr.Error

// The classes of [Error], for errors.Is.
const (
	// ErrSyntax is text that is not CQL.
	ErrSyntax = cqlerr.Syntax
	// ErrInvalid is a statement or value that does not fit the schema or a limit.
	ErrInvalid = cqlerr.Invalid
	// ErrConfig is a bad keyspace or table option.
	ErrConfig = cqlerr.Config
	// ErrAlreadyExists is the creation of a keyspace or table that exists.
	ErrAlreadyExists = cqlerr.AlreadyExists
	// ErrUnauthorized is a forbidden change, such as one to a system keyspace.
	ErrUnauthorized = cqlerr.Unauthorized
)

// Errors that are not refusals, for errors.Is.
var (
	// ErrNoRows says that the answer to QueryRow is empty.
	ErrNoRows = errors.New("no rows in the result")
	// ErrClosed says that the DB has been closed.
	ErrClosed = engine.ErrClosed
	// ErrLocked says that the directory given to Open is open elsewhere.
	ErrLocked = engine.ErrLocked
	// ErrCorrupt says that stored data failed its checks.
	ErrCorrupt = cell.ErrCorrupt
)
