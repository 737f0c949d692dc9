package inspect

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/rows"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// ParseKey returns the prefix of the partition whose key is text, written as
// Cassandra's nodetool takes it: values without quotes and, if there are
// several, with a colon between them and \: for a colon within one. A value
// that has parts, such as a tuple, is JSON.
func ParseKey(table *schema.Table, text string) (cell.Key, error) {
	values, err := parseValues(table.PartitionKey, text)
	if err != nil {
		return nil, err
	}
	if len(values) < len(table.PartitionKey) {
		return nil, errValueCount(table.PartitionKey, len(values))
	}
	return rows.AppendPartition(nil, values)
}

// parseRows extends a partition's prefix by leading clustering values, written
// as in [ParseKey].
func parseRows(table *schema.Table, partition cell.Key, text string) (cell.Key, error) {
	if len(table.Clustering) == 0 {
		return nil, cqlerr.Invalid.Errorf("The table has no clustering columns; a key of several columns is written a:b")
	}
	values, err := parseValues(table.Clustering, text)
	if err != nil {
		return nil, err
	}
	return rows.AppendClustering(partition.Partition().AppendRegular(), table.Clustering, values)
}

func parseValues(columns []*schema.Column, text string) ([][]byte, error) {
	texts := []string{text}
	if len(columns) > 1 {
		texts = splitValues(text)
	}
	if len(texts) > len(columns) {
		return nil, errValueCount(columns, len(texts))
	}
	values := make([][]byte, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = parseValue(columns[i].Type, text); err != nil {
			return nil, cqlerr.Invalid.Errorf("Invalid value for %s of type %s: %v", types.QuoteName(columns[i].Name), columns[i].Type, err)
		}
	}
	return values, nil
}

