package csvcopy

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// unlimited is cqlsh's value for a limit that is not set.
const unlimited = -1

// options holds a command's WITH clause.
type options struct {
	given map[string]bool

	delimiter, quote     byte
	escape               byte // the same as quote if quotes are doubled instead
	header               bool
	null                 string
	encoding             encoding.Encoding // nil is UTF-8
	reportFrequency      float64
	configFile, rateFile string
	maxAttempts          int

	timeFormat, epochUnit           string
	decimalSep, thousandsSep        string
	boolStyle                       []string // true, then false
	floatPrecision, doublePrecision int

	skipLines, skipRows, maxRows    int
	skipColumns                     []string
	maxParseErrors, maxInsertErrors int
	errFile                         string
	maxBatchSize, ingestRate        int
	ttl                             int
	tombstones                      bool

	pageSize, maxOutputSize int
	beginToken, endToken    int64
}

func defaultOptions() options {
	return options{
		given: map[string]bool{}, delimiter: ',', quote: '"', escape: '\\', reportFrequency: 0.25, maxAttempts: 5,
		decimalSep: ".", boolStyle: []string{"True", "False"}, floatPrecision: unlimited, doublePrecision: unlimited,
		maxRows: unlimited, maxParseErrors: unlimited, maxInsertErrors: 1000, ttl: unlimited,
		pageSize: 5000, maxOutputSize: unlimited,
	}
}

type option struct {
	directions direction
	set        func(value string) error
}

func (o *options) known() map[string]option {
	return map[string]option{
		"DELIMITER":       {from | to, character(&o.delimiter)},
		"QUOTE":           {from | to, character(&o.quote)},
		"ESCAPE":          {from | to, character(&o.escape)},
		"HEADER":          {from | to, boolean(&o.header)},
		"NULL":            {from | to, text(&o.null)},
		"ENCODING":        {from | to, o.setEncoding},
		"REPORTFREQUENCY": {from | to, o.setReportFrequency},
		"RATEFILE":        {from | to, text(&o.rateFile)},
		"CONFIGFILE":      {from | to, text(&o.configFile)},
		"MAXATTEMPTS":     {from | to, integer(&o.maxAttempts, 0, math.MaxInt)},
		"DATETIMEFORMAT":  {from | to, text(&o.timeFormat)},
		"DECIMALSEP":      {from | to, text(&o.decimalSep)},
		"THOUSANDSSEP":    {from | to, text(&o.thousandsSep)},
		"BOOLSTYLE":       {from | to, list(&o.boolStyle)},
		"EPOCHUNIT":       {from, o.setEpochUnit},
		"SKIPLINES":       {from, integer(&o.skipLines, 0, math.MaxInt)},
		"SKIPROWS":        {from, integer(&o.skipRows, 0, math.MaxInt)},
		"MAXROWS":         {from, integer(&o.maxRows, unlimited, math.MaxInt)},
		"SKIPCOLS":        {from, list(&o.skipColumns)},
		"MAXPARSEERRORS":  {from, integer(&o.maxParseErrors, unlimited, math.MaxInt)},
		"MAXINSERTERRORS": {from, integer(&o.maxInsertErrors, unlimited, math.MaxInt)},
		"ERRFILE":         {from, text(&o.errFile)},
		"MAXBATCHSIZE":    {from, integer(&o.maxBatchSize, 1, math.MaxUint16)},
		"INGESTRATE":      {from, integer(&o.ingestRate, 1, math.MaxInt)},
		"TTL":             {from, integer(&o.ttl, unlimited, schema.MaxTTL)},
		"TOMBSTONES":      {from, boolean(&o.tombstones)},
		"PAGESIZE":        {to, integer(&o.pageSize, 1, math.MaxInt32)},
		"MAXOUTPUTSIZE":   {to, integer(&o.maxOutputSize, unlimited, math.MaxInt)},
		"BEGINTOKEN":      {to, integer(&o.beginToken, math.MinInt64, math.MaxInt64)},
		"ENDTOKEN":        {to, integer(&o.endToken, math.MinInt64, math.MaxInt64)},
		"FLOATPRECISION":  {to, integer(&o.floatPrecision, 0, 100)},
		"DOUBLEPRECISION": {to, integer(&o.doublePrecision, 0, 100)},
	}
}

// OptionNames returns the options of COPY FROM, or else of COPY TO, that have an effect.
func OptionNames(importing bool) (names []string) {
	for name, option := range new(options).known() {
		if importing && option.directions&from != 0 || !importing && option.directions&to != 0 {
			names = append(names, name)
		}
	}
	return names
}

