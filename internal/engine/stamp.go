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
