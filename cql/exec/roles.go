package exec

import (
	"context"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/access"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

var errPreparedPassword = cqlerr.Invalid.Errorf(
	"A statement that sets a password cannot be prepared, as it would be kept: run it unprepared")

// Authenticate checks a role's password. After that, the caller may name the
// role in its requests.
func (x *Executor) Authenticate(ctx context.Context, name, password string) error {
	return x.roles.Authenticate(ctx, name, password)
}

// HasLogin reports whether any role can log in.
func (x *Executor) HasLogin() bool { return x.roles.HasLogin() }

func (p *plan) compileAccess(s cql.Statement) {
	p.columns = access.Columns(s)
	p.run = func(ctx context.Context, e *execution) error {
		return e.roles.Execute(ctx, s, p.keyspace, e.req.Role, e.res)
	}
}
