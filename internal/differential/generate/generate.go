// Package generate writes random histories of CQL, valid and invalid.
//
// A [History] is a function of its seed. Its steps are in the format of
// conformance scripts, and their answers depend neither on the time nor on
// how fast they run. It knows no answers: those come from the stores compared.
package generate

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/types"
)

// Effect is what a step may change.
type Effect int

// The effects.
const (
	Reads Effect = iota
	Writes
	Defines   // the schema
	Maintains // a flush or a compaction, which is not a statement
)

// Step is a step of a conformance script.
type Step struct {
	Text   string
	Effect Effect

	// Sound is a read without the parts on which Cassandra is known to go wrong.
	// It is empty if Text has none.
	Sound string

	// Tables names the tables that the step is about; a user type's has none.
	Tables []string

	// Forms names the parts of the language that it uses. Those of a deliberate
	// mistake start with [Mistake].
	Forms []string
}

// Mistake starts the name of each form that is meant to be refused.
const Mistake = "mistake: "

// Aggregate is the form of a read that may return a row where none matches.
const Aggregate = "aggregate"

// The forms on which Cassandra is known to go wrong.
const (
	IntoDescending   = "function, operator or CONTAINS on a descending column"
	ExtremeTimeUUID  = "min or max of a timeuuid"
	DecimalRemainder = "remainder that may be a decimal"
	MergedJSON       = "SELECT JSON with ORDER BY and IN"
	MergedLimit      = "LIMIT with ORDER BY and IN"
	StaticContains   = "CONTAINS on a static collection"
	EndOfRing        = "token() at an end of the ring"
	DecimalAverage   = "avg of decimals"
	DecimalOfBigInt  = "arithmetic on a bigint and a decimal"
	ListOfNullable   = "selector: list of a column that may be null"
	ElementCondition = "IF element"
	TimeArithmetic   = "time arithmetic"
	RepeatedIn       = "IN that repeats a clustering value"
	TupleSlice       = "WHERE (…) slice"
	EntryCondition   = "IF on a map's value, which its keys' type would compare otherwise"
	UntestedRead     = "conditional write that reads a row which it does not test"
)

// generator writes one history.
type generator struct {
	random *rand.Rand
	length int
	done   int

	flushPeriod time.Duration

	userTypes []*types.Type
	tables    []*table
	names     int // how many have been made up
	ttls      int // how many have been given

	// These describe the step being written.
	step     Step
	table    *table
	binds    bool // its terms may be bind markers
	careless bool // it may still make its one mistake
	doubtful bool // the selector or relation that it is at has a form that Cassandra gets wrong
	readsRow bool // the write that it is at depends on a regular row's cells
	options  []string
}

// History returns the schema and the statements of a seed, about length in all.
// Cassandra flushes its tables once in each flushPeriod, unless that is zero.
func History(seed uint64, length int, flushPeriod time.Duration) []Step {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0)), length: length, flushPeriod: flushPeriod}
	steps := []Step{g.write(Defines, g.createType), g.write(Defines, g.createType)}
	for range tablesPerHistory {
		steps = append(steps, g.write(Defines, g.createTable))
	}
	for ; g.done < length; g.done++ {
		steps = append(steps, g.next())
	}
	return steps
}

func (g *generator) next() Step {
	g.table = oneOf(g, g.tables...)
	switch n := g.random.IntN(g.length); {
	case n < 6:
		return g.write(Defines, g.changeSchema)
	case n < 6+g.length/100:
		return Step{Text: oneOf(g, "!flush", "!flush", "!compact"), Effect: Maintains}
	case g.chance(45):
		return g.write(Writes, g.modification)
	}
	return g.write(Reads, g.selection)
}

// bound matches a bind marker and the value that a term wrote after it, so
// that parts of a statement can be made in any order, or thrown away.
var bound = regexp.MustCompile(`«(.*?)»`)

// either matches a part that Cassandra may get wrong and what can take its place,
// and omission is what remains of a relation whose place nothing takes.
var (
	either   = regexp.MustCompile(`⟦(.*?)¦(.*?)⟧`)
	omission = regexp.MustCompile(` WHERE ∅( AND ∅)* AND| WHERE ∅( AND ∅)*| AND ∅`)
)

const omitted = "∅"

func (g *generator) write(effect Effect, statement func() string) Step {
	g.step, g.options = Step{Effect: effect}, nil
	g.binds, g.careless = g.chance(15), effect != Defines && g.chance(50)
	text := statement()
	if g.step.Text = g.finish(either.ReplaceAllString(text, "$1")); strings.Contains(g.step.Text, "\n@bind") {
		g.use("bind markers")
	}
	if effect == Reads && either.MatchString(text) {
		g.step.Sound = g.finish(omission.ReplaceAllStringFunc(either.ReplaceAllString(text, "$2"), func(gap string) string {
			if strings.HasSuffix(gap, "AND") {
				return " WHERE"
			}
			return ""
		}))
	}
	return g.step
}

// finish moves a statement's bound values to an option, after the step's others.
func (g *generator) finish(text string) string {
	lines := append([]string{bound.ReplaceAllString(text, "")}, g.options...)
	if values := bound.FindAllStringSubmatch(text, -1); values != nil {
		lines = append(lines, "@bind "+strings.Join(each(values, func(match []string) string { return match[1] }), " | "))
	}
	return strings.Join(lines, "\n")
}

// doubt counts a form on which Cassandra is known to go wrong.
func (g *generator) doubt(form string) {
	g.use(form)
	g.doubtful = true
}

// orElse writes a part of a statement. If the part raises a doubt, the step's
// sound text has the substitute in its place.
func (g *generator) orElse(substitute string, part func() string) string {
	g.doubtful = false
	text := part()
	if !g.doubtful {
		return text
	}
	return doubted(text, substitute)
}

func doubted(text, substitute string) string { return "⟦" + text + "¦" + substitute + "⟧" }

func marker(value string) string { return "?«" + value + "»" }

// use counts a form for the step.
func (g *generator) use(form string) {
	if !slices.Contains(g.step.Forms, form) {
		g.step.Forms = append(g.step.Forms, form)
	}
}

// form counts a form and writes its text.
func (g *generator) form(name, format string, args ...any) string {
	g.use(name)
	return fmt.Sprintf(format, args...)
}

// sometimes decides whether to use a form.
func (g *generator) sometimes(percent int, form string) bool {
	if !g.chance(percent) {
		return false
	}
	g.use(form)
	return true
}

// slips decides whether to make a mistake here. A step makes one at most.
func (g *generator) slips(mistake string) bool {
	if !g.careless || !g.sometimes(3, Mistake+mistake) {
		return false
	}
	g.careless = false
	return true
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

// between returns a number from low to high, both included.
func (g *generator) between(low, high int) int { return low + g.random.IntN(high-low+1) }

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

// someOf returns from one to most of the choices, in any order.
func someOf[T any](g *generator, most int, choices []T) []T {
	shuffled := slices.Clone(choices)
	g.random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:min(g.between(1, most), len(shuffled))]
}

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func repeat[T any](n int, f func() T) []T {
	return each(make([]struct{}, n), func(struct{}) T { return f() })
}

func commas(items []string) string { return strings.Join(items, ", ") }

// clause writes a keyword and the items that AND joins, if there are any.
func clause(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return " " + keyword + " " + strings.Join(items, " AND ")
}
