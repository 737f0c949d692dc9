package types

import (
	"maps"
	"slices"
	"strings"
)

// reservedWords are Cassandra 5.0's, sorted.
var reservedWords = strings.Fields(`
	add allow alter and apply asc authorize batch begin by columnfamily create
	delete desc describe drop entries execute from full grant if in index
	infinity insert into is keyspace limit materialized modify nan norecursive
	not null of on or order primary rename revoke schema select set table to
	token truncate unlogged update use using view where with`)

// IsReserved reports whether word, in any case, is a name only inside quotes.
func IsReserved(word string) bool {
	_, found := slices.BinarySearch(reservedWords, strings.ToLower(word))
	return found
}

// QuoteName returns name as a CQL identifier, quoted only if it must be.
func QuoteName(name string) string {
	if isPlainName(name) && !IsReserved(name) && name != "true" && name != "false" {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func isPlainName(name string) bool {
	return name != "" && 'a' <= name[0] && name[0] <= 'z' &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

// QuoteString returns s as a CQL string constant.
func QuoteString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// QuoteMap returns m as a CQL map of string constants, in the order of its keys.
func QuoteMap(m map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		pairs = append(pairs, QuoteString(key)+": "+QuoteString(m[key]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}
