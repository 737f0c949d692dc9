package cql

import (
	"fmt"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

func (*Null) String() string      { return "NULL" }
func (c *Column) String() string  { return types.QuoteName(c.Name) }
func (c *Cast) String() string    { return fmt.Sprintf("CAST(%s AS %s)", c.Value, c.Type) }
func (h *Hint) String() string    { return fmt.Sprintf("(%s)%s", h.Type, h.Value) }
func (l *List) String() string    { return "[" + join(l.Elements) + "]" }
func (s *Set) String() string     { return "{" + join(s.Elements) + "}" }
func (t *Tuple) String() string   { return "(" + join(t.Elements) + ")" }
func (b *Binary) String() string  { return fmt.Sprintf("%s %c %s", b.Left, b.Op, b.Right) }
func (f *Field) String() string   { return f.Of.String() + "." + types.QuoteName(f.Name) }
func (e *Element) String() string { return fmt.Sprintf("%s[%s]", e.Of, e.Key) }
func (s *Slice) String() string {
	return fmt.Sprintf("%s[%s..%s]", s.Of, orEmpty(s.From), orEmpty(s.To))
}

func (n *Negation) String() string {
	value := n.Value.String()
	if strings.HasPrefix(value, "-") {
		return "- " + value // two dashes would start a comment
	}
	return "-" + value
}

func (m *Marker) String() string {
	if m.Name == "" {
		return "?"
	}
	return ":" + types.QuoteName(m.Name)
}

func (c *Call) String() string {
	name := Name{c.Keyspace, c.Name}.String()
	if c.Keyspace == "" && c.Name == "token" {
		name = c.Name // reserved, yet needs no quotes here
	}
	if c.Star {
		return name + "(*)"
	}
	return name + "(" + join(c.Args) + ")"
}

func (m *Map) String() string {
	entries := make([]string, len(m.Keys))
	for i, key := range m.Keys {
		entries[i] = key.String() + ": " + m.Values[i].String()
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// String returns the name as CQL.
func (n Name) String() string {
	if n.Keyspace == "" {
		return types.QuoteName(n.Name)
	}
	return types.QuoteName(n.Keyspace) + "." + types.QuoteName(n.Name)
}

// String returns the type as CQL.
func (t *TypeName) String() string {
	switch t.Form {
	case PlainType, UserType:
		return Name{t.Keyspace, t.Name}.String()
	case ClassType:
		return types.QuoteString(t.Name)
	case VectorType:
		return fmt.Sprintf("vector<%s, %d>", t.Args[0], t.Dimension)
	}
	return t.Name + "<" + join(t.Args) + ">"
}

// String returns the relation as CQL.
func (r Relation) String() string {
	switch {
	case r.Right != nil:
		return fmt.Sprintf("%s %s %s", r.Left, r.Op, r.Right)
	case r.Op == In:
		return fmt.Sprintf("%s IN (%s)", r.Left, join(r.List))
	}
	return fmt.Sprintf("%s %s", r.Left, r.Op)
}

func join[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

func orEmpty(e Expr) string {
	if e == nil {
		return ""
	}
	return e.String()
}
