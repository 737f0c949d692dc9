package exec

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/ddl"
	"github.com/mayfly-db/mayfly/cql/expr"
	"github.com/mayfly-db/mayfly/cql/query"
	"github.com/mayfly-db/mayfly/cql/rules"
	"github.com/mayfly-db/mayfly/cql/schema"
)

func (p *plan) use(e *execution, s *cql.Use) error {
	if p.catalog.FindKeyspace(s.Keyspace) == nil {
		return cqlerr.Invalid.Errorf("Keyspace '%s' does not exist%s", s.Keyspace, p.catalog.SuggestKeyspace(s.Keyspace))
	}
	e.res.Keyspace = s.Keyspace
	return nil
}

func (p *plan) truncate(ctx context.Context, e *execution, s *cql.Truncate) error {
	table, err := p.catalog.Table(cmp.Or(s.Table.Keyspace, p.keyspace), s.Table.Name)
	if err != nil {
		return err
	}
	if err := p.catalog.FindKeyspace(table.Keyspace).CheckModifiable(); err != nil {
		return err
	}
	return e.registry.Truncate(ctx, table)
}

func (p *plan) changeSchema(ctx context.Context, e *execution, s cql.Statement) error {
	outcome, err := e.registry.Execute(ctx, s, p.keyspace, e.req.Role)
	e.res.SchemaChange, e.res.Warnings = outcome.Change, outcome.Warnings
	return err
}

func (p *plan) compileRuleChange(c *expr.Compiler, s cql.Statement) error {
	change, err := rules.Compile(c, s, p.keyspace)
	p.run = func(ctx context.Context, e *execution) error {
		outcome, err := e.registry.ChangeRule(ctx, func(catalog *schema.Catalog) (ddl.RuleChange, error) {
			// Permissions are on the rule's table, and its name may have moved since.
			if err := access.NewGuard(catalog, s, p.keyspace).Check(e.req.Role); err != nil {
				return ddl.RuleChange{}, err
			}
			return change.Decide(catalog, &e.env)
		})
		e.res.SchemaChange = outcome.Change
		return err
	}
	return err
}

// describe pages by row number. Its paging state starts with the schema's
// version, as the numbers mean nothing under another.
func (p *plan) describe(ctx context.Context, e *execution, s *cql.Describe) error {
	description, err := ddl.Describe(ctx, p.catalog, s, p.keyspace)
	if err != nil {
		return err
	}
	version, start, end := p.catalog.Version(), 0, len(description.Rows)
	if state := e.req.PagingState; len(state) > 0 {
		if len(state) != len(version)+4 {
			return query.ErrPagingState
		}
		if [len(version)]byte(state) != version {
			return cqlerr.Invalid.Errorf("The schema has changed since the previous page of the DESCRIBE statement result.")
		}
		start = min(int(binary.BigEndian.Uint32(state[len(version):])), end)
	}
	if size := e.req.PageSize; size > 0 && size < end-start {
		end = start + size
		e.res.PagingState = binary.BigEndian.AppendUint32(version[:], uint32(end))
	}
	e.res.Columns = description.Columns
	for _, row := range description.Rows[start:end] {
		for _, value := range row {
			e.res.Append(value)
		}
	}
	return nil
}

func (p *plan) compileAdvanceClock(c *expr.Compiler, s *cql.AdvanceClock) error {
	period, err := c.Period(s.By, "[duration]")
	p.run = func(ctx context.Context, e *execution) error {
		by, err := period.Eval(&e.env)
		if err != nil {
			return err
		}
		return e.store.AdvanceClock(ctx, by)
	}
	return err
}

func (p *plan) compileCall(c *expr.Compiler, s *cql.CallProcedure) error {
	procedure, err := admin.Lookup(s.Procedure)
	if err != nil {
		return err
	}
	terms := make([]expr.Expr, len(procedure.Parameters))
	for _, arg := range s.Args {
		i, err := procedure.Parameter(arg.Name)
		if err != nil {
			return err
		}
		if terms[i], err = c.Term(arg.Value, expr.Receiver{Name: arg.Name, Type: procedure.Parameters[i].Type}); err != nil {
			return err
		}
	}
	p.columns = procedure.Columns
	p.run = func(ctx context.Context, e *execution) (err error) {
		args := make([][]byte, len(terms))
		for i, term := range terms {
			if term == nil || e.env.IsUnset(term) {
				continue
			}
			if args[i], err = term.Eval(&e.env); err != nil {
				return err
			}
		}
		return procedure.Call(ctx, admin.Env{Store: e.store, Catalog: p.catalog, Registry: e.registry}, args, e.res)
	}
	return nil
}
