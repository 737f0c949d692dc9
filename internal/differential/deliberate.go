package differential

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential/generate"
)

// keyPhrase matches the part that counts of the messages whose rest is about
// Java, or is Cassandra's own rendering of a term or a list of overloads.
var keyPhrase = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`Could not decode JSON string`,
	`Error decoding JSON value for \w+`,
	`Invalid ASCII character in string literal`,
	`Invalid call to function`,
	`Ambiguous call to function`,
	`Unable to convert`,
	`Cannot add new field .* the following tables`, // which come in no fixed order
	`More than one restriction was found for the \w+ bound`,
	`the operation '.*' failed`,
	`.*?(\{f|'it')`, // the fields of a literal come in no fixed order, and a quote is not doubled
}, "|") + `)`)

// The reasons for which Mayfly differs from Cassandra, as docs/cql.md lists them.
const (
	internalError  = "Cassandra fails with an internal error"
	pagingBug      = "Cassandra's answer changes with the page size"
	nullBound      = "Cassandra ignores null in a bound or an IN"
	emptyRange     = "Cassandra skips checks when no row can match"
	spelling       = "Cassandra spells a zero duration or a double otherwise"
	dayBefore1970  = "Cassandra rounds an instant before 1970 up to a date"
	needlessIndex  = "Cassandra refuses a read because of an index that it does not need"
	twoMistakes    = "each store names another of a statement's mistakes"
	indexBug       = "Cassandra's answer changes once its indexes are dropped"
	wrappedNumber  = "Cassandra wraps a date or a varint that it converts"
	repeatedIn     = "Cassandra mistakes a bound after an IN that repeats a value"
	entryAsKey     = "Cassandra compares a map's value as if it were a key"
	descendingType = "Cassandra mistakes the type of a descending column"
	looseConstant  = "Cassandra reads a constant as a tuple, or a number as an address"
	emptyBraces    = "Cassandra refuses {} for a user type"
	vectorSearch   = "Mayfly refuses vector search"
	yearOfEra      = "Cassandra drops the sign of a year before 1"
	equalKeys      = "Cassandra shows another spelling of an equal key"
	untestedRead   = "Cassandra's conditional write takes a row that it does not test as empty"
)

// failure matches the answers of a Cassandra that threw an exception: at once,
// or in the replica that read or wrote.
var failure = regexp.MustCompile(`^(ServerError: java|\w+: Operation failed .* UNKNOWN|ProtocolError: Invalid value for the paging state)`)

func (o outcome) failedInside() bool {
	if len(o.reference) == 0 {
		return false
	}
	// It can also mistake an empty string in a tuple for an unset value.
	imagined := strings.Contains(o.reference[0], "Invalid unset value") && !strings.Contains(o.step().Text, "unset") &&
		strings.Contains(o.step().Text, ") IN (")
	return imagined || failure.MatchString(o.reference[0])
}

var (
	nullOperand = regexp.MustCompile(`[<>]=? null| IN \(.*(\bnull|\?)`)
	nullRefusal = regexp.MustCompile(`^InvalidRequest: (Invalid null|Unsupported null|Unsupported unset) value`)

	// valueRefusal matches the refusals of values that Cassandra checks only
	// once it needs them, and emptyIn a relation that spares it the need.
	valueRefusal = regexp.MustCompile(`^InvalidRequest: (Key may not be empty|Invalid comparison with|Invalid negative list index|` +
		`(Invalid|Unsupported) ('?unset|null)|A TTL must|ttl is too large)`)
	emptyIn = regexp.MustCompile(`(?s) IN \(\)| IN \?.*@bind.* \[\]`)
)

var indexRefusal = regexp.MustCompile(`^InvalidRequest: (ORDER BY with 2ndary|Select on indexed columns|Multi-column slice|Multicolumn IN)`)

// indexes returns the statements that tried to create an index on the step's tables.
func (o outcome) indexes() []generate.Step {
	return slices.DeleteFunc(o.causes(generate.Defines), func(step generate.Step) bool { return !strings.HasPrefix(step.Text, "CREATE INDEX") })
}

