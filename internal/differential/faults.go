package differential

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential/generate"
)

// fault is a way in which Cassandra goes wrong on the reads that have a form.
type fault struct {
	form, reason string

	// blur, if it is set, hides what the fault may change in a row or a heading.
	blur func(line string) string

	// explains, if it is set, reports whether the answers differ as the fault has them.
	explains func(outcome) bool
}

var faults = []fault{
	{form: generate.IntoDescending, reason: descendingType, blur: replace(`cast\((\w+) as \w+\)`, "$1"), explains: mistakesDescending},
	{
		form: generate.ExtremeTimeUUID, reason: "Cassandra takes min and max of a timeuuid as blobs",
		blur: replace(`(\)) (blob|timeuuid)|0x[0-9a-f]{32}|[0-9a-f]{8}-[0-9a-f-]{27}`, "$1"),
	},
	{form: generate.DecimalRemainder, reason: "Cassandra gives a remainder of decimals other places", blur: byValue},
	{form: generate.DecimalAverage, reason: "Cassandra rounds an average of decimals after each row", blur: replace(numeral.String(), "#")},
	{form: generate.DecimalOfBigInt, reason: "Cassandra rounds a bigint to a double in decimal arithmetic", blur: replace(numeral.String(), "#")},
	{form: generate.ListOfNullable, reason: "Cassandra returns a list that holds null", explains: listsNull},
	{form: generate.MergedJSON, reason: "Cassandra misorders SELECT JSON across partitions", explains: misorders},
	{form: generate.MergedLimit, reason: "Cassandra computes merged rows that are past the LIMIT", explains: failsPastLimit},
	{form: generate.StaticContains, reason: "Cassandra finds deleted elements in a static collection", explains: func(o outcome) bool {
		return findsMore(o) || endsEarly(o)
	}},
	{form: generate.EndOfRing, reason: "Cassandra wraps around at an end of the ring", explains: wrapsRing},
	{form: generate.RepeatedIn, reason: repeatedIn, explains: func(o outcome) bool { return o.mixesBounds() && o.bothAnswered() }},
}

// knownFault returns the reason of a fault that accounts for how a read's answers
// differ. The step's sound text must then be tried.
func (o outcome) knownFault() (reason string) {
	if o.step().Sound == "" {
		return ""
	}
	o.reference, o.subject = strings.Split(respell(o.reference), "\n"), strings.Split(respell(o.subject), "\n")
	for _, f := range faults {
		if !o.has(f.form) {
			continue
		}
		if f.blur != nil && o.bothAnswered() {
			for _, answer := range [][]string{o.reference, o.subject} {
				for i, line := range answer {
					answer[i] = f.blur(line)
				}
			}
		}
		if slices.Equal(o.reference, o.subject) || f.explains != nil && f.explains(o) {
			return f.reason
		}
	}
	return ""
}

func (o outcome) bothAnswered() bool {
	return !conformance.IsRefusal(o.reference) && !conformance.IsRefusal(o.subject)
}

func replace(pattern, with string) func(string) string {
	compiled := regexp.MustCompile(pattern)
	return func(line string) string { return compiled.ReplaceAllString(line, with) }
}

var numeral = regexp.MustCompile(`-?\b\d+(\.\d+)?(E[+-]?\d{1,3})?\b`)

// byValue writes equal numbers alike.
func byValue(line string) string {
	return numeral.ReplaceAllStringFunc(line, func(text string) string {
		value, _ := new(big.Rat).SetString(text)
		return value.RatString()
	})
}

var descendingRefusal = regexp.MustCompile(`^InvalidRequest: (Cannot use CONTAINS|Function \S+ requires|Invalid call to function|Cannot infer type|` +
	`Ambiguous|the '.' operation is not supported|Invalid (element|slice|field) selection|\w+ cannot be cast|Type error)`)

func mistakesDescending(o outcome) bool { return descendingRefusal.MatchString(o.reference[0]) }

// listsNull lets the reference go on to fail on a later selector or row.
func listsNull(o outcome) bool {
	return strings.Contains(o.subject[0], "null is not supported inside collections") &&
		(nullInList.MatchString(strings.Join(o.reference, "\n")) || failsOnRow(o.reference))
}

var (
	nullInList = regexp.MustCompile(`\[null\]|\]": \[(""|\{\}|\[\])?\]`) // JSON shows it as an empty value

	// rowFailure matches the refusals of a value that was read.
	rowFailure = regexp.MustCompile(`^(FunctionFailure|InvalidRequest: (In call to function|The floor function))`)
)

func failsOnRow(answer []string) bool { return rowFailure.MatchString(answer[0]) }

// misorders allows other rows only where a LIMIT keeps the first.
func misorders(o outcome) bool {
	return o.bothAnswered() && len(o.reference) == len(o.subject) && (o.has(generate.MergedLimit) ||
		slices.Equal(slices.Sorted(slices.Values(o.reference)), slices.Sorted(slices.Values(o.subject))))
}

func failsPastLimit(o outcome) bool {
	return failsOnRow(o.reference) && !conformance.IsRefusal(o.subject)
}

// findsMore reports whether the reference has each of the subject's rows, unless
// its others have displaced them or been folded in.
func findsMore(o outcome) bool {
	return o.bothAnswered() && len(o.reference) >= len(o.subject) && (o.has("LIMIT") || o.has(generate.Aggregate) ||
		!slices.ContainsFunc(o.subject, func(row string) bool { return !slices.Contains(o.reference, row) }))
}

// endsEarly reports whether the reference has only the subject's first rows, as
// it can count rows towards a LIMIT and then drop them.
func endsEarly(o outcome) bool {
	return o.bothAnswered() && o.has("LIMIT") && len(o.reference) < len(o.subject) && slices.Equal(o.reference, o.subject[:len(o.reference)])
}

func wrapsRing(o outcome) bool {
	return o.isEmpty(o.subject) && (o.reference[0] == o.subject[0] || failsOnRow(o.reference))
}
