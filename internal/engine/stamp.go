package engine

import "time"

// StampPast makes the store's next stamps follow one that another store gave.
// Under a test clock stamps count up from the frozen instant, so without this a
// write would lose to cells that were copied from a store frozen at the same one.
// Real time needs no such help, and a stamp far ahead was chosen by a client.
func (s *Store) StampPast(timestamp int64) {
	if timestamp <= s.lastStamp.Load() {
		return
	}
	if clock := s.Clock(); clock.Test && timestamp < clock.Now.Time().Add(time.Hour).UnixMicro() {
		s.stamp(timestamp)
	}
}

// Position orders the elements that writes add to a list. Unlike a timestamp,
// it goes on growing when the clock is reset.
func (w *Write) Position() int64 { return w.Timestamp + w.store.manifest.Load().PositionShift }

// PositionPast makes the store's next positions follow one that another store gave.
func (s *Store) PositionPast(position int64) error {
	s.StampPast(position - s.manifest.Load().PositionShift)
	return s.shiftPast(position, max(s.lastStamp.Load(), s.clock.Peek()))
}

// shiftPast makes the positions of the stamps after one greater than position.
func (s *Store) shiftPast(position, stamp int64) error {
	if position <= stamp+s.manifest.Load().PositionShift {
		return nil
	}
	margin := time.Hour.Microseconds() // so that a rising series takes few commits
	return s.commit(change{adjust: func(m *manifest) { m.PositionShift = max(m.PositionShift, position-stamp+margin) }})
}