func (o outcome) has(form string) bool { return slices.Contains(o.step().Forms, form) }

// mixesBounds reports whether the step has a tuple's slice with a bound at
// each end, after an IN that repeats a value.
func (o outcome) mixesBounds() bool {
	return o.has(generate.RepeatedIn) && o.has(generate.TupleSlice) &&
		strings.Contains(o.step().Text, " <") && strings.Contains(o.step().Text, " >")
}

// silentFault returns the reason, if any, why Cassandra may give a write the
// right answer and yet store something else.
func (o outcome) silentFault() string {
	switch {
	case o.step().Effect != generate.Writes:
		return ""
	case o.has(generate.UntestedRead):
		return untestedRead
	case o.mixesBounds():
		return repeatedIn
	}
	return ""
}

var longInteger = regexp.MustCompile(`-?\b\d{19,}\b`)

// wrap keeps the low 64 bits of each long integer.
func wrap(answer []string) string {
	return longInteger.ReplaceAllStringFunc(strings.Join(answer, "\n"), func(digits string) string {
		n, _ := new(big.Int).SetString(digits, 10)
		return fmt.Sprint(int64(n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()))
	})
}

// wrapsAround reports whether the answers differ by a number too large for
// Cassandra's conversion: Mayfly keeps a varint whole, and refuses a date.
func (o outcome) wrapsAround() bool {
	if conformance.IsRefusal(o.subject) {
		return dateOutOfRange.MatchString(o.subject[0]) && !conformance.IsRefusal(o.reference) &&
			(toDate.MatchString(o.step().Text) || o.has(generate.TimeArithmetic))
	}
	return strings.Contains(o.step().Text, "AS varint)") && wrap(o.subject) == wrap(o.reference)
}

var (
	toDate         = regexp.MustCompile(`AS date|to_?date`)
	dateOutOfRange = regexp.MustCompile(`: Input date \S+ is out of range`)
)

func sameDay(answer []string) string {
	return strings.ReplaceAll(strings.Join(answer, "\n"), "1969-12-31", "1970-01-01")
}

var (
	scientific   = regexp.MustCompile(`\b\d\.\d+E-?\d+`)
	zeroDuration = regexp.MustCompile(`"0s(\\*")`) // JSON within JSON escapes its quotes
)

// respell drops the needless digit that Java 17 gives some doubles, and writes
// a zero duration in JSON as Cassandra does.
func respell(answer []string) string {
	text := zeroDuration.ReplaceAllString(strings.Join(answer, "\n"), `"$1`)
	return scientific.ReplaceAllStringFunc(text, func(number string) string {
		const longestFloat = len("1.23456789")
		bits := 64
		if strings.Index(number, "E") <= longestFloat {
			bits = 32
		}
		if double, err := strconv.ParseFloat(number, bits); err == nil {
			return fmt.Sprint(double)
		}
		return number
	})
}

// matchedNothing reports whether the reference accepted the step, and had no row for it.
func (o outcome) matchedNothing() bool {
	switch {
	case conformance.IsRefusal(o.reference):
		return false
	case o.step().Effect == generate.Reads:
		return o.isEmpty(o.reference)
	}
	return isNotApplied(o.reference) || emptyIn.MatchString(o.step().Text)
}

// isEmpty reports whether a read's answer has as many lines as if no row matched.
func (o outcome) isEmpty(answer []string) bool {
	return !conformance.IsRefusal(answer) && (len(answer) == 1 || len(answer) == 2 && o.has(generate.Aggregate))
}

// indexesNullList reports whether the reference let a condition have a negative
// index, which it does while the list is null.
func (o outcome) indexesNullList() bool {
	return strings.Contains(o.subject[0], "Invalid negative list index") && o.has(generate.ElementCondition) && !conformance.IsRefusal(o.reference)
}

var bracesRefusal = regexp.MustCompile(`^InvalidRequest: Invalid set literal for \S+ of type (frozen<)?u\d+>?$`)

var looseRefusal = regexp.MustCompile(`^InvalidRequest: (Invalid \w+ constant \(.*\) for \S+ of type frozen<tuple<|Unable to make inet address from '1')`)

