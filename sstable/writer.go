package sstable

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/mayfly-db/mayfly/cell"
)

// blockSize is small because a point read decodes a whole block, and because a
// block is skipped only if all of it is dead.
const blockSize = 4 << 10

// WriterOptions configures a [Writer].
type WriterOptions struct {
	Policy       *cell.Policy
	Now          cell.Instant
	Uncompressed bool
}

// Writer makes one file. Rows and spans must be added in the order of their
// keys and starts, and there must be at least one.
type Writer struct {
	file          sstable.RawWriter
	surveyor      surveyor
	live, written intervalEnd
	encoded       []byte
	ruled         cell.Row

	// Spans sort after rows, so they wait here.
	spans     []cell.Span
	spanBytes int64
}

// NewWriter starts writing to file, which it owns from then on.
func NewWriter(file vfs.File, options WriterOptions) *Writer {
	w := &Writer{surveyor: newSurveyor(options.Policy, options.Now)}
	compression := sstable.SnappyCompression
	if options.Uncompressed {
		compression = sstable.NoCompression
	}
	w.file = sstable.NewRawWriter(newBufferedWritable(file), sstable.WriterOptions{
		TableFormat:          sstable.TableFormatPebblev4,
		BlockSize:            blockSize,
		BlockRestartInterval: 8,
		IndexBlockSize:       blockSize,
		Compression:          compression,
		DisableValueBlocks:   true,
		BlockPropertyCollectors: []func() sstable.BlockPropertyCollector{
			w.live.collector(liveProperty), w.written.collector(writtenProperty),
		},
	})
	return w
}

// AddRow adds a row that is not empty.
func (w *Writer) AddRow(key cell.Key, row *cell.Row) error {
	w.encoded = row.Append(w.encoded[:0])
	if len(row.Generation.Anchors) > 0 {
		// The bounds and statistics go by when the rules will end the row.
		w.ruled.Copy(row)
		row = &w.ruled
		w.surveyor.counter.Policy.ApplyRules(row, cell.Never)
		w.surveyor.stats.HasAnchors, w.surveyor.stats.Rules = true, w.surveyor.counter.Policy.Version()
	}
	lifetime := row.Lifetime()
	w.surveyor.row(key, row, lifetime, len(key)+len(w.encoded))
	return w.add(key, w.encoded, lifetime)
}

// AddSpan adds a span that overlaps no other.
func (w *Writer) AddSpan(span *cell.Span) {
	w.encoded = span.Append(w.encoded[:0])
	w.surveyor.span(span, len(span.End)+len(w.encoded))
	w.spans = append(w.spans, span.Clone())
	w.spanBytes += int64(len(span.Start) + len(span.End) + spanOverhead)
}

// spanOverhead is the memory that a waiting span takes besides its keys, with
// the slack of the slice that holds it.
const spanOverhead = 160

func (w *Writer) add(key cell.Key, value []byte, lifetime cell.Lifetime) error {
	w.live.end, w.written.end = uint64(lifetime.LiveUntil), timestampOrdinal(lifetime.Newest)+1
	internal := sstable.InternalKey{UserKey: key}
	internal.SetKind(sstable.InternalKeyKindSet)
	return w.file.Add(internal, value, false)
}

// Size returns the bytes added so far, before compression.
func (w *Writer) Size() int64 { return w.surveyor.stats.Bytes }

// Memory returns the bytes that w holds until it is finished.
func (w *Writer) Memory() int64 { return w.spanBytes + 8*int64(cap(w.surveyor.tokens)) }

// Tokens returns, in order, those of the partitions added so far.
func (w *Writer) Tokens() []int64 { return w.surveyor.tokens }

// Finish completes the file, syncs it and closes it.
func (w *Writer) Finish() error {
	return errors.Join(w.addTrailer(), w.file.Close())
}

// Abort closes the unfinished file, which the caller removes.
func (w *Writer) Abort() { _ = w.file.Close() }

func (w *Writer) addTrailer() error {
	for i := range w.spans {
		span := &w.spans[i]
		key := span.AppendKey(w.encoded[:0])
		w.encoded = span.Append(key)
		if err := w.add(key, w.encoded[len(key):], span.Lifetime()); err != nil {
			return err
		}
	}
	page := 0
	for bits := range slices.Chunk(w.surveyor.finish(), filterPageBytes) {
		if err := w.add(filterPageKey(page), bits, cell.NoLifetime); err != nil {
			return err
		}
		page++
	}
	stats, err := json.Marshal(&w.surveyor.stats)
	if err != nil {
		return err
	}
	return w.add(statsKey, append([]byte{formatVersion}, stats...), cell.NoLifetime)
}
