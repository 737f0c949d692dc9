package protocol

import (
	"net/netip"

	"github.com/mayfly-db/mayfly/cql/session"
)

// The types of event.
const (
	TopologyChange = "TOPOLOGY_CHANGE"
	StatusChange   = "STATUS_CHANGE"
	SchemaChange   = "SCHEMA_CHANGE"
)

// Register subscribes a connection to types of event.
type Register struct {
	Types []string
}

// Opcode implements [Message].
func (*Register) Opcode() Opcode { return OpRegister }

// Append implements [Message].
func (m *Register) Append(dst []byte, _ Version) []byte { return appendStrings(dst, m.Types) }

// Decode implements [Message].
func (m *Register) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Types = d.strings()
	for _, name := range m.Types {
		d.checkEventType(name)
	}
	return d.err
}

// Event is news that a server sends unasked, on [EventStream].
type Event struct {
	Type string

	// Schema describes a SchemaChange.
	Schema session.SchemaChange

	// Change, such as UP or NEW_NODE, and Node describe the other types.
	Change string
	Node   netip.AddrPort
}

// Opcode implements [Message].
func (*Event) Opcode() Opcode { return OpEvent }

// Append implements [Message].
func (m *Event) Append(dst []byte, _ Version) []byte {
	dst = appendString(dst, m.Type)
	if m.Type == SchemaChange {
		return appendSchemaChange(dst, &m.Schema)
	}
	address := m.Node.Addr().AsSlice()
	dst = append(appendString(dst, m.Change), byte(len(address)))
	return appendInt(append(dst, address...), int(m.Node.Port()))
}

// Decode implements [Message].
func (m *Event) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	*m = Event{Type: d.string()}
	d.checkEventType(m.Type)
	if m.Type == SchemaChange {
		m.Schema = d.schemaChange()
		return d.err
	}
	m.Change = d.string()
	address, ok := netip.AddrFromSlice(d.take(int(d.byte())))
	if !ok {
		d.fail("Malformed message: an address has 4 or 16 bytes")
	}
	m.Node = netip.AddrPortFrom(address, uint16(d.int()))
	return d.err
}

func (d *decoder) checkEventType(name string) {
	if name != TopologyChange && name != StatusChange && name != SchemaChange {
		d.fail("Invalid value '%s' for Type", name)
	}
}

const keyspaceTarget = "KEYSPACE"

func appendSchemaChange(dst []byte, c *session.SchemaChange) []byte {
	dst = appendString(appendString(appendString(dst, c.Change), c.Target), c.Keyspace)
	if c.Target == keyspaceTarget {
		return dst
	}
	return appendString(dst, c.Name)
}

// schemaChange leaves unread the argument types that follow a function's name.
func (d *decoder) schemaChange() session.SchemaChange {
	c := session.SchemaChange{Change: d.string(), Target: d.string(), Keyspace: d.string()}
	if c.Target != keyspaceTarget {
		c.Name = d.string()
	}
	return c
}
