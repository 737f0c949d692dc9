package cql

import (
	"strings"

	"github.com/antlr4-go/antlr/v4"

	g "github.com/mayfly-db/mayfly/grammar"
)

func (b *builder) selectRows(c *g.SelectRowsContext) Statement {
	s := &Select{JSON: c.JSON() != nil, Distinct: c.DISTINCT() != nil, AllowFiltering: c.ALLOW() != nil}
	s.Selectors = each(c.AllSelector(), func(c g.ISelectorContext) Selector {
		return Selector{b.selector(c.Expr()), b.name(c.Name())}
	})
	s.Table = b.qualifiedName(c.QualifiedName())
	s.Where = b.where(c.Where())
	if group := c.Exprs(); group != nil {
		s.GroupBy = each(group.AllExpr(), b.selector)
	}
	s.OrderBy = each(c.AllOrdering(), func(c g.IOrderingContext) Ordering {
		if c.ANN() != nil {
			refuseFeature(g.CqlLexerANN)
		}
		return Ordering{b.name(c.Name()), c.DESC() != nil}
	})
	s.PerPartitionLimit, s.Limit = b.count(c.GetPerPartition()), b.count(c.GetLimit())
	return s
}

func (b *builder) selector(c g.IExprContext) Expr {
	b.inSelector = true
	defer func() { b.inSelector = false }()
	return b.expr(c)
}

func (b *builder) count(c g.ICountContext) Expr {
	if c == nil {
		return nil
	}
	return b.constantOrMarker(c.GetStart(), c.Marker())
}

func (b *builder) where(c g.IWhereContext) []Relation {
	if c == nil {
		return nil
	}
	return each(c.AllRelation(), b.relation)
}

func (b *builder) relation(c g.IRelationContext) Relation {
	if inner := c.Relation(); inner != nil {
		return b.relation(inner)
	}
	if c.EXPR() != nil {
		refuseFeature(g.CqlLexerEXPR)
	}
	r := b.predicate(b.subject(c), c.Predicate())
	fits := true
	switch r.Left.(type) {
	case *Field:
		b.fail(c, "a WHERE clause cannot restrict a field of a column")
	case *Element, *Call:
		fits = r.Op.compares()
	case *Tuple:
		fits = r.Op.compares() || r.Op == In
		b.checkTuples(c.Predicate(), r)
	}
	if !fits {
		b.fail(c.Predicate(), "unexpected %s, which applies only to a single, whole column", r.Op)
	}
	return r
}

// compares reports whether op is one of =, !=, <, <=, > and >=.
func (op Operator) compares() bool { return !is(string(op), 0, letter) }

func (b *builder) subject(c g.IRelationContext) Expr {
	if target := c.Target(); target != nil {
		return b.target(target)
	}
	columns := each(c.Names().AllName(), func(c g.INameContext) Expr { return &Column{b.name(c)} })
	if c.TOKEN() != nil {
		return &Call{Name: "token", Args: columns}
	}
	return &Tuple{columns}
}

func (b *builder) checkTuples(c g.IPredicateContext, r Relation) {
	for _, value := range append([]Expr{r.Right}, r.List...) {
		switch value.(type) {
		case nil, *Tuple, *Marker:
		default:
			b.fail(c, "expected a tuple or a bind marker to compare with several columns")
		}
	}
}

func (b *builder) target(c g.ITargetContext) Expr {
	column := &Column{b.name(c.Name(0))}
	if field := c.GetField(); field != nil {
		return &Field{column, b.name(field)}
	}
	if key := c.Expr(); key != nil {
		return &Element{column, b.expr(key)}
	}
	return column
}

func (b *builder) predicate(left Expr, c g.IPredicateContext) Relation {
	r := Relation{Left: left, Op: Operator(strings.ToUpper(c.GetOp().GetText())), Right: b.expr(c.Expr())}
	switch {
	case c.IS() != nil:
		r.Op = IsNotNull
	case c.KEY() != nil:
		r.Op = ContainsKey
	case c.Marker() != nil:
		r.Right = b.marker(c.Marker())
	default:
		r.List = b.exprs(c.Exprs())
	}
	return r
}

func (b *builder) conditions(c g.IConditionsContext) (ifExists bool, conditions []Relation) {
	if c == nil {
		return false, nil
	}
	return c.IfExists() != nil, each(c.AllCondition(), b.condition)
}

func (b *builder) condition(c g.IConditionContext) Relation {
	r := b.predicate(b.target(c.Target()), c.Predicate())
	_, whole := r.Left.(*Column)
	if !r.Op.compares() && r.Op != In && (!whole || r.Op != Contains && r.Op != ContainsKey) {
		b.fail(c.Predicate(), "unexpected %s, expected a comparison or IN", r.Op)
	}
	return r
}

