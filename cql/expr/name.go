package expr

import (
	"fmt"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/types"
)

// Heading returns the name of the result column that a compiled selector gives, as
// Cassandra spells it: names are never quoted, strings are not escaped, and functions are qualified.
func (c *Compiler) Heading(e cql.Expr) string {
	switch e := e.(type) {
	case nil:
		return ""
	case *cql.Column:
		return e.Name
	case *cql.Constant:
		if e.Kind == types.StringLiteral {
			return "'" + e.Text + "'"
		}
	case *cql.Marker:
		return "?"
	case *cql.Call:
		return c.callHeading(e)
	case *cql.Cast:
		if c.idleCasts[e] {
			return c.Heading(e.Value)
		}
		return fmt.Sprintf("cast(%s as %s)", c.Heading(e.Value), e.Type)
	case *cql.Hint:
		return fmt.Sprintf("(%s)%s", e.Type, c.Heading(e.Value))
	case *cql.Binary:
		return fmt.Sprintf("%s %c %s", c.Heading(e.Left), e.Op, c.Heading(e.Right))
	case *cql.Negation:
		return "-" + c.Heading(e.Value)
	case *cql.Field:
		return c.Heading(e.Of) + "." + e.Name
	case *cql.Element:
		return fmt.Sprintf("%s[%s]", c.Heading(e.Of), c.Heading(e.Key))
	case *cql.Slice:
		return fmt.Sprintf("%s[%s..%s]", c.Heading(e.Of), c.Heading(e.From), c.Heading(e.To))
	case *cql.List:
		return "[" + c.headings(e.Elements) + "]"
	case *cql.Set:
		return "{" + c.headings(e.Elements) + "}"
	case *cql.Map:
		if _, isUserType := e.FieldNames(); !isUserType {
			return "{" + c.entryHeadings(e) + "}"
		}
	case *cql.Tuple:
		return "(" + c.headings(e.Elements) + ")"
	}
	return e.String()
}

// heading puts off the cost of [Compiler.Heading] until an error needs it.
type heading struct {
	compiler *Compiler
	of       cql.Expr
}

func (h heading) String() string { return h.compiler.Heading(h.of) }

func (c *Compiler) callHeading(e *cql.Call) string {
	if countsRows(e) {
		return "count"
	}
	name := e.Name
	if _, ok := cellFunctions[name]; !ok {
		name = "system." + name
	}
	return name + "(" + c.headings(e.Args) + ")"
}

func (c *Compiler) entryHeadings(e *cql.Map) string {
	entries := make([]string, len(e.Keys))
	for i, key := range e.Keys {
		entries[i] = c.Heading(key) + ": " + c.Heading(e.Values[i])
	}
	return strings.Join(entries, ", ")
}

func (c *Compiler) headings(list []cql.Expr) string {
	names := make([]string, len(list))
	for i, e := range list {
		names[i] = c.Heading(e)
	}
	return strings.Join(names, ", ")
}
