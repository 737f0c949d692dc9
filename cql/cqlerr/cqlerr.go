// Package cqlerr defines the error that a refused statement returns.
//
// An [Error] carries one of Cassandra's error classes, so that it means the
// same through the Go API, the shell and the wire. Where Cassandra has a
// message for the same refusal, ours starts with its key phrase, because
// applications match on it; our hint follows.
package cqlerr

import "fmt"

// Code is an error class, numbered as in the native protocol. A Code is itself
// an error, so errors.Is(err, cqlerr.Syntax) tests the class of err.
type Code int32

// The error classes.
const (
	Server         Code = 0x0000
	Protocol       Code = 0x000A
	BadCredentials Code = 0x0100
	Overloaded     Code = 0x1001
	Function       Code = 0x1400
	Syntax         Code = 0x2000
	Unauthorized   Code = 0x2100
	Invalid        Code = 0x2200
	Config         Code = 0x2300
	AlreadyExists  Code = 0x2400
	Unprepared     Code = 0x2500
)

// The classes that only a cluster raises.
const (
	Unavailable   Code = 0x1000
	Bootstrapping Code = 0x1002
	WriteTimeout  Code = 0x1100
	ReadTimeout   Code = 0x1200
	ReadFailure   Code = 0x1300
	WriteFailure  Code = 0x1500
)

var codeNames = map[Code]string{
	Server:         "ServerError",
	Protocol:       "ProtocolError",
	BadCredentials: "AuthenticationFailed",
	Overloaded:     "Overloaded",
	Function:       "FunctionFailure",
	Syntax:         "SyntaxException",
	Unauthorized:   "Unauthorized",
	Invalid:        "InvalidRequest",
	Config:         "ConfigurationException",
	AlreadyExists:  "AlreadyExists",
	Unprepared:     "Unprepared",
	Unavailable:    "Unavailable",
	Bootstrapping:  "Bootstrapping",
	WriteTimeout:   "WriteTimeout",
	ReadTimeout:    "ReadTimeout",
	ReadFailure:    "ReadFailure",
	WriteFailure:   "WriteFailure",
}

// Error returns the name of the class.
func (c Code) Error() string {
	if name, ok := codeNames[c]; ok {
		return name
	}
	return fmt.Sprintf("Error0x%04X", int32(c))
}

// Errorf returns an error of this class.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Error is a refused statement.
type Error struct {
	Code    Code
	Message string

	// Keyspace and Table name the object of an AlreadyExists error.
	Keyspace, Table string
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error's class.
func (e *Error) Unwrap() error { return e.Code }
