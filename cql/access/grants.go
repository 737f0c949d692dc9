package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
)

var resourceKinds = map[cql.ResourceKind]schema.ResourceKind{
	cql.AllKeyspaces: schema.AllKeyspaces, cql.KeyspaceResource: schema.OneKeyspace,
	cql.AllTables: schema.AllTables, cql.TableResource: schema.OneTable,
	cql.AllRoles: schema.AllRoles, cql.RoleResource: schema.OneRole,
}

// applicable returns what ALL PERMISSIONS means on a resource.
func applicable(on schema.Resource) schema.Permissions {
	set := schema.Alter | schema.Drop | schema.Authorize
	if on.IsData() {
		set |= schema.Select | schema.Modify | schema.Unmask | schema.SelectMasked
	} else {
		set |= schema.Describe
	}
	if on.Kind != schema.OneTable && on.Kind != schema.OneRole {
		set |= schema.Create
	}
	return set
}

// named returns the permissions that a statement lists, or all of them.
func named(names []string) (schema.Permissions, error) {
	if len(names) == 0 {
		return ^schema.Permissions(0), nil
	}
	return schema.ParsePermissions(names)
}

func (c *command) resolve(written cql.Resource) (schema.Resource, error) {
	r := schema.Resource{Kind: resourceKinds[written.Kind], Keyspace: written.Keyspace, Name: written.Name}
	if r.Kind == schema.OneTable {
		if r.Keyspace = cmp.Or(r.Keyspace, c.keyspace); r.Keyspace == "" {
			return r, schema.ErrNoKeyspace
		}
	}
	return r, nil
}

func (c *command) grantPermissions(s *cql.GrantPermissions) error {
	on, set, err := c.permissionsToGrant(s)
	if err != nil {
		return err
	}
	grantee := c.catalog.Role(s.Grantee)
	switch {
	case grantee == nil:
		return c.missing("Role %s", s.Grantee)
	case !c.catalog.Has(on):
		return cqlerr.Invalid.Errorf("Resource %s doesn't exist", on)
	case on.Keyspace == schema.AdminKeyspace:
		return cqlerr.Invalid.Errorf("Permissions on %s are not supported: any role may read its clock, and only superusers the rest", on)
	}
	held := grantedOn(grantee, on)
	next, idle, state := held|set, set&held, "already"
	if s.Revoke {
		next, idle, state = held&^set, set&^held, "not"
	}
	if idle != 0 {
		c.res.Warnings = []string{fmt.Sprintf("Role '%s' was %s granted %s on %s", s.Grantee, state, strings.Join(idle.Names(), ", "), on)}
	}
	if next != held {
		c.catalog = c.catalog.WithRoles(withGrant(grantee, on, next))
	}
	return nil
}

// permissionsToGrant returns what a GRANT or a REVOKE is about. Nobody may give
// or take what they do not have.
func (c *command) permissionsToGrant(s *cql.GrantPermissions) (on schema.Resource, set schema.Permissions, err error) {
	if on, err = c.resolve(s.Resource); err != nil {
		return on, 0, err
	}
	if set, err = named(s.Permissions); err != nil {
		return on, 0, err
	}
	if set &= applicable(on); set == 0 {
		class := "RoleResource"
		if on.IsData() {
			class = "DataResource"
		}
		return on, 0, cqlerr.Syntax.Errorf("Resource type %s does not support any of the requested permissions: %s takes %s",
			class, on, strings.Join(applicable(on).Names(), ", "))
	}
	return on, set, cmp.Or(c.by.require(schema.Authorize, on), c.by.require(set, on))
}

func grantedOn(role *schema.Role, on schema.Resource) schema.Permissions {
	for _, grant := range role.Grants {
		if grant.On == on {
			return grant.Permissions
		}
	}
	return 0
}

// withGrant returns role with exactly these permissions on a resource.
func withGrant(role *schema.Role, on schema.Resource, set schema.Permissions) *schema.Role {
	changed := *role
	changed.Grants = slices.DeleteFunc(slices.Clone(role.Grants), func(g schema.Grant) bool { return g.On == on })
	if set != 0 {
		changed.Grants = append(changed.Grants, schema.Grant{On: on, Permissions: set})
		slices.SortFunc(changed.Grants, func(a, b schema.Grant) int { return a.On.Compare(b.On) })
	}
	return &changed
}

// Follow returns catalog with the grants that follow from a schema change that
// role has made in it. A creator gets every permission on what it creates, and
// grants go with what is dropped, so that its name can be used again safely.
func Follow(catalog *schema.Catalog, change *session.SchemaChange, role string) *schema.Catalog {
	switch {
	case change.Change == "DROPPED":
		return prune(catalog)
	case change.Change == "CREATED" && change.Target == "KEYSPACE":
		return grantToCreator(catalog, role, schema.Resource{Kind: schema.OneKeyspace, Keyspace: change.Keyspace})
	case change.Change == "CREATED" && change.Target == "TABLE":
		return grantToCreator(catalog, role, schema.Resource{Kind: schema.OneTable, Keyspace: change.Keyspace, Name: change.Name})
	}
	return catalog
}

func grantToCreator(catalog *schema.Catalog, creator string, on schema.Resource) *schema.Catalog {
	role := catalog.Role(creator)
	if role == nil {
		return catalog // the owner, or a role dropped since its statement began
	}
	return catalog.WithRoles(withGrant(role, on, applicable(on)))
}

// prune removes the grants and memberships whose object is gone.
func prune(catalog *schema.Catalog) *schema.Catalog {
	roles := catalog.Roles()
	for i, old := range roles {
		role := *old
		role.Grants = slices.DeleteFunc(slices.Clone(old.Grants), func(g schema.Grant) bool { return !catalog.Has(g.On) })
		role.MemberOf = slices.DeleteFunc(slices.Clone(old.MemberOf), func(name string) bool { return catalog.Role(name) == nil })
		roles[i] = &role
	}
	return catalog.WithRoles(roles...)
}

// Lapsed returns the roles that have grants on something that next lacks, each
// with only its name, its id and those grants.
func Lapsed(catalog, next *schema.Catalog) (lapsed []schema.Role) {
	for _, role := range catalog.Roles() {
		grants := slices.DeleteFunc(slices.Clone(role.Grants), func(g schema.Grant) bool { return next.Has(g.On) })
		if len(grants) > 0 {
			lapsed = append(lapsed, schema.Role{Name: role.Name, ID: role.ID, Grants: grants})
		}
	}
	return lapsed
}

// Regrant returns next with the grants from [Lapsed] that are on something which it
// has and catalog lacks. A role that has been dropped since gets none.
func Regrant(catalog, next *schema.Catalog, lapsed []schema.Role) *schema.Catalog {
	for _, was := range lapsed {
		for _, g := range was.Grants {
			if role := next.Role(was.Name); role != nil && role.ID == was.ID && next.Has(g.On) && !catalog.Has(g.On) {
				next = next.WithRoles(withGrant(role, g.On, g.Permissions))
			}
		}
	}
	return next
}
