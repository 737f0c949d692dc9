package reader

import "github.com/mayfly-db/mayfly/cell"

// Screen knows of rows that have ended although their entries do not show it.
type Screen interface {
	Ended(key cell.Key, live *cell.Row) (bool, error)
}

// SetScreen makes Get and Scan leave out what s has ended, until the next Open.
func (r *Reader) SetScreen(s Screen) { r.screen = s }

func (r *Reader) screened(key cell.Key) bool {
	if r.screen == nil {
		return false
	}
	ended, err := r.screen.Ended(key, &r.row)
	r.fail(err)
	return ended
}

// Spanned returns the newest range or partition deletion over a key, if any.
func (r *Reader) Spanned(key cell.Key) (newest cell.Deletion, err error) {
	for i := range r.sources {
		if span := r.spanAt(i, key); span != nil && span.Supersedes(newest) {
			newest = span.Deletion
		}
	}
	return newest, r.err
}
