package cell

// SpanCursor finds the spans of one source. It remembers the stretch of keys
// that its last answer holds for, so a scan seeks once per span, not per row.
type SpanCursor struct {
	iterator Iterator
	probe    Key

	// While known, span is the first span that ends after any key at or past
	// from; or there is none, and it does not exist.
	known bool
	from  Key
	span  Span
}

// Open points c, which must be new or closed, at a source.
func (c *SpanCursor) Open(source Source) {
	c.iterator, c.known = source.Iterate(Selection{Lower: firstSpanKey, Upper: endSpanKey}), false
}

// IsOpen reports whether c has a source.
func (c *SpanCursor) IsOpen() bool { return c.iterator != nil }

// Close releases the source, if there is one.
func (c *SpanCursor) Close() {
	if c.IsOpen() {
		c.iterator.Close()
		c.iterator = nil
	}
}

// After returns the first span that ends after key, or nil. It is borrowed
// until the next call.
func (c *SpanCursor) After(key Key) (*Span, error) {
	if !c.known || key.Before(c.from) || c.span.Exists() && !key.Before(c.span.End) {
		if err := c.seek(key); err != nil {
			return nil, err
		}
	}
	if !c.span.Exists() {
		return nil, nil
	}
	return &c.span, nil
}

// Covering returns the span that contains key, or nil. It is borrowed until
// the next call.
func (c *SpanCursor) Covering(key Key) (*Span, error) {
	span, err := c.After(key)
	if span == nil || key.Before(span.Start) {
		return nil, err
	}
	return span, nil
}

func (c *SpanCursor) seek(key Key) error {
	backward := c.known && key.Before(c.from)
	c.known, c.span.Deletion = false, Deletion{}
	c.from = append(c.from[:0], key...)
	c.probe = c.probe[:0].appendInSection(spanSection, key).AppendNext()
	if backward {
		// The answer holds back to where the previous span ends.
		c.from = c.from[:0]
		if c.iterator.SeekLT(c.probe) {
			c.from = c.from.appendInSection(rowSection, c.iterator.Key())
		} else if err := c.iterator.Err(); err != nil {
			return err
		}
	}
	if c.iterator.SeekGE(c.probe) {
		if err := c.span.Decode(c.iterator.Key(), c.iterator.Value()); err != nil {
			return err
		}
	} else if err := c.iterator.Err(); err != nil {
		return err
	}
	c.known = true
	return nil
}

// SpanMerger yields, in order, the spans of several sources as one source
// would hold them: each is a longest run of keys with one winning deletion.
type SpanMerger struct {
	sources []Source
	cursors []SpanCursor
	at      Key // everything before it has been yielded
	span    Span
	piece   Span
}

// NewSpanMerger merges the spans that end after from, cut to start no sooner.
func NewSpanMerger(sources []Source, from Key) *SpanMerger {
	m := &SpanMerger{at: append(Key(nil), from...)}
	for _, source := range sources {
		if source.Summary().HasSpans {
			m.sources = append(m.sources, source)
		}
	}
	m.cursors = make([]SpanCursor, len(m.sources))
	for i, source := range m.sources {
		m.cursors[i].Open(source)
	}
	return m
}

// Close releases the sources.
func (m *SpanMerger) Close() {
	for i := range m.cursors {
		m.cursors[i].Close()
	}
}

// Next returns the next span, borrowed until the next call, or nil at the end.
func (m *SpanMerger) Next() (*Span, error) {
	m.span.Deletion = Deletion{}
	for {
		if err := m.nextPiece(); err != nil {
			return nil, err
		}
		switch {
		case !m.span.Exists() && !m.piece.Exists():
			return nil, nil
		case !m.span.Exists():
			m.span.Start, m.span.Deletion = append(m.span.Start[:0], m.piece.Start...), m.piece.Deletion
		case m.piece.Deletion != m.span.Deletion || !m.piece.Start.Equal(m.span.End):
			return &m.span, nil
		}
		m.span.End = append(m.span.End[:0], m.piece.End...)
		m.at = append(m.at[:0], m.piece.End...)
	}
}

// nextPiece finds the first stretch past m.at in which some source has a span
// and none starts or ends one.
func (m *SpanMerger) nextPiece() error {
	var start, end Key
	var winner Deletion
	for i := range m.cursors {
		span, err := m.cursors[i].After(m.at)
		if err != nil {
			return err
		}
		if span == nil {
			continue
		}
		from := span.Start
		if from.Before(m.at) {
			from = m.at
		}
		switch {
		case start == nil:
			start, end, winner = from, span.End, span.Deletion
		case from.Before(start):
			start, end, winner = from, lesser(start, span.End), span.Deletion
		case start.Before(from):
			end = lesser(end, from)
		default:
			end = lesser(end, span.End)
			if span.Supersedes(winner) {
				winner = span.Deletion
			}
		}
	}
	m.piece = Span{append(m.piece.Start[:0], start...), append(m.piece.End[:0], end...), winner}
	return nil
}

func lesser(a, b Key) Key {
	if b.Before(a) {
		return b
	}
	return a
}