func isMistake(form string) bool { return strings.HasPrefix(form, generate.Mistake) }

var (
	pastList = regexp.MustCompile(`^InvalidRequest: List index -?\d out of bound`)
	listEdit = regexp.MustCompile(`\w\[[\d?]\]`)
	nullKey  = regexp.MustCompile(`^InvalidRequest: Invalid null value in condition for column`)
)

// namesTwin reports whether the stores name two mistakes of one kind: in two
// edits of lists, in the keys of two members of a batch, or in two merged rows.
func (o outcome) namesTwin() bool {
	both := func(kind *regexp.Regexp) bool {
		return conformance.IsRefusal(o.reference) && kind.MatchString(o.reference[0]) && kind.MatchString(o.subject[0])
	}
	text := o.step().Text
	return both(pastList) && len(listEdit.FindAllString(text, 2)) == 2 || both(nullKey) && strings.Count(text, ";\n") > 1 ||
		both(rowFailure) && o.has("ORDER BY") && strings.Contains(text, " IN ")
}

var (
	decimalKey  = regexp.MustCompile(`^CREATE TABLE .*\bc\d+ decimal`)
	withoutZero = replace(`(\d)\.0\b`, "$1")
)

// respellsKey reports whether the answers differ as 1 and 1.0 do, in a table
// where those are one clustering value.
func (o outcome) respellsKey() bool {
	return withoutZero(respell(o.reference)) == withoutZero(respell(o.subject)) && respell(o.reference) != respell(o.subject) &&
		slices.ContainsFunc(o.causes(generate.Defines), func(step generate.Step) bool { return decimalKey.MatchString(step.Text) })
}

// lateRefusal matches what a write is refused for only if its condition holds.
var lateRefusal = regexp.MustCompile(`^InvalidRequest: (A TTL must|ttl is too large|List index|Attempted to)`)

func gotPastCondition(answer []string) bool {
	return len(answer) > 1 && answer[1] == "true" || len(answer) > 0 && lateRefusal.MatchString(answer[0])
}

// reasonFor returns the reason why o's answers differ, if it is a listed one.
func reasonFor(o *outcome) string {
	refused := conformance.IsRefusal(o.subject)
	switch {
	case refused && strings.HasPrefix(o.subject[0], "ServerError"):
		return ""
	case o.failedInside():
		return internalError
	case refused && nullRefusal.MatchString(o.subject[0]) && nullOperand.MatchString(o.step().Text):
		return nullBound
	case refused && valueRefusal.MatchString(o.subject[0]) && o.matchedNothing(), refused && o.indexesNullList():
		return emptyRange
	case refused && looseRefusal.MatchString(o.subject[0]) && slices.ContainsFunc(o.step().Forms, isMistake):
		return looseConstant
	case !refused && strings.Contains(o.step().Text, "{}") && bracesRefusal.MatchString(strings.Join(o.reference, "")):
		return emptyBraces
	case refused && strings.HasPrefix(o.subject[0], "InvalidRequest: Vector search") && strings.HasPrefix(o.step().Text, "CREATE INDEX"):
		return vectorSearch
	case refused && o.namesTwin():
		return twoMistakes
	case !refused && o.respellsKey():
		return equalKeys
	case !refused && respell(o.subject) == respell(o.reference):
		return spelling
	case !refused && toDate.MatchString(o.step().Text) && sameDay(o.subject) == sameDay(o.reference):
		return dayBefore1970
	case !refused && strings.ReplaceAll(respell(o.reference), "+292275056-", "-292275055-") == respell(o.subject):
		return yearOfEra
	case o.wrapsAround():
		return wrappedNumber
	case refused && o.step().Effect == generate.Writes && o.has(generate.IntoDescending) && mistakesDescending(*o):
		return descendingType
	case o.has(generate.EntryCondition) && (isNotApplied(o.reference) && gotPastCondition(o.subject) ||
		isNotApplied(o.subject) && gotPastCondition(o.reference)):
		return entryAsKey
	case o.has(generate.UntestedRead) && strings.HasSuffix(strings.Join(o.reference, ""), "a list which is null"):
		return untestedRead
	}
	return ""
}
