package csvcopy

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// binder turns the records of one file into statements.
type binder struct {
	*job
	layout layout
	reader *reader
	traits []trait

	// bound lists the statement's markers: regular columns, static ones, the
	// partition key and the clustering key. So those of staticOnly are a slice.
	bound                       []*schema.Column
	fieldOf                     []int
	static, partition, clusters int // where each starts in bound
	whole, staticOnly           *session.Prepared

	seed maphash.Seed
	key  []byte
}

func (j *job) newBinder(ctx context.Context, r *reader, l layout) (b *binder, err error) {
	b = &binder{job: j, layout: l, reader: r, traits: newTraits(l), seed: maphash.MakeSeed()}
	add := func(columns []*schema.Column) int {
		for _, column := range columns {
			if i := slices.Index(l.columns, column); i >= 0 {
				b.bound, b.fieldOf = append(b.bound, column), append(b.fieldOf, i)
			}
		}
		return len(b.bound)
	}
	b.static = add(j.table.Regular)
	b.partition = add(j.table.Static)
	b.clusters = add(j.table.PartitionKey)
	add(j.table.Clustering)
	if j.table.IsCounter() && (b.partition == 0 || j.ttl != unlimited || j.tombstones) {
		return nil, errors.New("a counter table takes at least one counter, and neither TTL nor TOMBSTONES")
	}
	if b.whole, err = b.prepare(ctx, b.bound); err == nil && b.static < b.partition {
		b.staticOnly, err = b.prepare(ctx, b.bound[b.static:b.clusters])
	}
	return b, err
}

func (b *binder) prepare(ctx context.Context, columns []*schema.Column) (*session.Prepared, error) {
	text := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", b.name, joinNames(columns, "%", ", "), joinNames(columns, "?", ", "))
	if b.table.IsCounter() {
		key := slices.IndexFunc(columns, (*schema.Column).IsKey)
		text = fmt.Sprintf("UPDATE %s SET %s WHERE %s", b.name, joinNames(columns[:key], "% = % + ?", ", "), joinNames(columns[key:], "% = ?", " AND "))
	} else if b.ttl != unlimited {
		text += " USING TTL " + strconv.Itoa(b.ttl)
	}
	return b.Session.Prepare(ctx, &session.Request{CQL: text})
}

// bind fills values, one for each of b.bound, and returns their statement.
func (b *binder) bind(rec *record, values []session.Value) (s session.BatchStatement, err error) {
	if err := b.checkShape(rec); err != nil {
		return s, err
	}
	for i := range b.traits {
		b.traits[i].note(rec)
	}
	for i, column := range b.bound {
		v, err := b.value(column, rec, b.fieldOf[i])
		if err != nil {
			return s, fmt.Errorf("column %s: %w", column.Name, err)
		}
		values[i] = session.Value{Bytes: v, Unset: v == nil && !b.tombstones}
	}
	s = session.BatchStatement{Prepared: b.whole, Values: values}
	key := values[b.partition:]
	if b.staticOnly != nil && allNull(values[b.clusters:]) && allNull(values[:b.static]) && !allNull(values[b.static:b.partition]) {
		s, key = session.BatchStatement{Prepared: b.staticOnly, Values: values[b.static:b.clusters]}, values[b.partition:b.clusters]
	}
	if i := slices.IndexFunc(key, func(v session.Value) bool { return v.Bytes == nil }); i >= 0 {
		return s, fmt.Errorf("the primary key column %s has no value", b.bound[b.partition+i].Name)
	}
	return s, nil
}

func allNull(values []session.Value) bool {
	return !slices.ContainsFunc(values, func(v session.Value) bool { return v.Bytes != nil })
}

func (b *binder) checkShape(rec *record) error {
	if rec.flaw != nil {
		return rec.flaw
	}
	if have, want := len(rec.fields), len(b.layout.columns); have != want {
		hint := b.reader.delimiterHint() + b.reader.escapeHint()
		if hint == "" && have > want {
			hint = "; a value that holds the separator, such as a decimal comma, needs quotes"
		} else if hint == "" && b.rowsRead == 1 && !b.header {
			hint = "; if it is a title, use SKIPLINES = " + strconv.Itoa(rec.line)
		}
		return fmt.Errorf("the row has %s, not %d%s", counted(have, "field"), want, hint)
	}
	for _, i := range b.layout.unnamed {
		if strings.TrimSpace(rec.fields[i].text) != "" {
			return fmt.Errorf("field %d has a value, but no name in the header: name it, or use SKIPCOLS = ''", i+1)
		}
	}
	return nil
}

// value returns nil for a field that is null.
func (b *binder) value(column *schema.Column, rec *record, field int) ([]byte, error) {
	f := rec.fields[field]
	if !isText(column.Type) {
		if text := strings.TrimSpace(f.text); text != "" && text != b.null && f.text != b.null {
			return b.parseField(column.Type, field, text)
		}
		return nil, nil
	}
	if f.text == b.null && (!f.quoted || !column.IsKey() && !b.reader.quotesMatter()) {
		return nil, nil
	}
	return column.Type.Parse(f.text)
}

// claim notes the cells that a row writes, and reports whether it may join the
// batch that has written seen. A batch has one timestamp, so a row that shared
// it with an earlier row of the same key would not replace that one.
func (b *binder) claim(seen map[uint64]uint64, values []session.Value) bool {
	if b.table.IsCounter() {
		return true
	}
	if statics := values[b.static:b.partition]; len(statics) > 0 {
		partition, content := ^b.hash(values, b.partition, b.clusters), b.hash(values, b.static, b.partition)
		// Each write of a list appends its elements anew.
		hasList := slices.ContainsFunc(b.bound[b.static:b.partition], isGrowingList)
		if earlier, ok := seen[partition]; ok && (earlier != content || hasList) {
			return false
		}
		seen[partition] = content
	}
	before := len(seen)
	seen[b.hash(values, b.partition, len(values))] = 0
	return len(seen) > before
}

func (b *binder) hash(values []session.Value, start, end int) uint64 {
	b.key = b.key[:0]
	for i := start; i < end; i++ {
		b.key = b.bound[i].Type.AppendKey(b.key, values[i].Bytes, false)
	}
	return maphash.Bytes(b.seed, b.key)
}

func isGrowingList(c *schema.Column) bool {
	return c.Type.Kind == types.KindList && c.Type.IsMultiCell()
}
