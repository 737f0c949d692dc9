package csvcopy

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// trait is a habit of the program that wrote a file, which settles a doubt about
// one of its rows.
type trait struct {
	field    int
	spelling *regexp.Regexp // which the field has in some row

	known, present bool
}

// newTraits returns the traits that the doubts about a layout may ask for.
func newTraits(l layout) (traits []trait) {
	for i, column := range l.columns {
		if column != nil && holds(column.Type, types.KindTimestamp) {
			traits = append(traits, trait{field: i, spelling: cqlshTimestamp})
		}
		if column != nil && holds(column.Type, types.KindDate) {
			traits = append(traits, trait{field: i, spelling: cqlshDate})
		}
	}
	return traits
}

func holds(t *types.Type, kind types.Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Elems, func(part *types.Type) bool { return holds(part, kind) })
}

// note learns from a record, and reports whether the trait is known by now.
func (t *trait) note(rec *record) bool {
	if !t.known && t.field < len(rec.fields) {
		text := rec.fields[t.field].text
		t.present = strings.Count(text, "-") >= 2 && t.spelling.MatchString(text)
		t.known = t.present
	}
	return t.known
}

// parseField is parse, for a field of the present record. A far number is
// cqlsh's if its column has other values that are spelled as cqlsh spells them.
func (b *binder) parseField(t *types.Type, field int, text string) ([]byte, error) {
	v, err := b.parse(t, text)
	if err == nil {
		return v, nil
	}
	doubt, ok := errors.AsType[farCount](err)
	if !ok {
		return nil, err
	}
	spelled := &b.traits[slices.IndexFunc(b.traits, func(t trait) bool { return t.field == field && t.spelling == doubt.spelling })]
	if !spelled.known {
		if err := b.reader.lookAhead(func(ahead *reader) bool { return spelled.note(&ahead.record) }); err != nil {
			return nil, b.reader.fail(err)
		}
		spelled.known = true
	}
	if !spelled.present {
		return nil, err
	}
	settled := b.options
	settled.epochUnit = cqlshUnit
	return settled.parse(t, text)
}

var errEmptyKey = errors.New(`this may be an empty row, as the file quotes every field, or one whose key is empty text: ` +
	`if it is a row, load it with NULL = 'NULL', under which "" is text`)

// isRow reports whether a record without text is a row all the same: each part of
// a composite partition key may be empty text. A file that quotes every field
// writes its empty rows that way too, so there the record gets a flaw.
func (b *binder) isRow(rec *record, scratch []session.Value) (bool, error) {
	if len(b.table.PartitionKey) == 1 {
		return false, nil
	}
	if _, flaw := b.bind(rec, scratch); flaw != nil {
		return false, nil //nolint:nilerr // it holds nothing, and cannot be a row
	}
	r := b.reader
	if b.null != "" || slices.Contains(rec.fields, field{}) {
		return true, nil
	}
	if !r.hasSeenText {
		err := r.lookAhead(func(ahead *reader) bool {
			r.quotesAll = ahead.quotesAll
			return ahead.hasSeenText
		})
		if r.hasSeenText = true; err != nil {
			return false, err
		}
	}
	if r.quotesAll {
		rec.flaw = errEmptyKey
	}
	return true, nil
}
