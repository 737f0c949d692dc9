package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"
)

// Role is a user, or a group of users.
type Role struct {
	Name      string `json:"name"`
	Login     bool   `json:"login,omitempty"`
	Superuser bool   `json:"superuser,omitempty"`

	// ID tells the role from an earlier one of its name. It may be zero in the first.
	ID uuid.UUID `json:"id,omitzero"`

	// Hash is the bcrypt hash of the password, or empty if there is none.
	Hash string `json:"hash,omitempty"`

	// MemberOf names the roles granted to this one. They exist, and membership
	// has no cycles.
	MemberOf []string `json:"member_of,omitempty"`

	// Grants are on resources that exist, each named once.
	Grants []Grant `json:"grants,omitempty"`
}

// Grant is what a role was given on one resource.
type Grant struct {
	On          Resource    `json:"on"`
	Permissions Permissions `json:"permissions"`
}

// Role returns the named role, or nil.
func (c *Catalog) Role(name string) *Role { return c.roles[name] }

// Roles returns every role, sorted by name.
func (c *Catalog) Roles() []*Role { return byName(c.roles) }

// SuggestRole returns a hint that names the role nearest to name, if one is near.
func (c *Catalog) SuggestRole(name string) string { return suggest(name, c.roles) }

// WithRoles returns c with the roles added, or replacing those of their names.
func (c *Catalog) WithRoles(roles ...*Role) *Catalog {
	all := make(map[string]*Role, len(c.roles)+1)
	maps.Copy(all, c.roles)
	for _, role := range roles {
		all[role.Name] = role
	}
	return &Catalog{hostID: c.hostID, keyspaces: c.keyspaces, roles: all}
}

// WithoutRole returns c without the named role. The caller removes what refers
// to it.
func (c *Catalog) WithoutRole(name string) *Catalog {
	return &Catalog{hostID: c.hostID, keyspaces: c.keyspaces, roles: without(c.roles, name)}
}

// Permissions is a set of permissions.
type Permissions uint16

// The permissions, in the order of LIST PERMISSIONS. The last three concern
// functions and masked columns, and so allow nothing here.
const (
	Create Permissions = 1 << iota
	Alter
	Drop
	Select
	Modify
	Authorize
	Describe
	Execute
	Unmask
	SelectMasked
)

var permissionNames = []string{
	"CREATE", "ALTER", "DROP", "SELECT", "MODIFY", "AUTHORIZE", "DESCRIBE", "EXECUTE", "UNMASK", "SELECT_MASKED",
}

// ParsePermissions returns the set that has these upper-case names.
func ParsePermissions(names []string) (set Permissions, err error) {
	for _, name := range names {
		i := slices.Index(permissionNames, name)
		if i < 0 {
			return 0, fmt.Errorf("unknown permission %q", name)
		}
		set |= 1 << i
	}
	return set, nil
}

// Names returns the names of the permissions in p.
func (p Permissions) Names() (names []string) {
	for i, name := range permissionNames {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// MarshalJSON writes p as a list of names.
func (p Permissions) MarshalJSON() ([]byte, error) { return json.Marshal(p.Names()) }

// UnmarshalJSON reads a list of names.
func (p *Permissions) UnmarshalJSON(encoded []byte) (err error) {
	var names []string
	if err := json.Unmarshal(encoded, &names); err != nil {
		return err
	}
	*p, err = ParsePermissions(names)
	return err
}
