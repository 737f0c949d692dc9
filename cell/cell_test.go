package cell_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/mayfly-db/mayfly/cell"
)

func TestTimestampTies(t *testing.T) {
	value := func(s string) []byte { return []byte(s) }
	expired := cell.New(1, value("z"), 5, 10, 300)
	expired.Expire()
	// Each supersedes all that come before it.
	ranked := []cell.Cell{
		cell.Tombstone(1, 4, 999),
		cell.New(1, value("a"), 5, 10, cell.Never),
		cell.New(1, value("\xff"), 5, 10, cell.Never),
		cell.New(1, value("z"), 5, 10, 100),
		cell.New(1, value("a"), 5, 10, 200),
		cell.New(1, value("a"), 5, 20, 200), // the shorter TTL
		expired,
		cell.New(1, value("a"), 5, 10, 400),
		cell.Tombstone(1, 5, 1),
		cell.Tombstone(1, 5, 2),
		cell.New(1, value(""), 6, 10, 11),
	}
	for i := range ranked {
		for j := range ranked {
			if got := ranked[i].Supersedes(&ranked[j]); got != (i > j) {
				t.Errorf("%+v supersedes %+v = %v", ranked[i], ranked[j], got)
			}
		}
	}
}

func randomRow(random *rand.Rand) *cell.Row {
	row := new(cell.Row)
	for column := range cell.ColumnID(4) {
		timestamp, now := random.Int64N(4)-1, cell.Instant(random.IntN(2))
		var value []byte
		if column != cell.Marker {
			value = []byte{byte(random.IntN(2))}
		}
		switch random.IntN(5) {
		case 0:
			row.Cells = append(row.Cells, cell.New(column, value, timestamp, now, cell.Never))
		case 1:
			row.Cells = append(row.Cells, cell.New(column, value, timestamp, now, cell.Instant(2+random.IntN(2))))
		case 2:
			row.Cells = append(row.Cells, cell.Tombstone(column, timestamp, now))
		}
	}
	if random.IntN(4) == 0 {
		row.Deletion = cell.Deletion{Scope: cell.RowScope, Timestamp: random.Int64N(4) - 1, Date: cell.Instant(random.IntN(2))}
	}
	return row
}

// Flushes and compactions merge versions in any order and grouping.
func TestMergeOrderDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	merge := func(a, b []byte) []byte {
		var left, right cell.Row
		if err := errors.Join(left.Decode(a), right.Decode(b)); err != nil {
			t.Fatal(err)
		}
		left.Merge(&right)
		return left.Append(nil)
	}
	for range 20000 {
		a, b, c := randomRow(random).Append(nil), randomRow(random).Append(nil), randomRow(random).Append(nil)
		if one, other := merge(merge(a, b), c), merge(b, merge(c, a)); !bytes.Equal(one, other) {
			t.Fatalf("merging %x, %x and %x gives both %x and %x", a, b, c, one, other)
		}
	}
}

// These bytes are the examples in docs/format/rows.md.
func TestStoredBytes(t *testing.T) {
	const now, stamp = 1893456000000, 1893456000000000
	partition := cell.Key(nil).AppendPartition(-2, []byte("ab"))
	row := cell.Row{Cells: []cell.Cell{
		cell.New(cell.Marker, nil, stamp, now, now+5000),
		cell.New(1, []byte("x"), stamp, now, now+5000),
		cell.New(2, []byte("y"), stamp+1, now, cell.Never),
		cell.Tombstone(3, stamp+1, now),
	}}
	span := cell.Span{Start: partition, End: bytes.Clone(partition), Deletion: cell.Deletion{Scope: cell.PartitionScope, Timestamp: stamp, Date: now}}
	span.End = span.End.AppendEnd()
	for want, got := range map[string][]byte{
		"017ffffffffffffffe02616202": cell.Key(bytes.Clone(partition)).AppendRegular(),
		"00" + "000006ba169447200000904e" + "0c0178" + "150006ba16944720010179" + "1a0006ba169447200100": row.Append(nil),
		"027ffffffffffffffe026162ff": span.AppendKey(nil),
		"030006ba169447200000":       span.Append(nil),
	} {
		if hex.EncodeToString(got) != want {
			t.Errorf("got %x, want %s", got, want)
		}
	}
}

func FuzzRowDecode(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(randomRow(random).Append(nil))
	}
	f.Add([]byte{0x08})
	f.Fuzz(func(t *testing.T, data []byte) {
		var row, again cell.Row
		if err := row.Decode(data); err != nil {
			if !errors.Is(err, cell.ErrCorrupt) {
				t.Fatalf("error %v is not ErrCorrupt", err)
			}
			return
		}
		if err := again.Decode(row.Append(nil)); err != nil || len(again.Cells) != len(row.Cells) {
			t.Fatalf("%x does not survive re-encoding: %v", data, err)
		}
	})
}

func TestTimelineErrsLateAndByAnEighthAtMost(t *testing.T) {
	const origin = 1_000_000_000
	random := rand.New(rand.NewPCG(5, 6))
	var timeline cell.Timeline
	var instants []cell.Instant
	for range 5000 {
		at := origin + cell.Instant(random.Int64N(1<<random.IntN(30)))
		timeline.Add(origin, at, 1, 10)
		instants = append(instants, at)
	}
	through := func(now cell.Instant) (count int64) {
		for _, at := range instants {
			if at <= now {
				count++
			}
		}
		return count
	}
	for _, now := range instants[:200] {
		cells, size := timeline.Through(now)
		if least := through(now - (now-origin)/8 - 1); cells > through(now) || cells < least || size != 10*cells {
			t.Fatalf("through %d: %d cells and %d bytes, want %d to %d cells", now, cells, size, least, through(now))
		}
	}
	if len(timeline) > 8*30 {
		t.Errorf("%d steps", len(timeline))
	}
}
