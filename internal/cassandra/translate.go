package cassandra

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

var invalid = cqlerr.Invalid.Errorf

// mayExtend spares most statements a parse.
var mayExtend = regexp.MustCompile(`(?i)expir|ttl|jitter|persist|advance|call|purge_within|system_mayfly`)

// translation is a statement of Mayfly's that runs as standard ones. Its markers
// are renamed, each to a name of its own, and those statements bind by that name.
type translation struct {
	session  *Session
	keyspace string

	// markers, names and parameters each have an entry for every marker. Names
	// are those that the user wrote.
	markers    []*cql.Marker
	names      []string
	parameters []session.Column

	columns []session.Column
	run     func(context.Context, *session.Request, arguments, *session.Result) error
}

// arguments are values by the names of their markers.
type arguments map[string]session.Value

// translate prepares a statement that has an extension, and returns nil for any other.
func (s *Session) translate(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	if !mayExtend.MatchString(req.CQL) {
		return nil, nil
	}
	parsed, _ := cql.Parse(req.CQL)
	if parsed == nil { // it may still be Cassandra's CQL, such as a view's
		return nil, nil
	}
	if name := unsupported(parsed.Statement); name != "" {
		return nil, refuse(name)
	}
	t := &translation{session: s, keyspace: req.Keyspace, markers: parsed.Markers, parameters: make([]session.Column, len(parsed.Markers))}
	for i, marker := range t.markers {
		t.names = append(t.names, marker.Name)
		marker.Name = fmt.Sprintf("argument %d", i+1)
	}
	var err error
	switch statement := parsed.Statement.(type) {
	case *cql.Expire:
		err = t.compileExpire(ctx, statement, false)
	case *cql.Persist:
		err = t.compileExpire(ctx, &cql.Expire{Targets: statement.Targets, Table: statement.Table, Where: statement.Where, If: cql.IfHasTTL}, true)
	default:
		err = t.compileWrite(ctx, statement)
	}
	if err != nil || t.run == nil {
		return nil, err
	}
	for i, name := range t.names {
		t.parameters[i].Name = cmp.Or(name, t.markers[i].Name)
	}
	return &session.Prepared{CQL: req.CQL, Keyspace: req.Keyspace, Parameters: t.parameters, Columns: t.columns, Handle: t}, nil
}

func (t *translation) execute(ctx context.Context, req *session.Request, res *session.Result) error {
	args := arguments{}
	for i, marker := range t.markers {
		if req.Names != nil {
			i = slices.Index(req.Names, t.names[i])
		}
		if i < 0 || req.Names == nil && len(req.Values) != len(t.markers) {
			return invalid("Invalid amount of bind variables: the statement has %d markers", len(t.markers))
		}
		if err := t.parameters[marker.Index].Type.Validate(req.Values[i].Bytes); err != nil {
			return err
		}
		args[marker.Name] = req.Values[i]
	}
	return t.run(ctx, req, args, res)
}

// prepare prepares a standard statement, and learns its markers' types.
func (t *translation) prepare(ctx context.Context, text string) (*session.Prepared, error) {
	p, err := t.session.prepare(ctx, &session.Request{CQL: text})
	if err != nil {
		return nil, err
	}
	for _, parameter := range p.Parameters {
		i := slices.IndexFunc(t.markers, func(m *cql.Marker) bool { return m.Name == parameter.Name })
		switch {
		case i < 0:
		case t.parameters[i].Type == nil:
			t.parameters[i] = parameter
		case !t.parameters[i].Type.Equal(parameter.Type):
			return nil, cqlerr.Unprepared.Errorf("The type of %s has changed: prepare the statement again", parameter.Name)
		}
	}
	return p, nil
}

// request returns a request that runs p with its share of args.
func (args arguments) request(p *session.Prepared) session.Request {
	req := session.Request{Prepared: p}
	for _, parameter := range p.Parameters {
		req.Values = append(req.Values, args[parameter.Name])
	}
	return req
}

// compileWrite gives a TTL marker to each write in statement that has a deadline
// in Mayfly's terms. It leaves t.run nil if none has.
func (t *translation) compileWrite(ctx context.Context, statement cql.Statement) error {
	deadlines := map[string]*deadline{}
	for i, using := range t.qualify(statement) {
		if isStandard(using) {
			continue
		}
		d, err := t.compileDeadline(ctx, using)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("ttl %d", i+1)
		deadlines[name], *using = d, cql.Using{Timestamp: using.Timestamp, TTL: &cql.Marker{Name: name}}
	}
	if len(deadlines) == 0 {
		return nil
	}
	p, err := t.prepare(ctx, writeCQL(statement))
	t.run = func(ctx context.Context, req *session.Request, args arguments, res *session.Result) (err error) {
		for name, d := range deadlines {
			if args[name], err = d.ttlValue(ctx, args); err != nil {
				return err
			}
		}
		standard := args.request(p)
		standard.Timestamp, standard.HasTimestamp, standard.Trace = req.Timestamp, req.HasTimestamp, req.Trace
		return t.session.Execute(ctx, &standard, res)
	}
	return err
}

// qualify names the keyspace of each table in a write, as Cassandra warns of a
// prepared statement that does not. It returns the clauses that can give a deadline.
func (t *translation) qualify(statement cql.Statement) (clauses []*cql.Using) {
	table := new(cql.Name)
	switch s := statement.(type) {
	case *cql.Insert:
		table, clauses = &s.Table, append(clauses, &s.Using)
	case *cql.Update:
		table, clauses = &s.Table, append(clauses, &s.Using)
	case *cql.Delete:
		table = &s.Table
	case *cql.Batch:
		clauses = append(clauses, &s.Using)
		for _, member := range s.Statements {
			clauses = append(clauses, t.qualify(member)...)
		}
	}
	table.Keyspace = cmp.Or(table.Keyspace, t.keyspace)
	return clauses
}
