package compaction_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/sstable"
)

const (
	megabyte = 1 << 20
	now      = cell.Instant(100 * 24 * 3600_000)
)

type trait func(*compaction.File)

// file describes a file of permanent rows that spans all keys, unless its
// traits say otherwise.
func file(megabytes int64, traits ...trait) *compaction.File {
	f := &compaction.File{Size: megabytes * megabyte, Stats: &sstable.Stats{Bytes: megabytes * megabyte, Created: now}}
	f.First, f.Last, f.LiveUntil, f.Census.LiveCells = cell.FirstKey, cell.EndKey, cell.Never, 100
	f.Newest = 1000 * int64(now)
	for _, apply := range traits {
		apply(f)
	}
	return f
}

func level(n int, first, last int64) trait {
	return func(f *compaction.File) {
		f.Level, f.First, f.Last = n, cell.Key(nil).AppendToken(first), cell.Key(nil).AppendToken(last)
	}
}

func written(ago time.Duration) trait {
	return func(f *compaction.File) { f.Created, f.Newest = now.Add(-ago), 1000*int64(now.Add(-ago)) }
}

// expiring makes a percentage of the file expire, after written.
func expiring(percent int64, in time.Duration) trait {
	return func(f *compaction.File) {
		f.Expiries.Add(f.Created, now.Add(in), percent, f.Bytes*percent/100)
		f.Dates.Add(f.Created, f.Created, percent, 0)
		if percent == 100 {
			f.LiveUntil = now.Add(in)
		}
	}
}

func blockedByFirst() trait {
	return func(f *compaction.File) { f.Blockers, f.Unpurged = []uint64{1}, f.Bytes }
}

func hidden(share float64) trait { return func(f *compaction.File) { f.Hidden = share } }

func options(text string) map[string]string {
	values := map[string]string{}
	class, rest, _ := strings.Cut(text, " ")
	for _, pair := range strings.Fields(rest) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	values["class"] = class + "CompactionStrategy"
	return values
}

func TestPicks(t *testing.T) {
	const day = 24 * time.Hour
	type files = []*compaction.File
	for _, test := range []struct {
		options string
		files   files
		want    string // the numbers, from 1, of the files picked
	}{
		{"SizeTiered", files{file(100), file(110), file(90), file(1000)}, "[]"},
		{"SizeTiered", files{file(100), file(110), file(1000), file(90), file(120)}, "[1 2 4 5]"},
		{"SizeTiered", files{file(1), file(40), file(5), file(20)}, "[1 2 3 4]"},
		{"SizeTiered min_sstable_size=0", files{file(1), file(40), file(5), file(20)}, "[]"},
		{"SizeTiered min_threshold=2 max_threshold=2", files{file(3), file(1), file(2)}, "[2 3]"},
		{"SizeTiered", files{file(1), file(1, written(day), expiring(100, 0))}, "[2]"},
		{"SizeTiered", files{file(1, written(day), expiring(30, 0)), file(1, written(day), expiring(50, 0))}, "[2]"},
		{"SizeTiered", files{file(1, written(time.Hour), expiring(50, 0)), file(1, written(day), expiring(10, 0))}, "[]"},
		{"SizeTiered", files{file(1), file(1, written(day), expiring(50, 0), blockedByFirst())}, "[]"},
		{"SizeTiered unchecked_tombstone_compaction=true", files{file(1), file(1, written(day), expiring(50, 0), blockedByFirst())}, "[2]"},

		{"Leveled", files{file(1), file(1), file(1), file(100, level(1, 0, 9))}, "[]"},
		{"Leveled", files{file(200, level(0, 5, 15)), file(100, level(1, 0, 9)), file(100, level(1, 20, 29))}, "[1 2]"},
		{"Leveled sstable_size_in_mb=10", files{
			file(60, level(1, 0, 9)), file(60, level(1, 10, 19)), file(500, level(2, 0, 9)), file(50, level(2, 10, 19)),
		}, "[2 4]"},

		{"TimeWindow", files{file(1, written(3*day)), file(1, written(2*day)), file(1), file(1)}, "[]"},
		{"TimeWindow", files{file(1, written(day)), file(900, written(day-time.Hour)), file(1)}, "[1 2]"},
		{"TimeWindow compaction_window_unit=HOURS", files{file(1, written(day)), file(900, written(day-time.Hour)), file(1)}, "[]"},
		{"TimeWindow", files{file(1, written(day), expiring(50, 0))}, "[]"},
		{"TimeWindow tombstone_threshold=0.2", files{file(1, written(day), expiring(50, 0))}, "[1]"},

		{"Unified", files{file(20), file(20), file(20), file(100), file(100)}, "[]"},
		{"Unified", files{file(20), file(20), file(20), file(20), file(100)}, "[1 2 3 4]"},
		{"Unified scaling_parameters=L10", files{file(20), file(100), file(1000)}, "[1 2]"},
		{"Unified scaling_parameters=T4,L4", files{file(20), file(20), file(100), file(200)}, "[3 4]"},

		{"Expiry", files{file(20), file(20), file(20), file(20)}, "[1 2 3 4]"},
		{"Expiry", slices.Repeat(files{file(20, expiring(100, day))}, 4), "[]"},
		{"Expiry", files{file(20, written(time.Hour), expiring(10, 0)), file(20, written(time.Hour), expiring(30, 0))}, "[2]"},
		{"Expiry", files{file(20, hidden(0.2)), file(20, hidden(0.5))}, "[2]"},
		{"Expiry", files{file(20, written(day), expiring(100, time.Hour), hidden(0.5))}, "[]"},
		{"Expiry", files{file(4), file(1, blockedByFirst())}, "[1 2]"},
		{"Expiry", files{file(6, written(time.Hour)), file(1, blockedByFirst())}, "[]"},
		{"Expiry", files{file(6, written(4*time.Hour)), file(1, blockedByFirst())}, "[1]"},
		{"Expiry", files{file(2000, written(day-time.Hour)), file(1, blockedByFirst())}, "[]"},
		{"Expiry", files{file(2000, written(day)), file(1, blockedByFirst())}, "[1]"},
		{"Expiry", files{file(2000, written(day), expiring(100, day)), file(1, blockedByFirst())}, "[]"},
	} {
		table := &compaction.Table{Policy: new(cell.Policy), Now: now, FlushSize: 32 * megabyte}
		for i, f := range test.files {
			numbered := *f
			numbered.Number, numbered.Run = uint64(i+1), uint64(i+1)
			table.Files = append(table.Files, &numbered)
		}
		strategy, err := compaction.New(options(test.options))
		if err != nil {
			t.Fatal(err)
		}
		var picked []uint64
		if task := strategy.Pick(table); task != nil {
			for _, f := range task.Files {
				picked = append(picked, f.Number)
			}
		}
		if slices.Sort(picked); fmt.Sprint(picked) != test.want {
			t.Errorf("%s picked %v of %d files, want %s", test.options, picked, len(test.files), test.want)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"Expiry bucket_low=1":                                  "[bucket_low] are not understood by ExpiryCompactionStrategy",
		"Unified scaling_parameters=T4,X":                      "Scaling parameter X",
		"Unified scaling_parameters=L1":                        "cannot be lower than 2",
		"Unified target_sstable_size=big":                      "target_sstable_size big",
		"TimeWindow unsafe_aggressive_sstable_expiration=true": "can bring deleted data back",
		"Leveled fanout_size=99999999999999999999":             "not a parsable int",
	} {
		if _, err := compaction.New(options(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
