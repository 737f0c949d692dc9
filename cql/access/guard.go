package access

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// rememberedRoles bounds a Guard's memory. Further roles are checked in full
// each time.
const rememberedRoles = 16

// Guard decides who may run a statement, under one catalog.
type Guard struct {
	catalog   *schema.Catalog
	keyspace  string
	needs     []schema.Grant
	superuser bool

	// cleared lists roles that have passed. The catalog is immutable, so they
	// would pass again.
	cleared atomic.Pointer[[]string]
}

// NewGuard returns the guard of a statement, whose unqualified names are in
// keyspace. It keeps no part of stmt but the names.
func NewGuard(catalog *schema.Catalog, stmt cql.Statement, keyspace string) *Guard {
	g := &Guard{catalog: catalog, keyspace: keyspace}
	g.add(stmt)
	return g
}

// Check refuses a role that may not run the statement.
func (g *Guard) Check(role string) error {
	if role == "" {
		return nil
	}
	var cleared []string
	if list := g.cleared.Load(); list != nil {
		cleared = *list
	}
	if slices.Contains(cleared, role) {
		return nil
	}
	if err := g.decide(role); err != nil {
		return err
	}
	if len(cleared) < rememberedRoles {
		// A role that a racing Store loses is only checked once more.
		g.cleared.Store(new(append(slices.Clip(cleared), role)))
	}
	return nil
}

func (g *Guard) decide(role string) error {
	by, err := identify(g.catalog, role)
	if err != nil {
		return err
	}
	if g.superuser && !by.superuser {
		return by.insufficient("a superuser")
	}
	for _, need := range g.needs {
		if need.On.Keyspace == "" && need.On.Kind != schema.AllKeyspaces {
			return schema.ErrNoKeyspace
		}
		if err := by.require(need.Permissions, need.On); err != nil {
			return err
		}
	}
	return nil
}

// add notes what a statement needs. One that is not listed needs a superuser,
// so a new kind of statement is closed until someone opens it.
func (g *Guard) add(stmt cql.Statement) {
	switch s := stmt.(type) {
	case *cql.Use, *cql.Describe:
	case *cql.Select:
		g.addRead(g.table(s.Table))
	case *cql.Insert:
		g.addWrite(s.Table, s.IfNotExists)
	case *cql.Update:
		g.addWrite(s.Table, s.IfExists || len(s.If) > 0)
	case *cql.Delete:
		g.addWrite(s.Table, s.IfExists || len(s.If) > 0)
	case *cql.Expire:
		g.addWrite(s.Table, true)
	case *cql.Persist:
		g.addWrite(s.Table, true)
	case *cql.Truncate:
		g.addWrite(s.Table, false)
	case *cql.CallProcedure:
		if g.superuser = s.Procedure != schema.ExpiryLogTable; !g.superuser {
			g.addLogRead()
		}
	case *cql.Batch:
		for _, member := range s.Statements {
			g.add(member)
		}
	default:
		// A Manager checks its own statements, as it changes the catalog.
		if !g.addSchemaChange(s) && !Handles(s) {
			g.superuser = true
		}
	}
}

func (g *Guard) addSchemaChange(stmt cql.Statement) bool {
	switch s := stmt.(type) {
	case *cql.CreateKeyspace:
		g.need(schema.Create, schema.Resource{Kind: schema.AllKeyspaces})
	case *cql.AlterKeyspace:
		g.need(schema.Alter, schema.Resource{Kind: schema.OneKeyspace, Keyspace: s.Keyspace})
	case *cql.DropKeyspace:
		g.need(schema.Drop, schema.Resource{Kind: schema.OneKeyspace, Keyspace: s.Keyspace})
	case *cql.CreateTable:
		g.need(schema.Create, g.tablesBeside(s.Table))
	case *cql.AlterTable:
		g.need(schema.Alter, g.table(s.Table))
	case *cql.DropTable:
		g.need(schema.Drop, g.table(s.Table))
	case *cql.CreateType:
		g.need(schema.Create, g.tablesBeside(s.Type))
	case *cql.AlterType:
		g.need(schema.Alter, g.tablesBeside(s.Type))
	case *cql.DropType:
		g.need(schema.Drop, g.tablesBeside(s.Type))
	case *cql.CreateExpiry:
		g.addRuleTable(s.Table)
	case *cql.ChangeExpiry:
		g.addRuleChange(s.Rule)
	case *cql.CreateIndex:
		g.need(schema.Alter, g.table(s.Table))
	case *cql.DropIndex:
		g.addDropIndex(s.Index)
	default:
		return false
	}
	return true
}

// addDropIndex needs nothing if there is no such index, as there is nothing to drop.
func (g *Guard) addDropIndex(name cql.Name) {
	if keyspace := g.catalog.FindKeyspace(g.table(name).Keyspace); keyspace != nil {
		if table, _ := keyspace.Index(name.Name); table != nil {
			g.need(schema.Alter, g.table(cql.Name{Keyspace: table.Keyspace, Name: table.Name}))
		}
	}
}

// addRuleTable also asks MODIFY, since an expiry rule removes rows.
func (g *Guard) addRuleTable(table cql.Name) {
	g.need(schema.Alter, g.table(table))
	g.need(schema.Modify, g.table(table))
}

// addRuleChange asks nothing if there is no such rule: the schema is public.
func (g *Guard) addRuleChange(name cql.Name) {
	if keyspace := g.catalog.FindKeyspace(cmp.Or(name.Keyspace, g.keyspace)); keyspace != nil {
		if table, _ := keyspace.Rule(name.Name); table != nil {
			g.addRuleTable(cql.Name{Keyspace: table.Keyspace, Name: table.Name})
		}
	}
}

// addLogRead asks for SELECT on every table, as the expiry log shows the keys of any.
func (g *Guard) addLogRead() { g.need(schema.Select, schema.Resource{Kind: schema.AllKeyspaces}) }

// addRead leaves open the system keyspaces, which drivers read as they connect.
// The admin keyspace tells of the data, so of its tables only the clock is open.
func (g *Guard) addRead(table schema.Resource) {
	switch keyspace := g.catalog.FindKeyspace(table.Keyspace); {
	case table.Keyspace == schema.AdminKeyspace && (table.Name == schema.ExpiryLogTable || table.Name == schema.ExpiryLogStatusTable):
		g.addLogRead()
	case table.Keyspace == schema.AdminKeyspace:
		g.superuser = table.Name != "clock"
	case keyspace == nil || keyspace.Kind == schema.UserKeyspace:
		g.need(schema.Select, table)
	}
}

// addWrite asks SELECT of a conditional write, whose answer shows what is stored.
func (g *Guard) addWrite(name cql.Name, conditional bool) {
	g.need(schema.Modify, g.table(name))
	if conditional {
		g.need(schema.Select, g.table(name))
	}
}

func (g *Guard) need(permission schema.Permissions, on schema.Resource) {
	if need := (schema.Grant{On: on, Permissions: permission}); !slices.Contains(g.needs, need) {
		g.needs = append(g.needs, need)
	}
}

func (g *Guard) table(name cql.Name) schema.Resource {
	return schema.Resource{Kind: schema.OneTable, Keyspace: cmp.Or(name.Keyspace, g.keyspace), Name: name.Name}
}

func (g *Guard) tablesBeside(name cql.Name) schema.Resource {
	return schema.Resource{Kind: schema.AllTables, Keyspace: cmp.Or(name.Keyspace, g.keyspace)}
}
