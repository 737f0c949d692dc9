package cql

import (
	"github.com/antlr4-go/antlr/v4"

	"github.com/mayfly-db/mayfly/cql/types"
	g "github.com/mayfly-db/mayfly/grammar"
)

func (b *builder) exprs(c g.IExprsContext) []Expr {
	if c == nil {
		return nil
	}
	return each(c.AllExpr(), b.expr)
}

// expr builds a term, or a selector if b.inSelector.
func (b *builder) expr(c g.IExprContext) Expr {
	if c == nil {
		return nil
	}
	if len(c.GetOps()) == 0 {
		return b.operand(c.Operand(0))
	}
	return b.arithmetic(c.AllOperand(), c.GetOps())
}

// arithmetic joins operands by the operators between them.
func (b *builder) arithmetic(operands []g.IOperandContext, ops []antlr.Token) Expr {
	if len(ops) == 0 {
		return b.operand(operands[0])
	}
	// The root is the last + or -, or failing that the last operator.
	root := len(ops) - 1
	for i, op := range ops {
		if kindOf(op) == g.CqlLexerPLUS || kindOf(op) == g.CqlLexerMINUS {
			root = i
		}
	}
	defer b.enterOverloaded()()
	left := b.arithmetic(operands[:root+1], ops[:root])
	return &Binary{Op: ops[root].GetText()[0], Left: left, Right: b.arithmetic(operands[root+1:], ops[root+1:])}
}

func (b *builder) enterOverloaded() (leave func()) {
	b.overloaded++
	return func() { b.overloaded-- }
}

func (b *builder) operand(c g.IOperandContext) Expr {
	if c.GetChildCount() == 1 {
		return b.atom(c.Atom())
	}
	defer b.enterOverloaded()()
	value := b.atom(c.Atom())
	for _, accessor := range c.AllAccessor() {
		value = b.accessor(value, accessor)
	}
	if c.MINUS() == nil {
		return value
	}
	return negated(value)
}

func negated(value Expr) Expr {
	if constant, ok := value.(*Constant); ok && constant.Kind == types.FloatLiteral && is(constant.Text, 0, letter) {
		constant.Text = "-" + constant.Text // NaN or Infinity
		return constant
	}
	return &Negation{value}
}

func (b *builder) accessor(of Expr, c g.IAccessorContext) Expr {
	if !b.inSelector {
		b.fail(c, "unexpected '%s': only a select list can take part of a value", c.GetStart().GetText())
	}
	if name := c.Name(); name != nil {
		return &Field{of, b.name(name)}
	}
	b.inSelector = false
	from, to := b.expr(c.GetFrom()), b.expr(c.GetTo())
	b.inSelector = true
	if c.RANGE() == nil {
		return &Element{of, from}
	}
	return &Slice{of, from, to}
}

func (b *builder) atom(atom g.IAtomContext) Expr {
	switch c := atom.GetChild(0).(type) {
	case *g.ConstantContext:
		return b.constant(c.GetStart())
	case *g.MarkerContext:
		return b.marker(c)
	case *g.NameContext:
		if !b.inSelector {
			b.fail(c, "unexpected %s, expected a value (a string goes in single quotes)",
				describeToken(*c.GetStart().(*token), HasPassword(b.text)))
		}
		return &Column{b.name(c)}
	case *g.CallContext:
		return b.call(c)
	case *g.CastContext:
		defer b.enterOverloaded()()
		return &Cast{b.expr(c.Expr()), b.dataType(c.DataType())}
	case *g.HintContext:
		return b.hint(c)
	case *g.TupleContext:
		return &Tuple{b.exprs(c.Exprs())}
	case *g.SequenceContext:
		return &List{b.exprs(c.Exprs())}
	case *g.BracesContext:
		return b.braces(c)
	}
	return &Null{}
}

func (b *builder) hint(c g.IHintContext) Expr {
	if c.Atom() == nil {
		return &Hint{b.dataType(c.DataType()), negated(b.constant(c.GetNonFinite()))}
	}
	return &Hint{b.dataType(c.DataType()), b.atom(c.Atom())}
}

