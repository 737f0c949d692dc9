package cql

// ExpireIf is the condition of EXPIRE, as CQL spells it.
type ExpireIf string

// The conditions of EXPIRE.
const (
	IfNoTTL  ExpireIf = "NO TTL"
	IfHasTTL ExpireIf = "HAS TTL"
	IfLater  ExpireIf = "LATER"
	IfSooner ExpireIf = "SOONER"
)

// Expire is EXPIRE.
type Expire struct {
	statement
	Targets []Expr // as in [Delete]
	Table   Name
	Using   Using
	Where   []Relation
	If      ExpireIf
}

// Persist is PERSIST.
type Persist struct {
	statement
	Targets []Expr // as in [Delete]
	Table   Name
	Where   []Relation
}

// CreateExpiry is CREATE EXPIRY. The rule belongs to its table's keyspace.
type CreateExpiry struct {
	statement
	IfNotExists bool
	Rule        string
	Table       Name
	Column      string
	After       Expr // a period, as in [Using]
	Where       []Relation
}

// ExpiryChange is what a [ChangeExpiry] does, as CQL spells it.
type ExpiryChange string

// The changes to an expiry rule.
const (
	AlterExpiry  ExpiryChange = "ALTER"
	DropExpiry   ExpiryChange = "DROP"
	PauseExpiry  ExpiryChange = "PAUSE"
	ResumeExpiry ExpiryChange = "RESUME"
)

// ChangeExpiry is ALTER, DROP, PAUSE or RESUME EXPIRY.
type ChangeExpiry struct {
	statement
	Change   ExpiryChange
	IfExists bool
	Rule     Name
	After    Expr // the period of an ALTER
}