func (b *builder) using(c g.IUsingContext) (using Using) {
	if c == nil {
		return using
	}
	for _, option := range c.AllUsingOption() {
		// As in Cassandra, the last of each kind wins.
		switch kindOf(option.GetStart()) {
		case g.CqlLexerTIMESTAMP:
			using.Timestamp = b.count(option.Count())
		case g.CqlLexerTTL:
			using.TTL, using.KeepTTL = b.period(option.Period()), option.KEEP() != nil
		case g.CqlLexerEXPIRY:
			using.Expiry = b.expr(option.Expr())
		case g.CqlLexerJITTER:
			using.Jitter = b.period(option.Period())
		}
	}
	return using
}

func (b *builder) insertRow(c *g.InsertRowContext) Statement {
	s := &Insert{Table: b.qualifiedName(c.QualifiedName()), DefaultUnset: c.UNSET() != nil, IfNotExists: c.IfNotExists() != nil}
	if columns := c.Names(); columns != nil {
		s.Columns, s.Values = b.names(columns.AllName()), b.exprs(c.Exprs())
	} else {
		s.JSON = b.constantOrMarker(symbol(c.STRING()), c.Marker())
	}
	s.Using = b.using(c.Using())
	return s
}

func (b *builder) updateRows(c *g.UpdateRowsContext) Statement {
	s := &Update{Table: b.qualifiedName(c.QualifiedName()), Using: b.using(c.Using())}
	s.Assignments = each(c.AllAssignment(), b.assignment)
	s.Where = b.where(c.Where())
	s.IfExists, s.If = b.conditions(c.Conditions())
	return s
}

var assignOps = map[int]AssignOp{
	g.CqlLexerPLUS: Add, g.CqlLexerPLUS_EQ: Add, g.CqlLexerMINUS: Subtract, g.CqlLexerMINUS_EQ: Subtract,
}

func (b *builder) assignment(c g.IAssignmentContext) Assignment {
	a := Assignment{Target: b.target(c.Target()), Op: assignOps[kindOf(c.GetOp())]}
	column, whole := a.Target.(*Column)
	switch {
	case !whole && (a.Op != Assign || c.Expr() == nil):
		b.fail(c, "expected = and a value after an element or a field")
	case c.Expr() == nil:
		b.checkSameColumn(c.Name(), column)
		if c.INTEGER().GetText()[0] != '-' {
			b.fail(c, "expected + or - between the column and the number")
		}
		defer b.enterOverloaded()() // the sign is syntax here
		a.Op, a.Value = Add, b.constant(c.INTEGER().GetSymbol())
	case whole && a.Op == Assign && len(c.Expr().GetOps()) > 0:
		a.Op, a.Value = b.change(column, c.Expr().AllOperand(), c.Expr().GetOps())
	default:
		a.Value = b.expr(c.Expr())
	}
	return a
}

// change builds the right side of `column = …`, which may start or end with the
// column itself.
func (b *builder) change(column *Column, operands []g.IOperandContext, ops []antlr.Token) (AssignOp, Expr) {
	last := len(ops)
	if name, op := bareName(operands[0]), assignOps[kindOf(ops[0])]; name != nil && op != Assign {
		b.checkSameColumn(name, column)
		return op, b.arithmetic(operands[1:], ops[1:])
	}
	if name := bareName(operands[last]); name != nil && kindOf(ops[last-1]) == g.CqlLexerPLUS {
		b.checkSameColumn(name, column)
		return Prepend, b.arithmetic(operands[:last], ops[:last-1])
	}
	return Assign, b.arithmetic(operands, ops)
}

func (b *builder) checkSameColumn(c g.INameContext, column *Column) {
	if b.name(c) != column.Name {
		b.fail(c, "Only expressions of the form X = X + <value>, X = X - <value> or X = <value> + X are supported: expected %s", column)
	}
}

func (b *builder) deleteRows(c *g.DeleteRowsContext) Statement {
	s := &Delete{Targets: each(c.AllTarget(), b.target), Table: b.qualifiedName(c.QualifiedName())}
	s.Using.Timestamp = b.count(c.Count())
	s.Where = b.where(c.Where())
	s.IfExists, s.If = b.conditions(c.Conditions())
	return s
}

func (b *builder) batch(c *g.BatchContext) Statement {
	s := &Batch{Using: b.using(c.Using())}
	switch {
	case c.UNLOGGED() != nil:
		s.Kind = UnloggedBatch
	case c.COUNTER() != nil:
		s.Kind = CounterBatch
	}
	for _, child := range c.GetChildren() {
		switch child.(type) {
		case *g.InsertRowContext, *g.UpdateRowsContext, *g.DeleteRowsContext, *g.ExpireContext, *g.PersistContext:
			s.Statements = append(s.Statements, b.statement(child))
		}
	}
	return s
}
