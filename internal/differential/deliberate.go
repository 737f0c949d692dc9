package differential

import (
	"regexp"
	"strings"

	"github.com/mayfly-db/mayfly/internal/conformance"
)

// keyPhrase matches the part that counts of the messages whose rest is about
// Java, or is Cassandra's own rendering of a term or a list of overloads.
var keyPhrase = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`Could not decode JSON string`,
	`Error decoding JSON value for \w+`,
	`Invalid ASCII character in string literal`,
	`Invalid call to function`,
	`Ambiguous call to function`,
}, "|") + `)`)

// The reasons for which Mayfly differs from Cassandra, as docs/cql.md lists them.
const (
	internalError = "Cassandra fails with an internal error"
	pagingBug     = "Cassandra's answer changes with the page size"
	nullBound     = "Cassandra ignores a null bound"
)

// failure matches the answers of a Cassandra that threw an exception: at once,
// or in the replica that read or wrote.
var failure = regexp.MustCompile(`^(ServerError: java|\w+: Operation failed .* UNKNOWN)`)

func failedInside(answer []string) bool { return len(answer) > 0 && failure.MatchString(answer[0]) }

var nullInSlice = regexp.MustCompile(`[<>]=? null`)

// reasonFor returns the reason why o's answers differ, if it is a listed one.
func reasonFor(o *outcome) string {
	refused := conformance.IsRefusal(o.subject)
	switch {
	case refused && strings.HasPrefix(o.subject[0], "ServerError"):
		return ""
	case failedInside(o.reference):
		return internalError
	case refused && strings.Contains(o.subject[0], "Invalid null value") && nullInSlice.MatchString(o.step().Text):
		return nullBound
	}
	return ""
}
