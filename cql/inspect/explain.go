package inspect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
)

// Explanation is every stored version of one partition's cells.
type Explanation struct {
	Partition string    `json:"partition"` // as a WHERE clause would give it
	Token     int64     `json:"token"`
	Now       time.Time `json:"now"`
	Versions  []Version `json:"versions"`

	// Truncated says that the partition has more versions than were asked for.
	Truncated bool `json:"truncated"`
}

// Explain lists up to limit versions of the partition with the given key, in
// key order and newest first. If clustering is not empty, it lists only the rows
// with those leading values, and the deletions over them. See [ParseKey].
func (t *Table) Explain(ctx context.Context, key, clustering string, limit int) (Explanation, error) {
	partition, err := ParseKey(t.Schema, key)
	if err != nil {
		return Explanation{}, err
	}
	values, err := partitionValues(t.Schema, partition)
	if err != nil {
		return Explanation{}, err
	}
	e := explainer{Table: t, all: t.sources(), lower: partition, limit: limit, versions: []Version{}}
	if clustering != "" {
		if e.lower, err = parseRows(t.Schema, partition, clustering); err != nil {
			return Explanation{}, err
		}
	}
	e.upper = slices.Clone(e.lower).AppendEnd()
	err = e.walk(ctx)
	return Explanation{
		Partition: relation(t.Schema.PartitionKey, "=", values), Token: partition.Token(), Now: t.Now.Time(),
		Versions: e.versions[:min(len(e.versions), limit)], Truncated: len(e.versions) > limit,
	}, err
}

type explainer struct {
	*Table
	all          []cell.Source
	lower, upper cell.Key
	limit        int
	versions     []Version

	spans []*sourceSpans

	// parent has the deletions in the last row's own entry, for its elements.
	parent    []stored
	parentKey cell.Key
}

// sourceSpans follows the spans of one source.
type sourceSpans struct {
	source            int
	listing, covering cell.SpanCursor
	listed            cell.Key // the spans that end by here are listed

	// A partition deletion is listed once, however many pieces it is in.
	partitionListed bool
}

func (e *explainer) full() bool { return len(e.versions) > e.limit }

func (e *explainer) walk(ctx context.Context) error {
	for i, source := range e.all {
		if source.Summary().HasSpans && cell.Concerns(source, e.lower, e.upper) {
			s := &sourceSpans{source: i, listed: e.lower}
			s.listing.Open(source)
			defer s.listing.Close()
			s.covering.Open(source)
			defer s.covering.Close()
			e.spans = append(e.spans, s)
		}
	}
	var entries cell.Merger
	entries.StartAll(e.all, e.lower, e.upper)
	defer entries.Close()
	for !e.full() && entries.Next() {
		if err := cmp.Or(ctx.Err(), e.listSpans(entries.Key())); err != nil {
			return err
		}
		if err := e.listEntry(&entries); err != nil {
			return err
		}
	}
	return cmp.Or(entries.Err(), e.listSpans(e.upper))
}

// listSpans lists, in order, the spans that start at or before key.
func (e *explainer) listSpans(key cell.Key) error {
	for !e.full() {
		var first *cell.Span
		var from *sourceSpans
		for _, s := range e.spans {
			span, err := s.listing.After(s.listed)
			if err != nil {
				return err
			}
			if span != nil && !key.Before(span.Start) && span.Start.Before(e.upper) && (first == nil || span.Start.Before(first.Start)) {
				first, from = span, s
			}
		}
		if first == nil {
			break
		}
		from.listed = slices.Clone(first.End)
		if first.Scope == cell.PartitionScope {
			if from.partitionListed {
				continue
			}
			from.partitionListed = true
		}
		if err := e.listSpan(from.source, first); err != nil {
			return err
		}
	}
	return nil
}

func (e *explainer) listSpan(source int, span *cell.Span) error {
	name, err := spanName(e.Schema, span)
	if err != nil {
		return err
	}
	hider, err := e.spanHider(span)
	version := e.judge(&stored{source: source, deletion: span.Deletion}, hider)
	version.Row = name
	e.versions = append(e.versions, version)
	return err
}

// spanHider returns a deletion that replaces span, or nil if span wins anywhere.
func (e *explainer) spanHider(span *cell.Span) (*stored, error) {
	var sources []cell.Source
	for _, s := range e.spans {
		sources = append(sources, e.all[s.source])
	}
	winners := cell.NewSpanMerger(sources, span.Start)
	defer winners.Close()
	for {
		winner, err := winners.Next()
		switch {
		case err != nil:
			return nil, err
		case winner != nil && winner.Start.Before(span.End):
			if winner.Deletion == span.Deletion {
				return nil, nil
			}
			continue
		}
		over, err := e.spansOver(span.Start)
		return strongest(over, &stored{deletion: span.Deletion}), err
	}
}

// spansOver returns each source's range or partition deletion over key.
func (e *explainer) spansOver(key cell.Key) (over []stored, err error) {
	for _, s := range e.spans {
		span, err := s.covering.Covering(key)
		if err != nil {
			return nil, err
		}
		if span != nil {
			over = append(over, stored{source: s.source, deletion: span.Deletion})
		}
	}
	return over, nil
}

// listEntry lists the versions under the current key.
func (e *explainer) listEntry(entries *cell.Merger) error {
	key := entries.Key()
	var merged cell.Row
	var versions []stored
	err := entries.Merge(&merged, func(source int, row *cell.Row) { versions = e.appendStored(versions, source, row) })
	if err != nil {
		return err
	}
	rivals, err := e.spansOver(key)
	if err != nil {
		return err
	}
	// What a rewrite of the row has replaced hides nothing.
	current := slices.DeleteFunc(slices.Clone(versions), func(s stored) bool { return s.generation != merged.Generation.Number })
	versions = slices.DeleteFunc(versions, func(s stored) bool { return s.rewrite })
	if !merged.IsElement() {
		e.parentKey = append(e.parentKey[:0], key...)
		e.parent = slices.DeleteFunc(slices.Clone(current), func(s stored) bool { return !s.coversElements() })
	} else if merged.RowKey(key).Equal(e.parentKey) {
		rivals = append(rivals, e.parent...)
	}
	rivals = append(rivals, current...)

	name, err := rowName(e.Schema, key, &merged)
	if err != nil {
		return err
	}
	slices.SortStableFunc(versions, listingOrder)
	for i := range versions {
		s := &versions[i]
		version := e.judge(s, strongest(rivals, s))
		version.Row = name
		if err := e.nameCell(&version, key, &merged, s); err != nil {
			return err
		}
		e.versions = append(e.versions, version)
	}
	return nil
}

func (e *explainer) nameCell(version *Version, key cell.Key, entry *cell.Row, s *stored) error {
	if s.deletion.Exists() || s.cell.Column == cell.Marker {
		return nil
	}
	what, err := contentOf(e.Schema, key, entry, &s.cell)
	if err != nil {
		return err
	}
	if version.Column = what.name(); s.cell.Kind == cell.Written && what.valueType != nil {
		version.Value = literal(what.valueType, s.cell.Value)
	}
	return nil
}
