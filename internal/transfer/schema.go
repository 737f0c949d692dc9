package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cassandra"
)

// Schema is statements that create keyspaces and what they hold, in order.
type Schema []Statement

// Statement creates one object.
type Statement struct {
	Object
	Text string
	Tree cql.Statement
}

// Object identifies what a statement creates.
type Object struct {
	Kind string
	Name cql.Name
}

func (o Object) String() string { return o.Kind + " " + o.Name.String() }

// ParseStatement refuses any statement but those that DESCRIBE gives, so that a
// dump can do nothing to a store except add to it.
func ParseStatement(text string) (Statement, error) {
	parsed, err := cql.Parse(text)
	if err != nil {
		return Statement{}, err
	}
	var object Object
	switch s := parsed.Statement.(type) {
	case *cql.CreateKeyspace:
		return Statement{Object{"keyspace", cql.Name{Name: s.Keyspace}}, text, s}, nil
	case *cql.CreateType:
		object = Object{"type", s.Type}
	case *cql.CreateTable:
		object = Object{"table", s.Table}
	case *cql.CreateIndex:
		object = Object{"index", cql.Name{Keyspace: s.Table.Keyspace, Name: s.Index.Name}}
	case *cql.CreateExpiry:
		object = Object{"expiry rule", cql.Name{Keyspace: s.Table.Keyspace, Name: s.Rule}}
	case *cql.ChangeExpiry:
		if s.Change == cql.PauseExpiry {
			object = Object{"pause of expiry rule", s.Rule}
		}
	}
	if object.Name.Keyspace == "" {
		return Statement{}, errors.New("the statement does not create a keyspace, or a type, table, index or expiry rule in a named one")
	}
	return Statement{object, text, parsed.Statement}, nil
}

// Selection says what to transfer.
type Selection struct {
	// Keyspaces are all but the system's if none is named.
	Keyspaces []string
	// Skip names tables, indexes, views and functions to leave out, as KEYSPACE.NAME.
	Skip []string
}

// described is a row of the answer to DESCRIBE.
type described struct{ kind, name, statements string }

func describe(ctx context.Context, s session.Session, subject string) (rows []described, err error) {
	err = cassandra.EachRow(ctx, s, "DESCRIBE "+subject, nil, func(row [][]byte) error {
		name, _, _ := strings.Cut(string(row[2]), "(") // a function's has its arguments
		rows = append(rows, described{string(row[1]), string(row[0]) + "." + name, string(row[3])})
		return nil
	})
	return rows, err
}

func (d described) parse() (Schema, error) {
	var statements Schema
	for splitter := cql.NewSplitter(strings.NewReader(d.statements)); ; {
		piece, err := splitter.Next()
		if errors.Is(err, io.EOF) {
			return statements, nil
		} else if err != nil {
			return nil, err
		}
		statement, err := ParseStatement(piece.Text)
		if err != nil {
			return nil, err
		}
		statements = append(statements, statement)
	}
}

// ReadSchema returns the selected part of e's schema.
func (e Endpoint) ReadSchema(ctx context.Context, selection Selection) (Schema, error) {
	subjects := []string{"SCHEMA"}
	if len(selection.Keyspaces) > 0 {
		subjects = nil
		for _, keyspace := range slices.Compact(slices.Sorted(slices.Values(selection.Keyspaces))) {
			subjects = append(subjects, "KEYSPACE "+types.QuoteName(keyspace))
		}
	}
	var all []described
	for _, subject := range subjects {
		rows, err := describe(ctx, e, subject)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return selection.apply(all)
}

func (s Selection) apply(rows []described) (selected Schema, err error) {
	var skippable []string
	for _, row := range rows {
		// Rows outlive a rule that is left behind, so none can be.
		if row.kind != "keyspace" && row.kind != "expiry" {
			if skippable = append(skippable, row.name); slices.Contains(s.Skip, row.name) {
				continue
			}
		}
		statements, err := row.parse()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w; --skip %[2]s leaves it out", row.kind, row.name, err)
		}
		if !slices.ContainsFunc(statements, s.skipsTableOf) {
			selected = append(selected, statements...)
		}
	}
	for _, name := range s.Skip {
		if !slices.Contains(skippable, name) {
			return nil, fmt.Errorf("there is no table, index, view or function %s to skip%s", name, cqlerr.Suggest(name, skippable))
		}
	}
	return selected, nil
}

// skipsTableOf reports whether statement is an index or a rule of a skipped table.
func (s Selection) skipsTableOf(statement Statement) bool {
	switch tree := statement.Tree.(type) {
	case *cql.CreateIndex:
		return slices.Contains(s.Skip, tree.Table.String())
	case *cql.CreateExpiry:
		return slices.Contains(s.Skip, tree.Table.String())
	}
	return false
}

// Tables returns the names of the tables that s creates.
func (s Schema) Tables() (names []cql.Name) {
	for _, statement := range s {
		if statement.Kind == "table" {
			names = append(names, statement.Name)
		}
	}
	return names
}
