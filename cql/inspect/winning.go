package inspect

import "github.com/mayfly-db/mayfly/cell"

// winningSpans is a source with only those parts of its range and partition
// deletions that no other source's replace. Their number is then its share of the
// table's. It is for a forward merge, which only seeks ahead among spans.
type winningSpans struct {
	cell.Source
	all []cell.Source
	won *cell.Counter // of the spans given out
}

func (s winningSpans) Iterate(selection cell.Selection) cell.Iterator {
	stored := s.Source.Iterate(selection)
	if !cell.IsSpanKey(selection.Lower) {
		return stored
	}
	it := &winnerIterator{Iterator: stored, winners: cell.NewSpanMerger(s.all, s.Summary().First), last: s.Summary().Last, won: s.won}
	it.own.Open(s.Source)
	return it
}

type winnerIterator struct {
	cell.Iterator
	winners *cell.SpanMerger
	own     cell.SpanCursor
	last    cell.Key
	won     *cell.Counter

	key   cell.Key
	value []byte
	err   error
}

func (it *winnerIterator) SeekGE(key cell.Key) bool {
	for it.key.Before(key) {
		var winner, own *cell.Span
		if winner, it.err = it.winners.Next(); winner == nil || it.last.Before(winner.Start) {
			return false
		}
		if own, it.err = it.own.Covering(winner.Start); it.err != nil {
			return false
		}
		if own != nil && own.Deletion == winner.Deletion {
			it.won.Span(winner)
			it.key, it.value = winner.AppendKey(it.key[:0]), winner.Append(it.value[:0])
		}
	}
	return true
}

func (it *winnerIterator) Key() cell.Key { return it.key }
func (it *winnerIterator) Value() []byte { return it.value }
func (it *winnerIterator) Err() error    { return it.err }

func (it *winnerIterator) Close() {
	it.winners.Close()
	it.own.Close()
	it.Iterator.Close()
}
