package dump

import (
	"errors"
	"fmt"

	"github.com/valyala/fastjson"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// rowReader reads the lines that hold cells.
type rowReader struct {
	values valueReader
	table  *schema.Table
	row    bulk.Row
}

// read returns the cells of a line, which last until the next call.
func (r *rowReader) read(line *fastjson.Object) (_ *bulk.Row, err error) {
	r.values.reset()
	r.row = bulk.Row{Key: r.row.Key[:0], Cells: r.row.Cells[:0]}
	stamp := bulk.Stamp{Expiry: cell.Never}
	line.Visit(func(name []byte, node *fastjson.Value) {
		if err == nil {
			if err = r.readMember(name, node, &stamp); err != nil {
				err = fmt.Errorf("%q: %w", name, err)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if line.Get("written") == nil {
		return nil, errors.New(`"written" is missing`)
	}
	for i := range r.row.Cells {
		r.row.Cells[i].Stamp = stamp
	}
	return &r.row, r.row.Check(r.table, r.table.Columns)
}

func (r *rowReader) readMember(name []byte, node *fastjson.Value, stamp *bulk.Stamp) (err error) {
	switch string(name) {
	case "key":
		err = r.readKey(node)
	case "written":
		stamp.Timestamp, err = integer(node)
	case "expires":
		var expiry int64
		expiry, err = integer(node)
		stamp.Expiry = cell.Instant(expiry)
	case "marker":
		var marked bool
		if marked, err = node.Bool(); marked {
			r.row.Cells = append(r.row.Cells, bulk.Cell{Column: bulk.Marker})
		}
	case "cells":
		err = r.readCells(node)
	case "crc":
	default:
		err = errors.New("a line has no such member")
	}
	return err
}

func (r *rowReader) readKey(node *fastjson.Value) error {
	nodes, err := node.Array()
	if len(r.row.Key)+len(nodes) > len(r.table.PrimaryKey()) {
		return fmt.Errorf("it has more values than the key of %s", r.table)
	}
	for i, node := range nodes {
		value, err := r.values.value(r.table.Columns[i].Type, node)
		if err != nil {
			return err
		}
		r.row.Key = append(r.row.Key, value)
	}
	return err
}

func (r *rowReader) readCells(node *fastjson.Value) error {
	cells, err := node.Object()
	cells.Visit(func(name []byte, node *fastjson.Value) {
		if err != nil {
			return
		}
		column := r.table.FindColumn(string(name))
		if column == nil {
			_, err = r.table.Column(string(name))
		} else if err = r.readColumn(column, node); err != nil {
			err = fmt.Errorf("column %s: %w", types.QuoteName(column.Name), err)
		}
	})
	return err
}

func (r *rowReader) readColumn(column *schema.Column, node *fastjson.Value) (err error) {
	c := bulk.Cell{Column: column.Index}
	if !column.Type.IsMultiCell() {
		c.Value, err = r.values.value(column.Type, node)
		r.row.Cells = append(r.row.Cells, c)
		return err
	}
	elements, err := node.Array()
	for _, element := range elements {
		if err := r.readElement(column.Type, element, &c); err != nil {
			return err
		}
		r.row.Cells = append(r.row.Cells, c)
	}
	return err
}

func (r *rowReader) readElement(t *types.Type, node *fastjson.Value, c *bulk.Cell) (err error) {
	if t.Kind == types.KindSet {
		c.Path, err = r.values.value(t.Elems[0], node)
		return err
	}
	pair := node.GetArray()
	if len(pair) != 2 {
		return fmt.Errorf("%.40s is not a pair", node)
	}
	switch t.Kind {
	case types.KindMap:
		c.Path, err = r.values.value(t.Elems[0], pair[0])
	case types.KindList:
		c.Path, err = r.values.hex(pair[0], "")
	default:
		var field int
		field, err = t.Field(string(pair[0].GetStringBytes()))
		c.Path = bulk.FieldPath(field)
	}
	if err == nil {
		c.Value, err = r.values.value(c.ValueType(t), pair[1])
	}
	return err
}
