package cql

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/types"
)

func (e *Null) String() string     { return printed(e, math.MaxInt) }
func (e *Column) String() string   { return printed(e, math.MaxInt) }
func (e *Marker) String() string   { return printed(e, math.MaxInt) }
func (e *Call) String() string     { return printed(e, math.MaxInt) }
func (e *Cast) String() string     { return printed(e, math.MaxInt) }
func (e *Hint) String() string     { return printed(e, math.MaxInt) }
func (e *List) String() string     { return printed(e, math.MaxInt) }
func (e *Set) String() string      { return printed(e, math.MaxInt) }
func (e *Map) String() string      { return printed(e, math.MaxInt) }
func (e *Tuple) String() string    { return printed(e, math.MaxInt) }
func (e *Binary) String() string   { return printed(e, math.MaxInt) }
func (e *Negation) String() string { return printed(e, math.MaxInt) }
func (e *Field) String() string    { return printed(e, math.MaxInt) }
func (e *Element) String() string  { return printed(e, math.MaxInt) }
func (e *Slice) String() string    { return printed(e, math.MaxInt) }

// Brief returns about the first thousand bytes of e as CQL, at a cost that does
// not depend on the rest.
func Brief(e Expr) string { return printed(e, 1000) }

func printed(e Expr, limit int) string {
	p := printer{limit: limit}
	p.expr("", e, "")
	return string(p.text)
}

// printer writes expressions as CQL, until its text reaches limit.
type printer struct {
	text  []byte
	limit int
}

func (p *printer) full() bool { return len(p.text) >= p.limit }

// fit returns as much of text as there is room for.
func (p *printer) fit(text string) string {
	if room := max(p.limit-len(p.text), 0); len(text) > room {
		return strings.ToValidUTF8(text[:room], "")
	}
	return text
}

func (p *printer) write(text string) { p.text = append(p.text, p.fit(text)...) }

// expr writes e, which may be nil, between two texts.
func (p *printer) expr(before string, e Expr, after string) {
	if p.write(before); p.full() {
		return
	}
	switch e := e.(type) {
	case *Null:
		p.write("NULL")
	case *Constant:
		p.write(types.Literal{Kind: e.Kind, Text: p.fit(e.Text)}.String())
	case *Column:
		p.write(types.QuoteName(e.Name))
	case *Marker:
		p.marker(e)
	case *Call:
		p.call(e)
	case *Cast:
		p.expr("CAST(", e.Value, " AS "+e.Type.String()+")")
	case *Hint:
		p.expr("("+e.Type.String()+")", e.Value, "")
	case *List:
		p.list("[", e.Elements, "]")
	case *Set:
		p.list("{", e.Elements, "}")
	case *Tuple:
		p.list("(", e.Elements, ")")
	case *Map:
		p.entries(e)
	case *Binary:
		p.expr("", e.Left, " "+string(e.Op)+" ")
		p.expr("", e.Right, "")
	case *Negation:
		p.negation(e)
	case *Field:
		p.expr("", e.Of, "."+types.QuoteName(e.Name))
	case *Element:
		p.expr("", e.Of, "[")
		p.expr("", e.Key, "]")
	case *Slice:
		p.expr("", e.Of, "[")
		p.expr("", e.From, "..")
		p.expr("", e.To, "]")
	}
	p.write(after)
}

func (p *printer) marker(m *Marker) {
	if m.Name == "" {
		p.write("?")
	} else {
		p.write(":" + types.QuoteName(m.Name))
	}
}

func (p *printer) call(c *Call) {
	name := Name{c.Keyspace, c.Name}.String()
	if c.Keyspace == "" && c.Name == "token" {
		name = c.Name // reserved, yet needs no quotes here
	}
	if c.Star {
		p.write(name + "(*)")
	} else {
		p.list(name+"(", c.Args, ")")
	}
}

func (p *printer) negation(n *Negation) {
	value := len(p.text) + 1
	if p.expr("-", n.Value, ""); len(p.text) > value && p.text[value] == '-' {
		p.text = slices.Insert(p.text, value, ' ') // two dashes would start a comment
	}
}

func (p *printer) list(open string, items []Expr, closing string) {
	p.write(open)
	for i := 0; i < len(items) && !p.full(); i++ {
		p.expr(separator(i), items[i], "")
	}
	p.write(closing)
}

func (p *printer) entries(m *Map) {
	p.write("{")
	for i := 0; i < len(m.Keys) && !p.full(); i++ {
		p.expr(separator(i), m.Keys[i], ": ")
		p.expr("", m.Values[i], "")
	}
	p.write("}")
}

// separator returns what comes before item i of a list.
func separator(i int) string {
	if i == 0 {
		return ""
	}
	return ", "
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
