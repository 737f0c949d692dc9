package cassandra

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/schema"
)

func refuse(extension string) error {
	return invalid("%s is an extension of Mayfly's, and this is a Cassandra cluster", extension)
}

// unsupported names an extension in statement that has no standard form, if any.
func unsupported(statement cql.Statement) string {
	switch s := statement.(type) {
	case *cql.CreateExpiry:
		return "CREATE EXPIRY"
	case *cql.ChangeExpiry:
		return string(s.Change) + " EXPIRY"
	case *cql.AdvanceClock:
		return "ADVANCE CLOCK"
	case *cql.CallProcedure:
		return "CALL " + s.Procedure
	case *cql.Describe:
		return map[cql.Subject]string{cql.DescribeExpiries: "DESCRIBE EXPIRIES", cql.DescribeExpiry: "DESCRIBE EXPIRY"}[s.Subject]
	case *cql.CreateTable:
		return unsupportedOption(s.Options)
	case *cql.AlterTable:
		return unsupportedOption(s.Options)
	case *cql.Select:
		return unsupportedInQuery(s)
	case *cql.Batch:
		for _, member := range s.Statements {
			switch member.(type) {
			case *cql.Expire, *cql.Persist:
				return "EXPIRE or PERSIST in a BATCH"
			}
		}
	}
	return ""
}

func unsupportedInQuery(s *cql.Select) string {
	if s.Table.Keyspace == schema.AdminKeyspace {
		return s.Table.String()
	}
	for _, selector := range s.Selectors {
		if call, ok := selector.Expr.(*cql.Call); ok && call.Keyspace == "" && (call.Name == "pttl" || call.Name == "expiry") {
			return strings.ToUpper(call.Name) + "()"
		}
	}
	return ""
}

func unsupportedOption(options []cql.Option) string {
	for _, option := range options {
		switch {
		case IsOwnOption(option):
			return "The option " + option.Name
		case IsOwnCompaction(option):
			return ownCompaction
		}
	}
	return ""
}

const ownCompaction = "ExpiryCompactionStrategy"

// IsOwnOption reports whether a table option is one that only Mayfly has.
func IsOwnOption(option cql.Option) bool {
	return slices.ContainsFunc(new(schema.Options).Own(), func(own schema.Option) bool { return own.Name == option.Name })
}

// IsOwnCompaction reports whether an option chooses Mayfly's own strategy.
func IsOwnCompaction(option cql.Option) bool {
	return option.Name == "compaction" && strings.HasSuffix(option.Map["class"], ownCompaction)
}
