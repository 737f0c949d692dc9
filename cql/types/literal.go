package types

// LiteralKind is the lexical class of a CQL constant.
type LiteralKind uint8

// The kinds of constant. NaN and Infinity are floats.
const (
	StringLiteral LiteralKind = iota + 1
	IntegerLiteral
	FloatLiteral
	BooleanLiteral
	UUIDLiteral
	HexLiteral
	DurationLiteral
)

// String returns the name that Cassandra's messages give the kind.
func (k LiteralKind) String() string {
	return [...]string{"", "STRING", "INTEGER", "FLOAT", "BOOLEAN", "UUID", "HEX", "DURATION"}[k]
}

// Literal is a CQL constant that has no type yet.
type Literal struct {
	Kind LiteralKind

	// Text is the constant as written, with its sign or its 0x, except that a
	// string has lost its quotes and escapes.
	Text string
}

// String returns the constant in CQL's syntax.
func (l Literal) String() string {
	if l.Kind == StringLiteral {
		return QuoteString(l.Text)
	}
	return l.Text
}
