package cql

// RoleOptions are the options of a role. Nil means not given.
type RoleOptions struct {
	Password, HashedPassword *string
	Superuser, Login         *bool
	Options                  map[string]string

	// Datacenters and CIDRs are ACCESS TO and ACCESS FROM. ALL makes them
	// empty but not nil.
	Datacenters, CIDRs []string
}

// CreateRole is CREATE ROLE, and CREATE USER, which sets Login to true.
type CreateRole struct {
	statement
	IfNotExists bool
	Role        string
	Options     RoleOptions
}

// AlterRole is ALTER ROLE and ALTER USER.
type AlterRole struct {
	statement
	IfExists bool
	Role     string
	Options  RoleOptions
}

// DropRole is DROP ROLE and DROP USER.
type DropRole struct {
	statement
	IfExists bool
	Role     string
}

// GrantRole is `GRANT role TO grantee`, or `REVOKE role FROM grantee`.
type GrantRole struct {
	statement
	Revoke        bool
	Role, Grantee string
}

// GrantPermissions is `GRANT … ON resource TO grantee`, or its REVOKE.
type GrantPermissions struct {
	statement
	Revoke      bool
	Permissions []string // in upper case, such as "SELECT"; nil for ALL
	Resource    Resource
	Grantee     string
}

// ResourceKind is the kind of thing that a permission is about.
type ResourceKind uint8

// The kinds of resource.
const (
	AllKeyspaces     ResourceKind = iota + 1
	KeyspaceResource              // has a Keyspace
	AllTables                     // has a Keyspace
	TableResource                 // has a Name, and perhaps a Keyspace
	AllRoles
	RoleResource // has a Name
)

// Resource is what follows ON.
type Resource struct {
	Kind           ResourceKind
	Keyspace, Name string
}

// ListRoles is LIST ROLES.
type ListRoles struct {
	statement
	Of          string
	NoRecursive bool
}

// ListUsers is LIST USERS.
type ListUsers struct{ statement }

// ListPermissions is LIST … PERMISSIONS.
type ListPermissions struct {
	statement
	Permissions []string // as in GrantPermissions
	Resource    *Resource
	Of          string
	NoRecursive bool
}
