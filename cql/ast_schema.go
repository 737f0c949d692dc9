package cql

// Option is `name = value` in a WITH clause. No clause has two of one name.
type Option struct {
	Name string

	// Value is the text of a constant or a bare word, unless Map is not nil.
	Value string
	Map   map[string]string
}

// CreateKeyspace is CREATE KEYSPACE.
type CreateKeyspace struct {
	statement
	IfNotExists bool
	Keyspace    string
	Options     []Option
}

// AlterKeyspace is ALTER KEYSPACE.
type AlterKeyspace struct {
	statement
	IfExists bool
	Keyspace string
	Options  []Option
}

// DropKeyspace is DROP KEYSPACE.
type DropKeyspace struct {
	statement
	IfExists bool
	Keyspace string
}

// CreateTable is CREATE TABLE.
type CreateTable struct {
	statement
	IfNotExists bool
	Table       Name
	Columns     []ColumnDefinition

	// PrimaryKeys has each PRIMARY KEY of the statement, whether it follows a
	// column or stands alone. A valid table has exactly one.
	PrimaryKeys     []PrimaryKey
	ClusteringOrder []Ordering
	Options         []Option
}

// ColumnDefinition defines a column of a table or a field of a user type.
type ColumnDefinition struct {
	Name   string
	Type   *TypeName
	Static bool
}

// PrimaryKey names the columns of a table's key.
type PrimaryKey struct{ Partition, Clustering []string }

// Rename is `from TO to`.
type Rename struct{ From, To string }

// AlterTable is ALTER TABLE. Exactly one of Add, Drop, Rename and Options is
// not empty.
type AlterTable struct {
	statement
	IfExists bool
	Table    Name

	Add     []ColumnDefinition
	Drop    []string
	Rename  []Rename
	Options []Option

	// Lenient is the IF NOT EXISTS after ADD, or the IF EXISTS after DROP or
	// RENAME.
	Lenient bool

	// DropTimestamp is the USING TIMESTAMP after DROP.
	DropTimestamp *int64
}

// DropTable is DROP TABLE.
type DropTable struct {
	statement
	IfExists bool
	Table    Name
}

// CreateType is CREATE TYPE.
type CreateType struct {
	statement
	IfNotExists bool
	Type        Name
	Fields      []ColumnDefinition
}

// AlterType is ALTER TYPE. Either Add or Rename is set.
type AlterType struct {
	statement
	IfExists bool
	Type     Name

	Add    *ColumnDefinition
	Rename []Rename

	// Lenient is the IF NOT EXISTS after ADD, or the IF EXISTS after RENAME.
	Lenient bool
}

// DropType is DROP TYPE.
type DropType struct {
	statement
	IfExists bool
	Type     Name
}

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	statement
	Custom      bool
	IfNotExists bool
	Index       Name
	Table       Name
	Targets     []IndexTarget
	Class       string // after USING
	Options     []Option
}

// IndexTarget is a column to index.
type IndexTarget struct {
	Column string
	Part   string // "", "keys", "values", "entries" or "full"
}

// DropIndex is DROP INDEX.
type DropIndex struct {
	statement
	IfExists bool
	Index    Name
}

// Subject is what DESCRIBE is asked about.
type Subject uint8

// The subjects of DESCRIBE.
const (
	DescribeAny Subject = iota // a bare name: a keyspace, a table or an index
	DescribeCluster
	DescribeSchema
	DescribeFullSchema
	DescribeKeyspaces
	DescribeKeyspace
	DescribeOnlyKeyspace
	DescribeTables
	DescribeTable
	DescribeIndex
	DescribeView
	DescribeTypes
	DescribeType
	DescribeFunctions
	DescribeFunction
	DescribeAggregates
	DescribeAggregate
	DescribeExpiries
	DescribeExpiry
)

// Describe is DESCRIBE.
type Describe struct {
	statement
	Subject Subject

	// Name is the object asked about. A keyspace's name is in Name.Name, which
	// is empty for the current keyspace.
	Name          Name
	WithInternals bool
}
