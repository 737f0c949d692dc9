package schema

import (
	"cmp"
	"slices"
)

// AdminKeyspace names the keyspace of virtual tables that report on the store.
const AdminKeyspace = "system_mayfly"

// ResourceKind is the kind of thing that a permission is about.
type ResourceKind string

// The kinds of resource.
const (
	AllKeyspaces ResourceKind = "all keyspaces"
	OneKeyspace  ResourceKind = "keyspace"      // has a Keyspace
	AllTables    ResourceKind = "all tables in" // has a Keyspace
	OneTable     ResourceKind = "table"         // has a Keyspace and a Name
	AllRoles     ResourceKind = "all roles"
	OneRole      ResourceKind = "role" // has a Name
)

// resourceKinds has each kind right after the kind that contains it.
var resourceKinds = []ResourceKind{AllKeyspaces, OneKeyspace, AllTables, OneTable, AllRoles, OneRole}

// Resource is something that permissions are granted on.
type Resource struct {
	Kind     ResourceKind `json:"kind"`
	Keyspace string       `json:"keyspace,omitempty"`
	Name     string       `json:"name,omitempty"`
}

// IsData reports whether r is keyspaces or tables, rather than roles.
func (r Resource) IsData() bool { return r.Kind != AllRoles && r.Kind != OneRole }

// Contains reports whether a permission on r holds on other too.
func (r Resource) Contains(other Resource) bool {
	switch r.Kind {
	case AllKeyspaces, AllRoles:
		return r.IsData() == other.IsData()
	case OneKeyspace:
		return r.Keyspace == other.Keyspace
	case AllTables:
		return r.Keyspace == other.Keyspace && other.Kind != OneKeyspace
	default:
		return r == other
	}
}

// Compare orders data before roles, and a resource before those within it.
func (r Resource) Compare(other Resource) int {
	byKind := cmp.Compare(slices.Index(resourceKinds, r.Kind), slices.Index(resourceKinds, other.Kind))
	if r.IsData() != other.IsData() {
		return byKind
	}
	return cmp.Or(cmp.Compare(r.Keyspace, other.Keyspace), byKind, cmp.Compare(r.Name, other.Name))
}

// String returns r as Cassandra shows it, such as <table app.events>.
func (r Resource) String() string {
	switch r.Kind {
	case AllKeyspaces, AllRoles:
		return "<" + string(r.Kind) + ">"
	case OneTable:
		return "<table " + r.Keyspace + "." + r.Name + ">"
	default:
		return "<" + string(r.Kind) + " " + r.Keyspace + r.Name + ">"
	}
}

// Has reports whether a resource exists.
func (c *Catalog) Has(r Resource) bool {
	keyspace := c.keyspaces[r.Keyspace]
	switch r.Kind {
	case AllKeyspaces, AllRoles:
		return true
	case OneKeyspace, AllTables:
		return keyspace != nil
	case OneTable:
		return keyspace != nil && keyspace.Table(r.Name) != nil
	case OneRole:
		return c.roles[r.Name] != nil
	}
	return false
}
