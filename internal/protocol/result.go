package protocol

import (
	"bytes"

	"github.com/mayfly-db/mayfly/cql/session"
)

const (
	resultVoid = iota + 1
	resultRows
	resultKeyspace
	resultPrepared
	resultSchemaChange
)

const (
	metadataOneTable  = 0x01
	metadataMorePages = 0x02
	metadataOmitted   = 0x04
	metadataChanged   = 0x08
)

// Result answers a [Query], an [Execute] or a [Batch].
type Result struct {
	// Page is the answer; its warnings travel in the [Header]. Decode copies
	// into it, so it outlives the frame.
	Page *session.Result

	// SkipMetadata omits the columns, as the client has them.
	SkipMetadata bool

	// NewMetadataID, in version 5, tells a client that the columns have changed
	// since it prepared the statement. It overrides SkipMetadata.
	NewMetadataID []byte

	// KnownColumns are what Decode uses if the columns were omitted.
	KnownColumns []session.Column
}

// Opcode implements [Message].
func (*Result) Opcode() Opcode { return OpResult }

// Append implements [Message].
func (m *Result) Append(dst []byte, v Version) []byte {
	switch page := m.Page; {
	case page.Columns != nil:
		return m.appendRows(appendInt(dst, resultRows), v)
	case page.SchemaChange != nil:
		return appendSchemaChange(appendInt(dst, resultSchemaChange), page.SchemaChange)
	case page.Keyspace != "":
		return appendString(appendInt(dst, resultKeyspace), page.Keyspace)
	}
	return appendInt(dst, resultVoid)
}

func (m *Result) appendRows(dst []byte, v Version) []byte {
	page := m.Page
	changed := m.NewMetadataID != nil && v >= V5
	flags := metadataOmitted
	if !m.SkipMetadata || changed {
		flags = columnFlags(page.Columns) | flagIf(changed, metadataChanged)
	}
	flags |= flagIf(page.PagingState != nil, metadataMorePages)
	dst = appendInt(appendInt(dst, flags), len(page.Columns))
	if page.PagingState != nil {
		dst = appendBytes(dst, page.PagingState)
	}
	if changed {
		dst = appendShortBytes(dst, m.NewMetadataID)
	}
	dst = appendInt(appendColumns(dst, page.Columns, flags, v), page.Len())
	for i := range page.Len() {
		for _, value := range page.Row(i) {
			dst = appendBytes(dst, value)
		}
	}
	return dst
}

// Decode implements [Message].
func (m *Result) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Page.Reset()
	m.SkipMetadata, m.NewMetadataID = false, nil
	switch kind := d.int(); kind {
	case resultVoid:
	case resultRows:
		m.decodeRows(&d)
	case resultKeyspace:
		m.Page.Keyspace = d.string()
	case resultSchemaChange:
		m.Page.SchemaChange = new(d.schemaChange())
	default:
		d.fail("Unexpected kind of result %d", kind)
	}
	return d.err
}

func (m *Result) decodeRows(d *decoder) {
	page := m.Page
	flags, width := d.int(), d.int()
	if flags&metadataMorePages != 0 {
		page.PagingState = bytes.Clone(d.bytes())
	}
	if flags&metadataChanged != 0 {
		m.NewMetadataID = d.shortBytes()
	}
	page.Columns = d.columns(flags, width)
	if m.SkipMetadata = flags&metadataOmitted != 0; m.SkipMetadata {
		page.Columns = m.KnownColumns
	}
	if width == 0 || width != len(page.Columns) {
		d.fail("Malformed message: rows of %d values for %d columns", width, len(page.Columns))
		return
	}
	for range d.count(d.int(), 4*width) * width {
		page.Append(d.bytes())
	}
}

// Prepared answers a [Prepare].
type Prepared struct {
	ID []byte

	// MetadataID, in version 5, names this version of Columns.
	MetadataID []byte

	Parameters []session.Column
	Columns    []session.Column

	// PartitionKey, from version 4, indexes Parameters.
	PartitionKey []int
}

// Opcode implements [Message].
func (*Prepared) Opcode() Opcode { return OpResult }

// Append implements [Message].
func (m *Prepared) Append(dst []byte, v Version) []byte {
	dst = appendIDs(appendInt(dst, resultPrepared), m.ID, m.MetadataID, v)
	flags := columnFlags(m.Parameters)
	dst = appendInt(appendInt(dst, flags), len(m.Parameters))
	if v >= V4 {
		dst = appendInt(dst, len(m.PartitionKey))
		for _, index := range m.PartitionKey {
			dst = appendShort(dst, index)
		}
	}
	dst = appendColumns(dst, m.Parameters, flags, v)

	flags = columnFlags(m.Columns) | flagIf(len(m.Columns) == 0, metadataOmitted)
	return appendColumns(appendInt(appendInt(dst, flags), len(m.Columns)), m.Columns, flags, v)
}

// Decode implements [Message].
func (m *Prepared) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	if kind := d.int(); kind != resultPrepared {
		d.fail("Unexpected kind of result %d", kind)
	}
	*m = Prepared{}
	m.ID, m.MetadataID = d.ids()
	flags, count := d.int(), d.int()
	if v >= V4 {
		for range d.count(d.int(), 2) {
			index := d.short()
			if index >= count {
				d.fail("Malformed message: key parameter %d of %d", index, count)
			}
			m.PartitionKey = append(m.PartitionKey, index)
		}
	}
	m.Parameters = d.columns(flags&^metadataOmitted, count)
	flags, count = d.int(), d.int()
	m.Columns = d.columns(flags, count)
	return d.err
}

func columnFlags(columns []session.Column) int {
	for _, c := range columns {
		if c.Keyspace != columns[0].Keyspace || c.Table != columns[0].Table {
			return 0
		}
	}
	return flagIf(len(columns) > 0, metadataOneTable)
}

func appendColumns(dst []byte, columns []session.Column, flags int, v Version) []byte {
	if flags&metadataOmitted != 0 {
		return dst
	}
	for i, c := range columns {
		if i == 0 || flags&metadataOneTable == 0 {
			dst = appendString(appendString(dst, c.Keyspace), c.Table)
		}
		dst = appendType(appendString(dst, c.Name), c.Type, v)
	}
	return dst
}

func (d *decoder) columns(flags, count int) []session.Column {
	if flags&metadataOmitted != 0 {
		return nil
	}
	var c session.Column
	if flags&metadataOneTable != 0 {
		c.Keyspace, c.Table = d.string(), d.string()
	}
	var columns []session.Column
	for range d.count(count, 4) {
		if flags&metadataOneTable == 0 {
			c.Keyspace, c.Table = d.stringLike(c.Keyspace), d.stringLike(c.Table)
		}
		c.Name, c.Type = d.string(), d.typeOption(0)
		if d.err != nil {
			return nil
		}
		columns = append(columns, c)
	}
	return columns
}
