// Package access decides who may log in, and what each role may do.
//
// Roles are part of the [schema.Catalog], so they are stored with the schema in
// one step, and a decision holds for as long as its catalog is the current one.
// A [Guard] checks one planned statement. A [Manager] checks passwords, and runs
// the statements about roles and permissions. [Follow] keeps grants in step
// with the schema.
//
// The empty role is the store's owner, who may do anything. Guards and Managers
// are safe for concurrent use.
package access

import (
	"context"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Catalogs holds a store's current catalog.
type Catalogs interface {
	Catalog() *schema.Catalog

	// Update durably replaces the catalog with what change makes of it. No
	// other update comes between.
	Update(change func(*schema.Catalog) (*schema.Catalog, error)) error
}

// Manager keeps a store's roles.
type Manager struct {
	catalogs Catalogs
	hasher   *hasher
}

// NewManager returns the Manager of the roles in catalogs.
func NewManager(catalogs Catalogs) *Manager {
	return &Manager{catalogs: catalogs, hasher: newHasher()}
}

// Handles reports whether stmt is one that [Manager.Execute] runs.
func Handles(stmt cql.Statement) bool { return new(command).runner(stmt) != nil }

// SetsPassword reports whether stmt holds a password or its hash.
func SetsPassword(stmt cql.Statement) bool {
	options := optionsOf(stmt)
	return options.Password != nil || options.HashedPassword != nil
}

func optionsOf(stmt cql.Statement) cql.RoleOptions {
	switch s := stmt.(type) {
	case *cql.CreateRole:
		return s.Options
	case *cql.AlterRole:
		return s.Options
	}
	return cql.RoleOptions{}
}

// Execute runs a statement that [Handles] accepts, as role.
func (m *Manager) Execute(ctx context.Context, stmt cql.Statement, keyspace, role string, res *session.Result) error {
	var hash string
	apply := func(catalog *schema.Catalog) (*schema.Catalog, error) {
		res.Reset()
		by, err := identify(catalog, role)
		if err != nil {
			return nil, err
		}
		c := command{catalog: catalog, keyspace: keyspace, by: by, hash: hash, res: res}
		err = c.runner(stmt)()
		return c.catalog, err
	}
	// A trial run answers whatever changes nothing, without waiting for a hash
	// or for other updates.
	current := m.catalogs.Catalog()
	changed, err := apply(current)
	if err != nil || changed == current {
		return err
	}
	if password := optionsOf(stmt).Password; password != nil {
		if hash, err = m.hasher.hash(ctx, *password); err != nil {
			return err
		}
	}
	return m.catalogs.Update(apply)
}

// command is a statement being applied to a catalog.
type command struct {
	catalog  *schema.Catalog
	keyspace string
	by       actor
	hash     string // of the statement's password
	res      *session.Result
}

func (c *command) runner(stmt cql.Statement) func() error {
	switch s := stmt.(type) {
	case *cql.CreateRole:
		return func() error { return c.createRole(s) }
	case *cql.AlterRole:
		return func() error { return c.alterRole(s) }
	case *cql.DropRole:
		return func() error { return c.dropRole(s) }
	case *cql.GrantRole:
		return func() error { return c.grantRole(s) }
	case *cql.GrantPermissions:
		return func() error { return c.grantPermissions(s) }
	case *cql.ListRoles:
		return func() error { return c.listRoles(s) }
	case *cql.ListUsers:
		return c.listUsers
	case *cql.ListPermissions:
		return func() error { return c.listPermissions(s) }
	}
	return nil
}

// missing refuses an unknown role, which Cassandra words in several ways. Only
// those who may list all roles get a hint.
func (c *command) missing(format, name string) error {
	hint := ""
	if c.by.seesAllRoles() {
		hint = c.catalog.SuggestRole(name)
	}
	return cqlerr.Invalid.Errorf(format+" doesn't exist%s", name, hint)
}
