package client

import (
	"regexp"
	"strings"
)

// statementKind tells apart the statements that involve a connection's keyspace.
type statementKind uint8

const (
	otherStatement statementKind = iota
	useStatement
	describeStatement
)

var leadingKeyword = regexp.MustCompile(`(?i)^(?:\s|(?:--|//)[^\r\n]*[\r\n]|/\*(?:[^*]|\*+[^*/])*\*+/)*(use|desc|describe)\b`)

func kindOf(cql string) statementKind {
	if cql == "" || strings.IndexByte("uUdD \t\r\n-/", cql[0]) < 0 {
		return otherStatement
	}
	switch match := leadingKeyword.FindStringSubmatch(cql); {
	case match == nil:
		return otherStatement
	case strings.EqualFold(match[1], "use"):
		return useStatement
	}
	return describeStatement
}
