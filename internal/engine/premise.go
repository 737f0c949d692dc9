package engine

import (
	"github.com/mayfly-db/mayfly/cell"
)

// Premise is a Reader for a write that depends on what it reads. It notes when
// the first of that ends, for [Write.Renew].
type Premise struct {
	*Reader
	until cell.Instant
	err   error
}

// Watch starts p on a Reader, which stays the caller's to close.
func (p *Premise) Watch(r *Reader) { *p = Premise{Reader: r, until: cell.Never} }

// Get is the Reader's.
func (p *Premise) Get(key cell.Key) (*cell.Row, error) {
	row, err := p.Reader.Get(key)
	if row != nil {
		p.note(key, row)
	}
	return row, err
}

// Next is the Reader's.
func (p *Premise) Next() bool {
	found := p.Reader.Next()
	if found {
		p.note(p.Key(), p.Row())
	}
	return found
}

func (p *Premise) note(key cell.Key, row *cell.Row) {
	deadline, _ := p.Policy().Deadline(&row.Generation)
	if p.snapshot.rules.HasPending() && p.err == nil {
		deadline, _, p.err = p.judge.Deadline(key, row)
	}
	for i := range row.Cells {
		deadline = min(deadline, row.Cells[i].Expiry)
	}
	p.until = min(p.until, deadline)
}

// Holds reports whether all that p has read is still live. If so, no read finds
// any of it gone until w is applied or abandoned.
func (p *Premise) Holds(w *Write) (bool, error) {
	return p.until == cell.Never || w.Renew(p.snapshot.table, p.until), p.err
}

// Restart gives w, which has done nothing yet, a new Now and Timestamp. Reads of
// the table from any later time wait for w, so every [Premise] on it will hold.
func (w *Write) Restart(table *Table) {
	all := &table.renewals
	all.mu.Lock()
	defer all.mu.Unlock()

	// A read that misses the count took its time before w takes its own.
	all.count.Add(1)
	w.start()
	held := renewal{w, table, w.Now + 1}
	all.pending, w.renewals = append(all.pending, held), append(w.renewals, held)
}
