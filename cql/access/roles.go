package access

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/system"
)

// maxNameLength is the longest name of a role, in bytes.
const maxNameLength = 256

func (c *command) createRole(s *cql.CreateRole) error {
	if err := c.by.requireToManage(schema.Create, allRoles); err != nil {
		return err
	}
	role := &schema.Role{Name: s.Role, ID: uuid.New()}
	if err := c.setOptions(role, s.Options); err != nil {
		return err
	}
	switch exists := c.catalog.Role(s.Role) != nil; {
	case role.Superuser && !c.by.superuser:
		return cqlerr.Unauthorized.Errorf("Only superusers can create a role with superuser status")
	case s.Role == "" || len(s.Role) > maxNameLength: // the empty name is the owner's
		return cqlerr.Invalid.Errorf("A role's name must have 1 to %d bytes", maxNameLength)
	case exists && s.IfNotExists:
		return nil
	case exists:
		return cqlerr.Invalid.Errorf("%s already exists", s.Role)
	}
	c.catalog = grantToCreator(c.catalog.WithRoles(role), c.by.name, roleResource(s.Role))
	return nil
}

func (c *command) alterRole(s *cql.AlterRole) error {
	o := s.Options
	if err := c.authorizeAlter(s.Role, o); err != nil {
		return err
	}
	if !SetsPassword(s) && o.Login == nil && o.Superuser == nil && o.Options == nil && o.Datacenters == nil && o.CIDRs == nil {
		return cqlerr.Invalid.Errorf("ALTER [ROLE|USER] can't be empty")
	}
	old := c.catalog.Role(s.Role)
	if old == nil && s.IfExists {
		return nil
	}
	if old == nil {
		return c.missing("Role %s", s.Role)
	}
	role := *old
	if err := c.setOptions(&role, o); err != nil {
		return err
	}
	c.catalog = c.catalog.WithRoles(&role)
	return nil
}

func (c *command) authorizeAlter(name string, o cql.RoleOptions) error {
	refuse := cqlerr.Unauthorized.Errorf
	switch {
	case o.Superuser != nil && c.by.roles.includes(name):
		return refuse("You aren't allowed to alter your own superuser status or that of a role granted to you")
	case c.by.superuser:
		return nil
	case o.Superuser != nil:
		return refuse("Only superusers are allowed to alter superuser status")
	case o.Datacenters != nil:
		return refuse("Only superusers are allowed to alter access to datacenters.")
	case o.CIDRs != nil:
		return refuse("Only superusers are allowed to alter access from CIDR groups.")
	case name != c.by.name:
		return c.by.requireToManage(schema.Alter, roleResource(name))
	case o.Login != nil:
		return refuse("You aren't allowed to alter LOGIN")
	}
	return nil // anyone may change their own password
}

func (c *command) setOptions(role *schema.Role, o cql.RoleOptions) error {
	if err := checkSupported(o); err != nil {
		return err
	}
	if o.Login != nil {
		role.Login = *o.Login
	}
	if o.Superuser != nil {
		role.Superuser = *o.Superuser
	}
	switch {
	case o.Password != nil:
		role.Hash = c.hash
		return checkPassword(*o.Password)
	case o.HashedPassword != nil:
		role.Hash = *o.HashedPassword
		return checkHash(role.Hash)
	}
	return nil
}

// checkSupported accepts only the limits on access that limit nothing.
func checkSupported(o cql.RoleOptions) error {
	others := slices.DeleteFunc(slices.Clone(o.Datacenters), func(name string) bool { return name == system.DataCenter })
	switch {
	case o.Options != nil:
		return cqlerr.Invalid.Errorf("org.apache.cassandra.auth.CassandraRoleManager doesn't support OPTIONS, and nor does Mayfly")
	case len(others) > 0:
		return cqlerr.Invalid.Errorf("Invalid value(s) for DATACENTERS '[%s]',All values must be valid datacenters: the only one is %s",
			strings.Join(others, ", "), system.DataCenter)
	case len(o.CIDRs) > 0:
		return cqlerr.Invalid.Errorf("ACCESS FROM CIDRS is not supported")
	}
	return nil
}

func (c *command) dropRole(s *cql.DropRole) error {
	if err := c.by.requireToManage(schema.Drop, roleResource(s.Role)); err != nil {
		return err
	}
	switch role := c.catalog.Role(s.Role); {
	case role == nil && s.IfExists:
		return nil
	case role == nil:
		return c.missing("%s", s.Role)
	case !c.by.superuser && lineageOf(c.catalog, role).isSuperuser():
		return cqlerr.Unauthorized.Errorf("Only superusers can drop a role with superuser status")
	case s.Role == c.by.name:
		return cqlerr.Invalid.Errorf("Cannot DROP primary role for current login")
	}
	c.catalog = prune(c.catalog.WithoutRole(s.Role))
	return nil
}

func (c *command) grantRole(s *cql.GrantRole) error {
	if err := c.by.requireToManage(schema.Authorize, roleResource(s.Role)); err != nil {
		return err
	}
	for _, name := range []string{s.Role, s.Grantee} {
		if c.catalog.Role(name) == nil {
			return c.missing("%s", name)
		}
	}
	grantee := *c.catalog.Role(s.Grantee)
	switch i := slices.Index(grantee.MemberOf, s.Role); {
	case s.Revoke && i < 0:
		return cqlerr.Invalid.Errorf("%s is not a member of %s", s.Grantee, s.Role)
	case s.Revoke:
		grantee.MemberOf = slices.Concat(grantee.MemberOf[:i], grantee.MemberOf[i+1:])
	case lineageOf(c.catalog, &grantee).includes(s.Role):
		return cqlerr.Invalid.Errorf("%s is a member of %s", s.Grantee, s.Role)
	case lineageOf(c.catalog, c.catalog.Role(s.Role)).includes(s.Grantee):
		return cqlerr.Invalid.Errorf("%s is a member of %s", s.Role, s.Grantee)
	default:
		grantee.MemberOf = append(slices.Clip(grantee.MemberOf), s.Role)
	}
	c.catalog = c.catalog.WithRoles(&grantee)
	return nil
}
