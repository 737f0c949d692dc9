package exec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly/cql/session"
)

// literalOf returns a set or a map of every step-th number below end.
func literalOf(format string, end, step int) string {
	var all []string
	for n := 0; n < end; n += step {
		all = append(all, fmt.Sprintf(format, n))
	}
	return "{" + strings.Join(all, ", ") + "}"
}

func TestPartsOfACollectionAgreeWithItsFrozenTwin(t *testing.T) {
	s, random := newStore(t), rand.New(rand.NewPCG(1, 2))
	for table, wrap := range map[string]string{"cells": "%s", "whole": "frozen<%s>"} {
		m, set := fmt.Sprintf(wrap, "map<int, int>"), fmt.Sprintf(wrap, "set<int>")
		s.mustRun(fmt.Sprintf("CREATE TABLE %s (k int, c int, v int, m %s, s %s, z %[2]s STATIC, PRIMARY KEY (k, c))", table, m, set))
		for row := range 6 {
			s.mustRun(fmt.Sprintf("UPDATE %s SET m = %s, s = %s, z = %[2]s WHERE k = %[4]d AND c = %d",
				table, literalOf("%d: %[1]d", 200, row+1), literalOf("%d", 200, 6-row), row/3, row))
		}
	}
	for range 100 {
		a, b := random.IntN(190), random.IntN(210)
		for _, query := range []string{
			fmt.Sprintf("SELECT c, m[%d], m[%d], s[%[1]d], z[%d] FROM @", a, b),
			fmt.Sprintf("SELECT c, m[%d..%d], s[..%d], z[%[1]d..], m[%[3]d] FROM @ WHERE k = 0 ORDER BY c DESC", a, a+6, b),
			fmt.Sprintf("SELECT c, m[%d], m, s[%d] FROM @ WHERE k = 1 AND c IN (3, 5)", a, b),
			fmt.Sprintf("SELECT c, m[%d] FROM @ WHERE m CONTAINS KEY %d AND s CONTAINS %[1]d ALLOW FILTERING", a, b),
			fmt.Sprintf("SELECT c, m[%d] FROM @ WHERE m CONTAINS %d ALLOW FILTERING", a, b),
			fmt.Sprintf("UPDATE @ SET v = 1 WHERE k = 0 AND c = 1 IF m[%d] = %[1]d AND z CONTAINS KEY %d", a, b),
		} {
			got, want := s.mustRun(strings.Replace(query, "@", "cells", 1)), s.mustRun(strings.Replace(query, "@", "whole", 1))
			if got != want {
				t.Fatalf("%s gave\n%swant\n%s", query, got, want)
			}
		}
	}
}

// A read that walked these collections would warn of their tombstones.
func TestAPartOfACollectionIsFoundBySeeking(t *testing.T) {
	s := newStore(t)
	s.mustRun("CREATE TABLE t (k int, c int, m map<int, int>, s set<int>, PRIMARY KEY (k, c)) WITH compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'}",
		fmt.Sprintf("UPDATE t SET m = %s, s = %s WHERE k = 1 AND c = 1", literalOf("%d: %[1]d", 6000, 1), literalOf("%d", 6000, 1)),
		"CALL flush()",
		fmt.Sprintf("UPDATE t SET m = m - %s, s = s - %[1]s WHERE k = 1 AND c = 1", literalOf("%d", 6000, 2)))
	for query, walks := range map[string]bool{
		"SELECT m FROM t": true,
		"SELECT m[3001], WRITETIME(m[5001]), s[4001..4005] FROM t":                                   false,
		"SELECT m[11], m[3001] FROM t WHERE k = 1 ORDER BY c DESC":                                   false,
		"SELECT c FROM t WHERE m[3001] = 3001 AND s CONTAINS 7 AND m CONTAINS KEY 9 ALLOW FILTERING": false,
	} {
		var res session.Result
		s.check(s.Execute(t.Context(), &session.Request{CQL: query, Keyspace: s.keyspace}, &res))
		if res.Len() != 1 || (res.Warnings != nil) != walks {
			t.Errorf("%s gave %d rows and the warnings %q", query, res.Len(), res.Warnings)
		}
	}
}
