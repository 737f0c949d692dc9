package modify

import (
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/where"
)

// Plan is a checked write: one statement, or a batch.
type Plan struct {
	statements []*statement
	using      using // of the batch
	isBatch    bool
	members    []Member // nil unless each statement has inputs of its own

	// verdict is nil unless a statement has conditions.
	verdict *verdict

	// storeStamps ignores the client's default timestamp. A write that follows
	// from a read must come after what it read, whatever clients' clocks say.
	storeStamps bool

	retimes bool // a statement is an EXPIRE or a PERSIST

	// Columns is set if the answer always has the same ones.
	Columns []session.Column
}

// Compile checks a write or a batch.
func Compile(c *expr.Compiler, written cql.Statement) (_ *Plan, err error) {
	p, members := new(Plan), []cql.Statement{written}
	batch, isBatch := written.(*cql.Batch)
	if isBatch {
		p.isBatch, members = true, batch.Statements
	}
	for _, member := range members {
		s, err := compileStatement(c, member)
		if err != nil {
			return nil, err
		}
		p.statements = append(p.statements, s)
	}
	if isBatch {
		if p.using, err = compileUsing(c, batch.Using); err != nil {
			return nil, err
		}
		if err := p.checkBatch(batch.Kind); err != nil {
			return nil, err
		}
	}
	return p.complete(), nil
}

// Member is a statement that was planned alone, and the inputs bound to it.
// Its Plan is nil if it is not a write.
type Member struct {
	Plan   *Plan
	Values []session.Value
}

var errNotInBatch = invalid("Invalid statement in batch: only UPDATE, INSERT and DELETE statements are allowed.")

// Join returns the plan that runs members as one batch.
func Join(kind cql.BatchKind, members []Member) (*Plan, error) {
	p := &Plan{isBatch: true, members: members, statements: make([]*statement, len(members))}
	for i, member := range members {
		if member.Plan == nil || member.Plan.isBatch {
			return nil, errNotInBatch
		}
		p.statements[i] = member.Plan.statements[0]
	}
	if err := p.checkBatch(kind); err != nil {
		return nil, err
	}
	return p.complete(), nil
}

func (p *Plan) complete() *Plan {
	if p.any(isConditional) {
		p.verdict = newVerdict(p)
	}
	p.storeStamps = p.verdict != nil || p.any(isCounter)
	// A batch of one answers too: gocql binds values only in statements that it knows.
	if p.retimes = p.any(isRetiming); p.retimes && len(p.statements) == 1 {
		p.Columns = []session.Column{describeApplied(p.statements[0].table)}
	}
	return p
}

// Where returns the WHERE clause of a plan that is one statement, or nil.
func (p *Plan) Where() *where.Clause {
	if p.isBatch {
		return nil
	}
	return p.statements[0].where
}

func (p *Plan) any(test func(*statement) bool) bool { return slices.ContainsFunc(p.statements, test) }

func isConditional(s *statement) bool { return s.conditional() }
func isCounter(s *statement) bool     { return s.table.IsCounter() }

func (p *Plan) checkBatch(kind cql.BatchKind) error {
	stamped, counters := p.using.timestamp != nil, p.any(isCounter)
	others := p.any(func(s *statement) bool { return !isCounter(s) })
	switch {
	case p.using.mentionsDeadline():
		return invalid("Global TTL on the BATCH statement is not supported.")
	case stamped && p.any(isConditional):
		return invalid("Cannot provide custom timestamp for conditional BATCH")
	case stamped && kind == cql.CounterBatch:
		return invalid("Cannot provide custom timestamp for counter BATCH")
	case stamped && p.any(func(s *statement) bool { return s.using.timestamp != nil }):
		return invalid("Timestamp must be set either on BATCH or individual statements")
	case stamped && counters:
		return invalid("Cannot provide custom timestamp for a BATCH containing counters")
	case kind == cql.CounterBatch && others:
		return invalid("Cannot include non-counter statement in a counter batch")
	case counters && others:
		return invalid("Counter and non-counter mutations cannot exist in the same batch")
	case counters && kind == cql.LoggedBatch:
		return invalid("Cannot include a counter statement in a logged batch")
	case p.any(isConditional) && p.any(func(s *statement) bool { return s.table.ID != p.statements[0].table.ID }):
		return invalid("Batch with conditions cannot span multiple tables")
	}
	return p.checkRetimings()
}
