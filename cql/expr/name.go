package expr

import (
	"fmt"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
)

// Heading returns the name of the result column that a selector gives, as
// Cassandra spells it: names are never quoted, and functions are qualified.
func Heading(e cql.Expr) string {
	switch e := e.(type) {
	case nil:
		return ""
	case *cql.Column:
		return e.Name
	case *cql.Marker:
		return "?"
	case *cql.Call:
		return callHeading(e)
	case *cql.Cast:
		return fmt.Sprintf("cast(%s as %s)", Heading(e.Value), e.Type)
	case *cql.Hint:
		return fmt.Sprintf("(%s)%s", e.Type, Heading(e.Value))
	case *cql.Binary:
		return fmt.Sprintf("%s %c %s", Heading(e.Left), e.Op, Heading(e.Right))
	case *cql.Negation:
		return "-" + Heading(e.Value)
	case *cql.Field:
		return Heading(e.Of) + "." + e.Name
	case *cql.Element:
		return fmt.Sprintf("%s[%s]", Heading(e.Of), Heading(e.Key))
	case *cql.Slice:
		return fmt.Sprintf("%s[%s..%s]", Heading(e.Of), Heading(e.From), Heading(e.To))
	case *cql.List:
		return "[" + headings(e.Elements) + "]"
	case *cql.Set:
		return "{" + headings(e.Elements) + "}"
	case *cql.Tuple:
		if len(e.Elements) == 1 {
			return Heading(e.Elements[0])
		}
		return "(" + headings(e.Elements) + ")"
	}
	return e.String()
}

func callHeading(e *cql.Call) string {
	if countsRows(e) {
		return "count"
	}
	name := e.Name
	if _, ok := cellFunctions[name]; !ok {
		name = "system." + name
	}
	return name + "(" + headings(e.Args) + ")"
}

func headings(list []cql.Expr) string {
	names := make([]string, len(list))
	for i, e := range list {
		names[i] = Heading(e)
	}
	return strings.Join(names, ", ")
}