// tuning returns the options that steer cqlsh's own workers and batches, and those
// that only pace the other direction. They cannot change the data, so a script may
// give them: each value is checked, and dropped.
func tuning(d direction) map[string]option {
	atLeast := func(least int64) option { return option{from | to, integer(new(int), least, math.MaxInt)} }
	options := map[string]option{
		"CHILDTIMEOUT":        atLeast(0),
		"CHUNKSIZE":           atLeast(1),
		"MAXBACKOFFATTEMPTS":  atLeast(0),
		"MAXINFLIGHTMESSAGES": atLeast(1),
		"MAXPENDINGCHUNKS":    atLeast(1),
		"MAXREQUESTS":         atLeast(1),
		"MINBATCHSIZE":        atLeast(1),
		"NUMPROCESSES":        atLeast(1),
		"PAGETIMEOUT":         atLeast(0),
		"PREPAREDSTATEMENTS":  {from | to, boolean(new(bool))},
		"REQUESTTIMEOUT":      atLeast(0),
	}
	for _, name := range map[direction][]string{from: {"PAGESIZE"}, to: {"INGESTRATE", "MAXBATCHSIZE"}}[d] {
		options[name] = atLeast(1)
	}
	return options
}

func (o *options) set(d direction, name, value string) error {
	known := o.known()
	maps.Copy(known, tuning(d))
	option, ok := known[name]
	switch {
	case !ok:
		return fmt.Errorf("unrecognized COPY option %s%s", name, cqlerr.Suggest(name, slices.Collect(maps.Keys(known))))
	case option.directions&d == 0:
		return fmt.Errorf("the option %s is only for COPY %s", name, option.directions)
	case o.given[name]:
		return fmt.Errorf("the COPY option %s is given twice", name)
	}
	if err := option.set(value); err != nil {
		return fmt.Errorf("the COPY option %s cannot be '%.40s': %w", name, value, err)
	}
	o.given[name] = true
	return nil
}

// withoutEffect lists the tuning options that were given.
func (o *options) withoutEffect(d direction) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tuning(d))), func(name string) bool { return !o.given[name] })
}

// check refuses options that would make a file unreadable.
func (o *options) check() error {
	switch {
	case o.delimiter == o.quote || o.delimiter == o.escape:
		return errors.New("DELIMITER must differ from QUOTE and ESCAPE")
	case o.decimalSep == "" || o.decimalSep == o.thousandsSep || strings.ContainsAny(o.decimalSep+o.thousandsSep, "0123456789+-eE"):
		return errors.New("DECIMALSEP and THOUSANDSSEP must be two different marks")
	case len(o.boolStyle) != 2 || slices.Contains(o.boolStyle, "") || strings.EqualFold(o.boolStyle[0], o.boolStyle[1]):
		return errors.New("BOOLSTYLE takes two different words, as in 'yes,no'")
	case o.maxOutputSize == 0:
		return errors.New("MAXOUTPUTSIZE cannot be 0")
	}
	return nil
}

func (o *options) setEncoding(name string) (err error) {
	if o.encoding, err = htmlindex.Get(name); err != nil {
		return errors.New("name an encoding such as utf-8, utf-16le, windows-1252 or shift_jis")
	}
	if o.encoding == unicode.UTF8 { // whose decoder would replace bad bytes
		o.encoding = nil
	}
	return nil
}

func (o *options) setEpochUnit(name string) error {
	if o.epochUnit = strings.ToLower(name); epochUnits[o.epochUnit] == 0 {
		return errors.New("it takes 's', 'ms', 'us', 'ns' or 'cqlsh'")
	}
	return nil
}

func (o *options) setReportFrequency(value string) (err error) {
	if o.reportFrequency, err = strconv.ParseFloat(value, 64); err != nil {
		return errors.New("it takes seconds")
	}
	return nil
}

func text(dst *string) func(string) error {
	return func(value string) error {
		*dst = value
		return nil
	}
}

func list(dst *[]string) func(string) error {
	return func(value string) error {
		*dst = nil
		for item := range strings.SplitSeq(value, ",") {
			*dst = append(*dst, strings.TrimSpace(item))
		}
		return nil
	}
}

func character(dst *byte) func(string) error {
	return func(value string) error {
		value = strings.NewReplacer(`\t`, "\t", `\\`, `\`).Replace(value)
		if len(value) != 1 || value[0] >= utf8.RuneSelf || value == "\n" || value == "\r" {
			return errors.New(`it takes one ASCII character, or \t`)
		}
		*dst = value[0]
		return nil
	}
}

func boolean(dst *bool) func(string) error {
	return func(value string) (err error) {
		if *dst, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
			return errors.New("it takes true or false")
		}
		return nil
	}
}

func integer[N int | int64](dst *N, least, most int64) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < least || n > most {
			return fmt.Errorf("it takes a whole number from %d to %d", least, most)
		}
		*dst = N(n)
		return nil
	}
}
