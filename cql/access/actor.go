package access

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

var allRoles = schema.Resource{Kind: schema.AllRoles}

func roleResource(name string) schema.Resource {
	return schema.Resource{Kind: schema.OneRole, Name: name}
}

// lineage is a role, followed by every role that it is a member of, directly or
// not.
type lineage []*schema.Role

func lineageOf(catalog *schema.Catalog, role *schema.Role) lineage {
	roles, seen := lineage{role}, map[string]bool{role.Name: true}
	for i := 0; i < len(roles); i++ {
		for _, name := range roles[i].MemberOf {
			if !seen[name] {
				roles, seen[name] = append(roles, catalog.Role(name)), true
			}
		}
	}
	return roles
}

func (l lineage) includes(name string) bool {
	return slices.ContainsFunc(l, func(r *schema.Role) bool { return r.Name == name })
}

func (l lineage) isSuperuser() bool {
	return slices.ContainsFunc(l, func(r *schema.Role) bool { return r.Superuser })
}

// actor is who runs a statement. The owner has no name and no roles.
type actor struct {
	name      string
	roles     lineage
	superuser bool
}

// identify refuses a role that could not log in now, so that to drop or disable
// one shuts out its open connections.
func identify(catalog *schema.Catalog, name string) (actor, error) {
	if name == "" {
		return actor{superuser: true}, nil
	}
	role := catalog.Role(name)
	if role == nil || !role.Login {
		return actor{}, cqlerr.Unauthorized.Errorf("%s is not permitted to log in any more", name)
	}
	roles := lineageOf(catalog, role)
	return actor{name: name, roles: roles, superuser: roles.isSuperuser()}, nil
}

// IsSuperuser reports whether a role, or the store's owner, may do anything.
func IsSuperuser(catalog *schema.Catalog, role string) bool {
	by, err := identify(catalog, role)
	return err == nil && by.superuser
}

// Admit refuses a role that has been dropped, or may no longer log in.
func Admit(catalog *schema.Catalog, role string) error {
	_, err := identify(catalog, role)
	return err
}

// lacks returns those of wanted that a does not have on a resource.
func (a actor) lacks(wanted schema.Permissions, on schema.Resource) schema.Permissions {
	if a.superuser {
		return 0
	}
	for _, role := range a.roles {
		for _, grant := range role.Grants {
			if grant.On.Contains(on) {
				wanted &^= grant.Permissions
			}
		}
	}
	return wanted
}

func (a actor) seesAllRoles() bool { return a.lacks(schema.Describe, allRoles) == 0 }

func (a actor) require(wanted schema.Permissions, on schema.Resource) error {
	if lacking := a.lacks(wanted, on); lacking != 0 {
		return cqlerr.Unauthorized.Errorf("User %s has no %s permission on %s or any of its parents", a.name, lacking.Names()[0], on)
	}
	return nil
}

// requireToManage is require in the words of the statements that manage roles.
func (a actor) requireToManage(wanted schema.Permissions, on schema.Resource) error {
	if a.lacks(wanted, on) != 0 {
		return a.insufficient(wanted.Names()[0] + " permission on " + on.String())
	}
	return nil
}

func (a actor) insufficient(what string) error {
	return cqlerr.Unauthorized.Errorf("User %s does not have sufficient privileges to perform the requested operation: it takes %s", a.name, what)
}