func splitValues(text string) (texts []string) {
	for piece := range strings.SplitSeq(text, ":") {
		if last := len(texts) - 1; last >= 0 && strings.HasSuffix(texts[last], `\`) {
			texts[last] = strings.TrimSuffix(texts[last], `\`) + ":" + piece
		} else {
			texts = append(texts, piece)
		}
	}
	return texts
}

func parseValue(t *types.Type, text string) ([]byte, error) {
	if !t.IsScalar() {
		return t.FromJSON([]byte(text))
	}
	if t == types.Blob { // Cassandra writes no 0x
		text = "0x" + strings.TrimPrefix(text, "0x")
	}
	return t.Parse(text)
}

func errValueCount(columns []*schema.Column, given int) error {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return cqlerr.Invalid.Errorf(`The key has %d columns, but %d values are given; write it as %s, with \: for a colon within a value`,
		len(columns), given, strings.Join(names, ":"))
}

// formatKey is the inverse of [ParseKey].
func formatKey(table *schema.Table, key cell.Key) (string, error) {
	values, err := partitionValues(table, key)
	texts := make([]string, len(values))
	for i, value := range values {
		if texts[i] = formatValue(table.PartitionKey[i].Type, value); len(values) > 1 {
			texts[i] = strings.ReplaceAll(texts[i], ":", `\:`)
		}
	}
	return strings.Join(texts, ":"), err
}

func formatValue(t *types.Type, value []byte) string {
	if t.IsScalar() {
		return t.Text(value)
	}
	return string(t.AppendJSON(nil, value))
}

func partitionValues(table *schema.Table, key cell.Key) ([][]byte, error) {
	return types.SplitPartitionKey(nil, key.PartitionKey(), len(table.PartitionKey))
}

// columnOf returns the column, perhaps a dropped one, that a cell belongs to.
func columnOf(table *schema.Table, id cell.ColumnID) (*schema.Column, error) {
	for _, column := range table.Columns {
		if column.ID == id {
			return column, nil
		}
	}
	for i := range table.Dropped {
		if table.Dropped[i].ID == id {
			return &table.Dropped[i].Column, nil
		}
	}
	return nil, errAltered
}

var errAltered = cqlerr.Invalid.Errorf("The table was altered while it was being read: try again")

// content says what a stored cell is a version of.
type content struct {
	column *schema.Column

	// path tells an element from the others of its column, and is nil otherwise.
	// A list's positions and a user type's fields are text.
	path     []byte
	pathType *types.Type

	// valueType is nil for a member of a set, which has no value.
	valueType *types.Type
}

// contentOf describes a cell, other than the marker, of the entry at key.
func contentOf(table *schema.Table, key cell.Key, entry *cell.Row, c *cell.Cell) (what content, err error) {
	if what.column, err = columnOf(table, c.Column); err != nil {
		return what, err
	}
	t := what.column.Type
	switch {
	case !entry.IsElement():
		what.valueType = t
	case t.Kind == types.KindList:
		what.path, what.pathType, what.valueType = hex.AppendEncode(nil, entry.Path(key)), types.Text, t.Elems[0]
	case t.Kind == types.KindUDT:
		field := (&rows.Element{Path: entry.Path(key)}).Field()
		if field >= len(t.Elems) {
			return what, errAltered
		}
		what.path, what.pathType, what.valueType = []byte(t.FieldNames[field]), types.Text, t.Elems[field]
	default:
		if what.pathType = t.Elems[0]; t.Kind == types.KindMap {
			what.valueType = t.Elems[1]
		}
		what.path, err = rows.ElementKey(what.column, key, entry)
	}
	return what, err
}

// name spells the column or element as a SELECT would.
func (c content) name() string {
	name := types.QuoteName(c.column.Name)
	switch {
	case c.pathType == nil:
		return name
	case c.column.Type.Kind == types.KindUDT:
		return name + "." + types.QuoteName(string(c.path))
	case c.column.Type.Kind == types.KindList:
		return fmt.Sprintf("%s[@%s]", name, c.path)
	default:
		return fmt.Sprintf("%s[%s]", name, literal(c.pathType, c.path))
	}
}

// maxLiteral is the most characters of a value that an explanation quotes.
const maxLiteral = 48

func literal(t *types.Type, value []byte) string {
	text := t.CQL(value)
	if cut := fmt.Sprintf("%.*s", maxLiteral, text); len(cut) < len(text) {
		return fmt.Sprintf("%s... (%d bytes)", cut, len(value))
	}
	return text
}

// relation spells a comparison of leading columns, such as (a, b) >= (1, 2).
func relation(columns []*schema.Column, operator string, values [][]byte) string {
	names, literals := make([]string, len(values)), make([]string, len(values))
	for i, value := range values {
		names[i], literals[i] = types.QuoteName(columns[i].Name), literal(columns[i].Type, value)
	}
	if len(values) == 1 {
		return names[0] + " " + operator + " " + literals[0]
	}
	return fmt.Sprintf("(%s) %s (%s)", strings.Join(names, ", "), operator, strings.Join(literals, ", "))
}

// rowName spells the row that the entry at key belongs to.
func rowName(table *schema.Table, key cell.Key, entry *cell.Row) (string, error) {
	switch {
	case key.IsStatic():
		return "static row", nil
	case len(table.Clustering) == 0:
		return "row", nil
	}
	values, err := rows.Clustering(table, key, entry)
	return "row " + relation(table.Clustering, "=", values), err
}

// spanName spells the rows that a span covers. Its ends are in stored order,
// which holds for any mix of ASC and DESC.
func spanName(table *schema.Table, span *cell.Span) (string, error) {
	if span.Scope == cell.PartitionScope {
		return "whole partition", nil
	}
	name := "rows"
	for _, end := range []struct {
		bound        cell.Key
		before, past string
	}{{span.Start, "from", "after"}, {span.End, "before", "through"}} {
		values, past, err := rows.Bound(table, end.bound)
		if err != nil {
			return "", err
		}
		if word := end.before; len(values) > 0 {
			if past {
				word = end.past
			}
			name += " " + word + " " + relation(table.Clustering, "=", values)
		}
	}
	return name, nil
}

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
