package schema

import "github.com/mayfly-db/mayfly/cql/cqlerr"

// The limits on a catalog, all of which is in memory and is stored again with
// each change.
const (
	MaxTables = 5000
	MaxSize   = 32 << 20 // bytes
)

// ErrTooLarge refuses a schema past [MaxSize].
var ErrTooLarge = cqlerr.Invalid.Errorf("The schema would take more than the limit of %d bytes", MaxSize)

// CheckGrowth refuses a catalog that is past a limit, unless it is no further past
// than the one before it.
func (c *Catalog) CheckGrowth(before *Catalog) error {
	tables, size := c.measure()
	if tables <= MaxTables && size <= MaxSize {
		return nil
	}
	switch tablesBefore, sizeBefore := before.measure(); {
	case tables > max(MaxTables, tablesBefore):
		return cqlerr.Invalid.Errorf("A store cannot have more than the limit of %d tables", MaxTables)
	case size > max(MaxSize, sizeBefore):
		return ErrTooLarge
	}
	return nil
}

// measure counts the stored tables, and estimates the size of c's stored form.
func (c *Catalog) measure() (tables, size int) {
	for _, k := range c.keyspaces {
		if k.Kind != UserKeyspace {
			continue
		}
		for name, value := range k.Replication {
			size += len(name) + len(value)
		}
		for _, t := range k.types {
			size += t.SpelledSize(MaxSize)
		}
		for _, t := range k.tables {
			t.measureOnce.Do(func() { t.size = t.measure() })
			tables, size = tables+1, size+t.size
		}
	}
	return tables, size
}

// measure encodes t only if its types, spelled out, leave that affordable.
func (t *Table) measure() (size int) {
	for _, column := range t.Columns {
		if size += column.Type.SpelledSize(MaxSize); size > MaxSize {
			return size
		}
	}
	encoded, _ := t.encode() // a failure is reported when the catalog is stored
	return len(encoded)
}