func (b *builder) constant(source antlr.Token) *Constant {
	t := source.(*token)
	literal, _ := literalOf(t.kind, t.text)
	switch t.kind {
	case g.CqlLexerNAN:
		literal = types.Literal{Kind: types.FloatLiteral, Text: "NaN"}
	case g.CqlLexerINFINITY:
		literal = types.Literal{Kind: types.FloatLiteral, Text: "Infinity"}
	}
	if t.slot != NoSlot && b.overloaded == 0 {
		b.replaceable++
	}
	return &Constant{literal, t.slot}
}

func (b *builder) marker(c g.IMarkerContext) *Marker {
	marker := &Marker{Index: len(b.markers), Name: b.name(c.Name())}
	b.markers = append(b.markers, marker)
	return marker
}

func (b *builder) constantOrMarker(constant antlr.Token, marker g.IMarkerContext) Expr {
	if marker != nil {
		return b.marker(marker)
	}
	return b.constant(constant)
}

func (b *builder) call(c *g.CallContext) Expr {
	defer b.enterOverloaded()()
	call := &Call{Keyspace: b.name(c.Name()), Name: b.name(c.FunctionName()), Args: b.exprs(c.Exprs()), Star: c.STAR() != nil}
	if call.Star && (!b.inSelector || call.Name != "count" || call.Keyspace != "") {
		b.fail(c, "unexpected '*', which only count(*) in a select list takes")
	}
	readsCell := call.Name == "ttl" || call.Name == "writetime" || call.Name == "maxwritetime"
	if readsCell && b.inSelector && call.Keyspace == "" && len(call.Args) > 1 {
		b.fail(c.Exprs().Expr(1), "unexpected second argument, %s() takes one column", call.Name)
	}
	return call
}

func (b *builder) braces(c *g.BracesContext) Expr {
	items := c.AllExpr()
	if c.GetIsMap() == nil {
		return &Set{each(items, b.expr)}
	}
	hasFields := !b.inSelector && bareName(items[0]) != nil
	m := &Map{}
	for i := 0; i < len(items); i += 2 {
		switch name := bareName(items[i]); {
		case !hasFields:
			m.Keys = append(m.Keys, b.expr(items[i]))
		case name == nil:
			b.fail(items[i], "expected the name of a field")
		default:
			m.Keys = append(m.Keys, &Column{b.name(name)})
		}
		m.Values = append(m.Values, b.expr(items[i+1]))
	}
	return m
}

// bareName returns the name that is all of an expression or operand, or nil.
func bareName(c antlr.Tree) g.INameContext {
	for c.GetChildCount() == 1 {
		if name, ok := c.(*g.NameContext); ok {
			return name
		}
		c = c.GetChild(0)
	}
	return nil
}

// typeForms gives the form of each type that takes arguments, by its keyword.
var typeForms = map[int]TypeForm{
	g.CqlLexerFROZEN: FrozenType, g.CqlLexerLIST: ListType, g.CqlLexerSET: SetType,
	g.CqlLexerMAP: MapType, g.CqlLexerTUPLE: TupleType, g.CqlLexerVECTOR: VectorType,
}

func (b *builder) dataType(c g.IDataTypeContext) *TypeName {
	if class := c.STRING(); class != nil {
		return &TypeName{Form: ClassType, Name: unquote(class.GetText())}
	}
	if c.GetForm() == nil {
		name := b.qualifiedName(c.QualifiedName())
		t := &TypeName{Keyspace: name.Keyspace, Name: name.Name}
		if name.Keyspace != "" || kindOf(c.GetStart()) == g.CqlLexerQUOTED_NAME {
			t.Form = UserType
		}
		return t
	}
	t := &TypeName{Form: typeForms[kindOf(c.GetForm())], Name: b.name(c), Args: each(c.AllDataType(), b.dataType)}
	if t.Form == VectorType {
		t.Dimension = int(b.integer(c, c.INTEGER(), 32))
	}
	return t
}
