package protocol

import "github.com/mayfly-db/mayfly/cql/cqlerr"

// The keys of [Startup] and [Supported] that the protocol defines.
const (
	OptionCQLVersion       = "CQL_VERSION"
	OptionCompression      = "COMPRESSION"
	OptionProtocolVersions = "PROTOCOL_VERSIONS"
	OptionDriverName       = "DRIVER_NAME"
	OptionThrowOnOverload  = "THROW_ON_OVERLOAD"
)

// OptionNative is a key of [Startup] that Mayfly adds and Cassandra ignores. A
// client that sends it follows paging states even when it sets no page size, and
// understands [Farewell].
const OptionNative = "MAYFLY_NATIVE"

// Farewell is the last frame, on [EventStream], from a server that is shutting
// down. It makes it safe to send the unanswered requests again.
var Farewell = &Error{Err: cqlerr.Error{
	Code: cqlerr.Overloaded, Message: "The server has shut down, and ran none of the unanswered requests",
}}

// Options asks what a server supports.
type Options struct{}

// Opcode implements [Message].
func (*Options) Opcode() Opcode { return OpOptions }

// Append implements [Message].
func (*Options) Append(dst []byte, _ Version) []byte { return dst }

// Decode implements [Message].
func (*Options) Decode([]byte, Version) error { return nil }

// Supported answers [Options] with the values that each option can take.
type Supported struct {
	Options map[string][]string
}

// Opcode implements [Message].
func (*Supported) Opcode() Opcode { return OpSupported }

// Append implements [Message].
func (m *Supported) Append(dst []byte, _ Version) []byte {
	return appendMap(dst, m.Options, appendStrings)
}

// Decode implements [Message].
func (m *Supported) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Options = decodeMap(&d, d.strings)
	return d.err
}

// Startup opens a connection.
type Startup struct {
	Options map[string]string
}

// Opcode implements [Message].
func (*Startup) Opcode() Opcode { return OpStartup }

// Append implements [Message].
func (m *Startup) Append(dst []byte, _ Version) []byte {
	return appendMap(dst, m.Options, appendString)
}

// Decode implements [Message].
func (m *Startup) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Options = decodeMap(&d, d.string)
	return d.err
}

// Ready answers [Startup] if no authentication is needed, and [Register].
type Ready struct{}

// Opcode implements [Message].
func (*Ready) Opcode() Opcode { return OpReady }

// Append implements [Message].
func (*Ready) Append(dst []byte, _ Version) []byte { return dst }

// Decode implements [Message].
func (*Ready) Decode([]byte, Version) error { return nil }
