package cql

import (
	"strings"

	"github.com/antlr4-go/antlr/v4"

	g "github.com/mayfly-db/mayfly/grammar"
)

var expireIfs = map[int]ExpireIf{
	g.CqlLexerNO: IfNoTTL, g.CqlLexerHAS: IfHasTTL, g.CqlLexerLATER: IfLater, g.CqlLexerSOONER: IfSooner,
}

// expiryStatement returns nil if c is some other kind of statement.
func (b *builder) expiryStatement(c antlr.Tree) Statement {
	switch c := c.(type) {
	case *g.ExpireContext:
		return &Expire{
			Targets: each(c.AllTarget(), b.target), Table: b.qualifiedName(c.QualifiedName()),
			Using: b.using(c.Using()), Where: b.where(c.Where()), If: expireIfs[kindOf(c.GetWhen())],
		}
	case *g.PersistContext:
		return &Persist{Targets: each(c.AllTarget(), b.target), Table: b.qualifiedName(c.QualifiedName()), Where: b.where(c.Where())}
	case *g.CreateExpiryContext:
		return &CreateExpiry{
			IfNotExists: c.IfNotExists() != nil, Rule: b.name(c.Name(0)), Table: b.qualifiedName(c.QualifiedName()),
			Column: b.name(c.Name(1)), After: b.period(c.Period()), Where: b.where(c.Where()),
		}
	case *g.ChangeExpiryContext:
		return &ChangeExpiry{
			Change: ExpiryChange(strings.ToUpper(c.GetStart().GetText())), IfExists: c.IfExists() != nil,
			Rule: b.qualifiedName(c.QualifiedName()), After: b.period(c.Period()),
		}
	}
	return nil
}

func (b *builder) period(c g.IPeriodContext) Expr {
	if c == nil {
		return nil
	}
	if hint := c.Hint(); hint != nil {
		return b.hint(hint)
	}
	return b.constantOrMarker(c.GetStart(), c.Marker())
}
