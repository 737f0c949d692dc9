package schema

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/mayfly-db/mayfly/cql/types"
)

// Record is a row of a virtual table as Go values, by column name. A column
// that it leaves out is null.
type Record map[string]any

// Listed returns the Source of a virtual table that is small enough to list
// whole. The records may be in any order.
func Listed(list func(ctx context.Context, scan Scan) ([]Record, error)) Source {
	return func(ctx context.Context, scan Scan, yield func([][]byte) bool) error {
		records, err := list(ctx, scan)
		if err != nil {
			return err
		}
		rows := make([]listedRow, len(records))
		for i, record := range records {
			if rows[i], err = encodeRecord(scan.Table, record); err != nil {
				return err
			}
		}
		slices.SortFunc(rows, func(a, b listedRow) int { return compareRows(scan.Table, a, b) })
		for _, row := range rows {
			if !yield(row.values) {
				break
			}
		}
		return nil
	}
}

type listedRow struct {
	token        int64
	partitionKey []byte
	values       [][]byte
}

func encodeRecord(table *Table, record Record) (listedRow, error) {
	values := make([][]byte, len(table.Columns))
	for name, value := range record {
		column, err := table.Column(name)
		if err == nil {
			values[column.Index], err = column.Type.Encode(value)
		}
		if err != nil {
			return listedRow{}, fmt.Errorf("list %s: column %s: %w", table, name, err)
		}
	}
	key := types.AppendPartitionKey(nil, values[:len(table.PartitionKey)])
	return listedRow{token: types.Token(key), partitionKey: key, values: values}, nil
}

func compareRows(table *Table, a, b listedRow) int {
	if order := cmp.Or(cmp.Compare(a.token, b.token), bytes.Compare(a.partitionKey, b.partitionKey)); order != 0 {
		return order
	}
	for _, column := range table.Clustering {
		if order := column.Type.Compare(a.values[column.Index], b.values[column.Index]); order != 0 {
			return order
		}
	}
	return 0
}
