package cql

// Statement is the root of a syntax tree: a pointer to one of the structs that
// embed statement.
//
// Throughout a tree, names are in lower case unless they were quoted, and an
// optional part that is absent has its zero value.
type Statement interface{ isStatement() }

type statement struct{}

func (statement) isStatement() {}

// Name names a table, a type, an index or an expiry rule.
type Name struct{ Keyspace, Name string }

// Select is SELECT.
type Select struct {
	statement
	JSON, Distinct bool
	Selectors      []Selector // nil for *
	Table          Name
	Where          []Relation
	GroupBy        []Expr // selectors
	OrderBy        []Ordering

	// PerPartitionLimit and Limit are an integer Constant or a Marker.
	PerPartitionLimit, Limit Expr
	AllowFiltering           bool
}

// Selector is an item of a select list.
type Selector struct {
	Expr  Expr
	Alias string
}

// Ordering is an item of ORDER BY or of CLUSTERING ORDER BY.
type Ordering struct {
	Column     string
	Descending bool
}

// Operator is the comparison of a [Relation], as CQL spells it.
type Operator string

// The operators.
const (
	Equal          Operator = "="
	NotEqual       Operator = "!="
	Less           Operator = "<"
	LessOrEqual    Operator = "<="
	Greater        Operator = ">"
	GreaterOrEqual Operator = ">="
	In             Operator = "IN"
	Contains       Operator = "CONTAINS"
	ContainsKey    Operator = "CONTAINS KEY"
	Like           Operator = "LIKE"
	IsNotNull      Operator = "IS NOT NULL"
)

// Accepts reports whether the result of a comparison meets op.
func (op Operator) Accepts(order int) bool {
	switch op {
	case Less:
		return order < 0
	case LessOrEqual:
		return order <= 0
	case Greater:
		return order > 0
	case GreaterOrEqual:
		return order >= 0
	case NotEqual:
		return order != 0
	}
	return order == 0
}

// Relation is one comparison of a WHERE or IF clause.
type Relation struct {
	// Left is a Column or an Element of one. In WHERE it may also be a Tuple
	// of Columns or a Call of "token" on Columns; in IF, a Field of a Column.
	Left Expr
	Op   Operator

	// Right is a term. It is nil for IS NOT NULL, and for `IN (a, b)`, whose
	// terms, perhaps none, are in List. For `IN ?` it is the Marker. A Tuple
	// on the left is only ever compared with Tuples and Markers.
	Right Expr
	List  []Expr
}

// Using is a USING clause.
type Using struct {
	// TTL and Jitter are periods: a duration Constant, an integer Constant of
	// seconds, a Marker, or a Hint such as `(duration) ?`.
	TTL, Jitter Expr
	Timestamp   Expr // an integer Constant or a Marker
	Expiry      Expr // a term
	KeepTTL     bool // TTL KEEP, which leaves TTL nil
}

// Insert is INSERT.
type Insert struct {
	statement
	Table Name

	// Columns and Values may differ in length.
	Columns []string
	Values  []Expr

	// JSON, a string Constant or a Marker, replaces them in INSERT JSON.
	JSON         Expr
	DefaultUnset bool

	IfNotExists bool
	Using       Using
}

// Update is UPDATE.
type Update struct {
	statement
	Table       Name
	Using       Using
	Assignments []Assignment
	Where       []Relation
	IfExists    bool
	If          []Relation
}

// AssignOp tells how an [Assignment] combines its value with the old one.
type AssignOp uint8

// The kinds of assignment. All but Assign have a Column as their target.
const (
	Assign   AssignOp = iota // c = v
	Add                      // c = c + v, c += v
	Subtract                 // c = c - v, c -= v
	Prepend                  // c = v + c
)

// Assignment is an item of a SET clause.
type Assignment struct {
	Target Expr // a Column, or an Element or a Field of one
	Op     AssignOp
	Value  Expr
}

// Delete is DELETE.
type Delete struct {
	statement
	Targets  []Expr // each a Column, or an Element or a Field of one
	Table    Name
	Using    Using // has only a Timestamp
	Where    []Relation
	IfExists bool
	If       []Relation
}

// BatchKind is the word between BEGIN and BATCH.
type BatchKind uint8

// The kinds of batch, numbered as in the native protocol.
const (
	LoggedBatch BatchKind = iota
	UnloggedBatch
	CounterBatch
)

// Batch is BEGIN BATCH … APPLY BATCH.
type Batch struct {
	statement
	Kind       BatchKind
	Using      Using
	Statements []Statement // each an Insert, an Update, a Delete, an Expire or a Persist
}

// Use is USE.
type Use struct {
	statement
	Keyspace string
}

// Truncate is TRUNCATE.
type Truncate struct {
	statement
	Table Name
}

// AdvanceClock is ADVANCE CLOCK.
type AdvanceClock struct {
	statement
	By Expr // a period, as in [Using]
}

// CallProcedure is `CALL procedure(name = term, …)`.
type CallProcedure struct {
	statement
	Procedure string
	Args      []Argument // no two have one name
}

// Argument is an argument of a procedure.
type Argument struct {
	Name  string
	Value Expr
}
