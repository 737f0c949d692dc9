package engine

import (
	"context"
	"math/bits"
	"slices"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/reader"
)

// hiddenEstimate says which of a file's sample rows other files hide. What is
// hidden stays so, which means that each pair of files is compared just once.
// Table.planMu guards it.
type hiddenEstimate struct {
	samples  uint64 // one bit each
	compared uint64 // the serial of the newest file looked at
}

// describeHidden is describe with File.Hidden filled in. The caller holds planMu,
// and keeps the files open.
func (t *Table) describeHidden(ctx context.Context, files []*file) ([]*compaction.File, error) {
	described := describe(files)
	for i, f := range files {
		if newest := files[len(files)-1].serial; f.estimate.compared < newest && damageIn(files) == nil {
			hiders := slices.DeleteFunc(slices.Clone(files), func(other *file) bool {
				return other == f || other.serial <= f.estimate.compared || other.Newest < f.Oldest
			})
			if err := t.sampleHidden(ctx, f, sourcesOf(hiders)); err != nil {
				return nil, err
			}
			f.estimate.compared = newest
		}
		if len(f.Samples) > 0 {
			described[i].Hidden = float64(bits.OnesCount64(f.estimate.samples)) / float64(len(f.Samples))
		}
	}
	return described, nil
}

// sampleHidden marks the samples of f that the hiders hide most of.
func (t *Table) sampleHidden(ctx context.Context, f *file, hiders []cell.Source) error {
	var others reader.Reader
	others.Open(ctx, hiders, t.Policy(), 0, nil)
	defer others.Close()
	var own cell.Finder
	own.Open(f.reader, cell.Filter{})
	defer own.Close()

	var row cell.Row
	for i, key := range f.Samples {
		if !slices.ContainsFunc(hiders, func(hider cell.Source) bool { return hider.MayContain(key) }) {
			continue
		}
		if !own.Seek(key) {
			return own.Err()
		}
		if err := row.Decode(own.Value()); err != nil {
			return err
		}
		if err := others.DropHidden(key, &row); err != nil {
			return err
		}
		if row.Empty() || 2*(len(key)+len(row.Append(nil))) <= len(key)+len(own.Value()) {
			f.estimate.samples |= 1 << i
		}
	}
	return nil
}
