// Package protocol encodes and decodes Cassandra's native protocol, versions 3
// to 5, in both directions.
//
// [AppendFrame] encodes a [Message], a [Writer] compresses and segments encoded
// frames, and a [Reader] undoes that and yields each [Frame], whose body the
// message's Decode method parses. Readers and Writers each belong to one
// goroutine.
//
// Byte slices in a decoded message point into the frame's body. Decode reuses
// the message's memory, so a message kept for the next frame costs no
// allocation. Malformed input gives an error of class [cqlerr.Protocol].
package protocol

import "github.com/mayfly-db/mayfly/cql/cqlerr"

// Version is a version of the protocol.
type Version uint8

// The supported versions.
const (
	V3 Version = 3
	V4 Version = 4
	V5 Version = 5
)

// Check refuses an unsupported version in the words that make drivers try a
// lower one.
func (v Version) Check() error {
	if v < V3 || v > V5 {
		return cqlerr.Protocol.Errorf("Invalid or unsupported protocol version (%d); supported versions are (3/v3, 4/v4, 5/v5)", v)
	}
	return nil
}

// Opcode says which message a frame holds.
type Opcode uint8

// The opcodes.
const (
	OpError         Opcode = 0x00
	OpStartup       Opcode = 0x01
	OpReady         Opcode = 0x02
	OpAuthenticate  Opcode = 0x03
	OpOptions       Opcode = 0x05
	OpSupported     Opcode = 0x06
	OpQuery         Opcode = 0x07
	OpResult        Opcode = 0x08
	OpPrepare       Opcode = 0x09
	OpExecute       Opcode = 0x0A
	OpRegister      Opcode = 0x0B
	OpEvent         Opcode = 0x0C
	OpBatch         Opcode = 0x0D
	OpAuthChallenge Opcode = 0x0E
	OpAuthResponse  Opcode = 0x0F
	OpAuthSuccess   Opcode = 0x10
)

// IsResponse reports whether servers send this opcode.
func (op Opcode) IsResponse() bool {
	switch op {
	case OpError, OpReady, OpAuthenticate, OpSupported, OpResult, OpEvent, OpAuthChallenge, OpAuthSuccess:
		return true
	}
	return false
}

// Consistency is a consistency level.
type Consistency uint16

// The consistency levels.
const (
	Any Consistency = iota
	One
	Two
	Three
	Quorum
	All
	LocalQuorum
	EachQuorum
	Serial
	LocalSerial
	LocalOne
)

// Message is the body of a frame.
type Message interface {
	Opcode() Opcode

	// Append appends the body to dst.
	Append(dst []byte, v Version) []byte

	// Decode overwrites the message with body.
	Decode(body []byte, v Version) error
}
