package protocol

import (
	"errors"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// Error is a refused request.
//
// The classes that describe a cluster's replicas, such as timeouts, carry
// counts that Decode leaves unread and that [ErrorFrom] cannot supply.
type Error struct {
	Err cqlerr.Error

	// ID names the statement of an Unprepared error.
	ID []byte
}

// ErrorFrom returns the message that reports err. What has no class, or one
// that Mayfly never raises, becomes a server error.
func ErrorFrom(err error) *Error {
	if refusal, ok := errors.AsType[*cqlerr.Error](err); ok {
		switch refusal.Code {
		case cqlerr.Protocol, cqlerr.BadCredentials, cqlerr.Overloaded, cqlerr.Function, cqlerr.Syntax,
			cqlerr.Unauthorized, cqlerr.Invalid, cqlerr.Config, cqlerr.AlreadyExists, cqlerr.Unprepared:
			return &Error{Err: *refusal}
		}
	}
	return &Error{Err: cqlerr.Error{Code: cqlerr.Server, Message: err.Error()}}
}

// Opcode implements [Message].
func (*Error) Opcode() Opcode { return OpError }

// Append implements [Message].
func (m *Error) Append(dst []byte, v Version) []byte {
	code := m.Err.Code
	if code == cqlerr.Function && v < V4 {
		code = cqlerr.Invalid // version 3 has no such class
	}
	dst = appendString(appendInt(dst, int(code)), m.Err.Message)
	switch code {
	case cqlerr.AlreadyExists:
		return appendString(appendString(dst, m.Err.Keyspace), m.Err.Table)
	case cqlerr.Unprepared:
		return appendShortBytes(dst, m.ID)
	case cqlerr.Function:
		// Only the message names the function and its argument types.
		return appendStrings(appendString(appendString(dst, m.Err.Keyspace), ""), nil)
	}
	return dst
}

// Decode implements [Message].
func (m *Error) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	*m = Error{Err: cqlerr.Error{Code: cqlerr.Code(d.int()), Message: d.string()}}
	switch m.Err.Code {
	case cqlerr.AlreadyExists:
		m.Err.Keyspace, m.Err.Table = d.string(), d.string()
	case cqlerr.Unprepared:
		m.ID = d.shortBytes()
	}
	return d.err
}
