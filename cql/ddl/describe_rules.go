package ddl

import (
	"github.com/mayfly-db/mayfly/cql/expiry"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// namesExpiries reports whether DESCRIBE EXPIRIES is standard CQL about something
// of that name.
func (d *describer) namesExpiries() bool {
	if d.catalog.FindKeyspace(expiries) != nil {
		return true
	}
	current := d.catalog.FindKeyspace(d.current)
	if current == nil {
		return false
	}
	table, _ := current.Index(expiries)
	return table != nil || current.Table(expiries) != nil
}

const expiries = "expiries"

func (d *describer) addRules(tables ...*schema.Table) {
	for _, table := range tables {
		for _, rule := range table.Expiry.Current() {
			d.addRule(table, &rule)
		}
	}
}

func (d *describer) addRule(table *schema.Table, rule *schema.Rule) {
	d.add(table.Keyspace, "expiry", rule.Name, func() string { return expiry.CQL(table, rule) })
}
