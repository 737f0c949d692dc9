package protocol

import "github.com/mayfly-db/mayfly/cql/session"

// Query runs the statement in its CQL field.
type Query struct{ Params }

// Opcode implements [Message].
func (*Query) Opcode() Opcode { return OpQuery }

// Append implements [Message].
func (m *Query) Append(dst []byte, v Version) []byte {
	return appendParams(appendLongString(dst, m.CQL), &m.Params, m.flags(v), v)
}

// Decode implements [Message].
func (m *Query) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	cql := d.longString()
	d.params(&m.Params)
	m.CQL = cql
	return d.err
}

// Prepare asks for a [Prepared]. Only version 5 carries its Keyspace.
type Prepare struct{ CQL, Keyspace string }

const prepareKeyspace = 0x01

// Opcode implements [Message].
func (*Prepare) Opcode() Opcode { return OpPrepare }

// Append implements [Message].
func (m *Prepare) Append(dst []byte, v Version) []byte {
	dst = appendLongString(dst, m.CQL)
	switch {
	case v < V5:
		return dst
	case m.Keyspace == "":
		return appendInt(dst, 0)
	}
	return appendString(appendInt(dst, prepareKeyspace), m.Keyspace)
}

// Decode implements [Message].
func (m *Prepare) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	*m = Prepare{CQL: d.longString()}
	if v >= V5 && d.int()&prepareKeyspace != 0 {
		m.Keyspace = d.string()
	}
	return d.err
}

// Execute runs a prepared statement.
type Execute struct {
	ID []byte

	// MetadataID, in version 5, names the columns that the client expects.
	MetadataID []byte

	Params
}

// Opcode implements [Message].
func (*Execute) Opcode() Opcode { return OpExecute }

// Append implements [Message].
func (m *Execute) Append(dst []byte, v Version) []byte {
	return appendParams(appendIDs(dst, m.ID, m.MetadataID, v), &m.Params, m.flags(v), v)
}

// Decode implements [Message].
func (m *Execute) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.ID, m.MetadataID = d.ids()
	d.params(&m.Params)
	return d.err
}

func appendIDs(dst, id, metadataID []byte, v Version) []byte {
	if dst = appendShortBytes(dst, id); v >= V5 {
		return appendShortBytes(dst, metadataID)
	}
	return dst
}

func (d *decoder) ids() (id, metadataID []byte) {
	if id = d.shortBytes(); d.version >= V5 {
		return id, d.shortBytes()
	}
	return id, nil
}

// BatchType is a kind of batch.
type BatchType uint8

// The kinds of batch.
const (
	LoggedBatch BatchType = iota
	UnloggedBatch
	CounterBatch
)

// Batch runs several writes together.
type Batch struct {
	Type       BatchType
	Statements []BatchStatement

	// Params has no values and no paging.
	Params
}

// BatchStatement is a prepared statement if it has an ID, and otherwise CQL.
type BatchStatement struct {
	CQL    string
	ID     []byte
	Values []session.Value
}

const (
	batchText     = 0
	batchPrepared = 1
)

// Opcode implements [Message].
func (*Batch) Opcode() Opcode { return OpBatch }

// Append implements [Message].
func (m *Batch) Append(dst []byte, v Version) []byte {
	dst = appendShort(append(dst, byte(m.Type)), len(m.Statements))
	for _, s := range m.Statements {
		if s.ID != nil {
			dst = appendShortBytes(append(dst, batchPrepared), s.ID)
		} else {
			dst = appendLongString(append(dst, batchText), s.CQL)
		}
		dst = appendValues(dst, s.Values, nil)
	}
	return appendParams(dst, &m.Params, m.flags(v)&batchParams, v)
}

// Decode implements [Message].
func (m *Batch) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	if m.Type = BatchType(d.byte()); m.Type > CounterBatch {
		d.fail("Invalid BATCH message type %d", m.Type)
	}
	m.Statements = m.Statements[:0]
	for range d.count(d.short(), 5) {
		var s BatchStatement
		if n := len(m.Statements); n < cap(m.Statements) {
			s.Values = m.Statements[:n+1][n].Values[:0]
		}
		d.batchStatement(&s)
		m.Statements = append(m.Statements, s)
	}
	// The flag for names comes after the values that it would describe.
	if d.params(&m.Params)&paramNames != 0 {
		d.fail("Named values are not supported in a BATCH message")
	}
	return d.err
}

func (d *decoder) batchStatement(s *BatchStatement) {
	switch kind := d.byte(); kind {
	case batchText:
		s.CQL = d.longString()
	case batchPrepared:
		s.ID = d.shortBytes()
	default:
		d.fail("Invalid query kind in BATCH messages. Must be 0 or 1 but got %d", kind)
	}
	for range d.count(d.short(), 4) {
		s.Values = append(s.Values, d.value())
	}
}
