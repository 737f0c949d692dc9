// Package ddl runs the statements that change or describe the schema.
//
// [Apply] and [Describe] are functions of a [schema.Catalog]. A [Registry]
// keeps a store's current catalog, and is the one place where the schema
// reaches the engine.
package ddl

import (
	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
)

// The words of a [session.SchemaChange].
const (
	created = "CREATED"
	updated = "UPDATED"
	dropped = "DROPPED"

	keyspaceTarget = "KEYSPACE"
	tableTarget    = "TABLE"
	typeTarget     = "TYPE"
)

// Env is all that a schema change depends on, besides the catalog.
type Env struct {
	// Keyspace resolves names that give none.
	Keyspace string

	// Role made the change, and gets the permissions on what it creates.
	Role string

	// Timestamp is the store's time in microseconds.
	Timestamp int64

	// NewTableIDs returns ids that no table has had.
	NewTableIDs func() (id uuid.UUID, storageID uint32)
}

// Outcome is what a schema statement tells its client.
type Outcome struct {
	// Change is nil if the statement left the schema as it was.
	Change   *session.SchemaChange
	Warnings []string
}

// Handles reports whether stmt is one that [Apply] runs.
func Handles(stmt cql.Statement) bool { return new(change).runner(stmt) != nil }

// Apply returns the catalog that stmt makes of catalog.
func Apply(catalog *schema.Catalog, stmt cql.Statement, env Env) (*schema.Catalog, Outcome, error) {
	c := change{env: env, catalog: catalog}
	run := c.runner(stmt)
	if run == nil {
		return nil, Outcome{}, cqlerr.Server.Errorf("%T is not a schema statement", stmt)
	}
	if err := run(); err != nil {
		return nil, Outcome{}, err
	}
	if err := c.catalog.CheckGrowth(catalog); err != nil {
		return nil, Outcome{}, err
	}
	if c.outcome.Change != nil {
		c.catalog = access.Follow(c.catalog, c.outcome.Change, env.Role)
	}
	return c.catalog, c.outcome, nil
}

// change is a statement being applied.
type change struct {
	env     Env
	catalog *schema.Catalog
	outcome Outcome
}

func (c *change) runner(stmt cql.Statement) func() error {
	switch s := stmt.(type) {
	case *cql.CreateKeyspace:
		return func() error { return c.createKeyspace(s) }
	case *cql.AlterKeyspace:
		return func() error { return c.alterKeyspace(s) }
	case *cql.DropKeyspace:
		return func() error { return c.dropKeyspace(s) }
	case *cql.CreateTable:
		return func() error { return c.createTable(s) }
	case *cql.AlterTable:
		return func() error { return c.alterTable(s) }
	case *cql.DropTable:
		return func() error { return c.dropTable(s) }
	case *cql.CreateType:
		return func() error { return c.createType(s) }
	case *cql.AlterType:
		return func() error { return c.alterType(s) }
	case *cql.DropType:
		return func() error { return c.dropType(s) }
	case *cql.CreateIndex:
		return func() error { return c.createIndex(s) }
	case *cql.DropIndex:
		return func() error { return c.dropIndex(s) }
	}
	return nil
}

// put makes keyspace part of the catalog, and records why.
func (c *change) put(keyspace *schema.Keyspace, verb, target, name string) {
	c.catalog = c.catalog.With(keyspace)
	c.outcome.Change = &session.SchemaChange{Change: verb, Target: target, Keyspace: keyspace.Name, Name: name}
}

func (c *change) warn(warning string) { c.outcome.Warnings = append(c.outcome.Warnings, warning) }

// keyspaceOf returns the keyspace in which a statement changes the named
// object. If there is no such keyspace it returns an empty one and false.
func (c *change) keyspaceOf(name cql.Name) (keyspace *schema.Keyspace, exists bool, err error) {
	if name.Keyspace == "" {
		name.Keyspace = c.env.Keyspace
	}
	if name.Keyspace == "" {
		return nil, false, schema.ErrNoKeyspace
	}
	keyspace = c.catalog.FindKeyspace(name.Keyspace)
	if keyspace == nil {
		return &schema.Keyspace{Name: name.Keyspace}, false, nil
	}
	return keyspace, true, keyspace.CheckModifiable()
}

// existingKeyspaceOf is keyspaceOf for a statement that creates the object.
func (c *change) existingKeyspaceOf(name cql.Name) (*schema.Keyspace, error) {
	keyspace, exists, err := c.keyspaceOf(name)
	if err == nil && !exists {
		err = c.noSuchKeyspace(keyspace.Name)
	}
	return keyspace, err
}

func (c *change) noSuchKeyspace(name string) error {
	return cqlerr.Invalid.Errorf("Keyspace '%s' doesn't exist%s", name, c.catalog.SuggestKeyspace(name))
}

// unless returns err, unless an IF EXISTS or IF NOT EXISTS excuses it.
func unless(excused bool, err error) error {
	if excused {
		return nil
	}
	return err
}
