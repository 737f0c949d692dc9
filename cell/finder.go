package cell

// Finder looks keys up in one source. Callers mostly ask in key order, so it
// steps to a nearby key instead of seeking. The zero Finder is closed.
type Finder struct {
	Iterator

	// The iterator is at the first entry at or after sought, if found.
	sought Key
	found  bool
}

// Open points f, which must be closed, at a source's rows.
func (f *Finder) Open(source Source, filter Filter) {
	f.Iterator = source.Iterate(Selection{Lower: FirstKey, Upper: EndKey, Filter: filter})
	f.sought = f.sought[:0]
}

// IsOpen reports whether f has a source.
func (f *Finder) IsOpen() bool { return f.Iterator != nil }

// Close releases the source, if there is one.
func (f *Finder) Close() {
	if f.IsOpen() {
		f.Iterator.Close()
		f.Iterator = nil
	}
}

// Seek moves to the first entry at or after key, and reports whether there is
// one. If not, Err tells why.
func (f *Finder) Seek(key Key) bool {
	nearby := len(f.sought) > 0 && !key.Before(f.sought)
	if nearby && f.found && f.Key().Before(key) {
		f.found = f.Next()
		nearby = !f.found || !f.Key().Before(key)
	}
	if !nearby {
		f.found = f.SeekGE(key)
	}
	f.sought = append(f.sought[:0], key...)
	return f.found
}

// Step moves from the entry that was found to the one after it.
func (f *Finder) Step() bool {
	f.sought = append(f.sought[:0], f.Key()...).AppendNext()
	f.found = f.Next()
	return f.found
}
