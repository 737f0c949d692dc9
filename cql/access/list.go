package access

import (
	"cmp"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

func column(table, name string, t *types.Type) session.Column {
	return session.Column{Keyspace: "system_auth", Table: table, Name: name, Type: t}
}

var (
	roleColumns = []session.Column{
		column("roles", "role", types.Text), column("roles", "super", types.Boolean), column("roles", "login", types.Boolean),
		column("roles", "options", types.MapOf(types.Text, types.Text).Freeze()), column("roles", "datacenters", types.Text),
	}
	userColumns = []session.Column{
		column("users", "name", types.Text), column("users", "super", types.Boolean), column("users", "datacenters", types.Text),
	}
	permissionColumns = []session.Column{
		column("permissions", "role", types.Text), column("permissions", "username", types.Text),
		column("permissions", "resource", types.Text), column("permissions", "permission", types.Text),
	}
)

// Columns describes the rows that a statement returns, or is nil.
func Columns(stmt cql.Statement) []session.Column {
	switch stmt.(type) {
	case *cql.ListRoles:
		return roleColumns
	case *cql.ListUsers:
		return userColumns
	case *cql.ListPermissions:
		return permissionColumns
	}
	return nil
}

func (c *command) listRoles(s *cql.ListRoles) error {
	roles, err := c.visibleRoles(s)
	if err != nil {
		return err
	}
	c.res.Columns = roleColumns
	for _, role := range roles {
		if err := c.addRow(role.Name, role.Superuser, role.Login, map[string]string{}, "ALL"); err != nil {
			return err
		}
	}
	return nil
}

// listUsers, unlike listRoles, counts inherited superuser status.
func (c *command) listUsers() error {
	roles, err := c.visibleRoles(new(cql.ListRoles))
	if err != nil {
		return err
	}
	c.res.Columns = userColumns
	for _, role := range roles {
		if !role.Login {
			continue
		}
		if err := c.addRow(role.Name, lineageOf(c.catalog, role).isSuperuser(), "ALL"); err != nil {
			return err
		}
	}
	return nil
}

func (c *command) visibleRoles(s *cql.ListRoles) ([]*schema.Role, error) {
	if s.Of == "" && c.by.seesAllRoles() {
		return c.catalog.Roles(), nil
	}
	of := c.catalog.Role(cmp.Or(s.Of, c.by.name))
	switch {
	case of == nil:
		return nil, c.missing("<role %s>", s.Of)
	case !c.by.seesAllRoles() && !c.by.roles.includes(of.Name):
		return nil, cqlerr.Unauthorized.Errorf("You are not authorized to view roles granted to %s (it takes DESCRIBE on ALL ROLES)", of.Name)
	}
	return slices.DeleteFunc(c.sortedLineage(of), func(role *schema.Role) bool {
		return s.NoRecursive && role != of && !slices.Contains(of.MemberOf, role.Name)
	}), nil
}

func (c *command) sortedLineage(role *schema.Role) lineage {
	roles := lineageOf(c.catalog, role)
	slices.SortFunc(roles, func(a, b *schema.Role) int { return cmp.Compare(a.Name, b.Name) })
	return roles
}

// listPermissions returns no columns if it finds no rows, as Cassandra does.
func (c *command) listPermissions(s *cql.ListPermissions) error {
	wanted, err := named(s.Permissions)
	if err != nil {
		return err
	}
	concerns, err := c.resourceFilter(s)
	if err != nil {
		return err
	}
	roles, err := c.visibleGrantees(s.Of)
	if err != nil {
		return err
	}
	for _, role := range roles {
		for _, grant := range role.Grants {
			if !concerns(grant.On) {
				continue
			}
			for _, name := range (grant.Permissions & wanted).Names() {
				c.res.Columns = permissionColumns
				if err := c.addRow(role.Name, role.Name, grant.On.String(), name); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// resourceFilter selects the resource after ON and, unless NORECURSIVE, those
// that contain it.
func (c *command) resourceFilter(s *cql.ListPermissions) (func(schema.Resource) bool, error) {
	if s.Resource == nil {
		return func(schema.Resource) bool { return true }, nil
	}
	on, err := c.resolve(*s.Resource)
	if err == nil && !c.catalog.Has(on) {
		err = cqlerr.Invalid.Errorf("%s doesn't exist", on)
	}
	return func(r schema.Resource) bool { return r == on || !s.NoRecursive && r.Contains(on) }, err
}

func (c *command) visibleGrantees(of string) ([]*schema.Role, error) {
	switch role := c.catalog.Role(of); {
	case of == "" && c.by.seesAllRoles():
		return c.catalog.Roles(), nil
	case of == "":
		return nil, cqlerr.Unauthorized.Errorf("You are not authorized to view everyone's permissions")
	case role == nil:
		return nil, c.missing("<role %s>", of)
	case c.by.roles.includes(of) || c.by.lacks(schema.Describe, roleResource(of)) == 0:
		return c.sortedLineage(role), nil
	}
	return nil, cqlerr.Unauthorized.Errorf("You are not authorized to view %s's permissions", of)
}

func (c *command) addRow(values ...any) error {
	for i, value := range values {
		encoded, err := c.res.Columns[i].Type.Encode(value)
		if err != nil {
			return err
		}
		c.res.Append(encoded)
	}
	return nil
}
