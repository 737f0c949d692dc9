package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const (
	day = 24 * time.Hour

	// shrink divides every size that compaction depends on, so that a million
	// rows behave as 128 million would. Times are not scaled.
	shrink = 128

	steadySteps = 5000
)

// ttlMix has each TTL as often as its share of the writes.
type ttlMix struct {
	name string
	ttls []time.Duration
}

func percent(share int, ttl time.Duration) []time.Duration {
	return slices.Repeat([]time.Duration{ttl}, share)
}

// The mixes are from Twitter's public cache statistics (twitter/cache-trace, CC BY).
var ttlMixes = []ttlMix{
	{"one TTL", percent(100, time.Hour)},
	{"Twitter cluster 4", slices.Concat(percent(39, time.Minute), percent(24, 5*time.Minute), percent(12, 10*time.Minute),
		percent(13, time.Hour), percent(9, 4*time.Hour), percent(3, day))},
	{"Twitter cluster 52", slices.Concat(percent(7, 12*time.Hour), percent(65, day), percent(27, 14*day))},
}

// upkeep is the SSTables' size as a multiple of the live data's, and the bytes
// that compactions wrote.
type upkeep struct{ mean, worst, rewritten float64 }

// tableOptions gives the time-window strategy the 30 windows that Cassandra's
// manual advises.
func (m ttlMix) tableOptions(strategy string) string {
	options := map[string]string{"class": strategy}
	if strategy == compaction.TimeWindow {
		options["compaction_window_unit"] = "MINUTES"
		options["compaction_window_size"] = fmt.Sprintf("%.0f", slices.Max(m.ttls).Minutes()/30)
	}
	return " WITH gc_grace_seconds = 0 AND compaction = " + types.QuoteMap(compaction.Shrink(options, shrink))
}

// sample is a table at one moment.
type sample struct{ bytes, liveRows float64 }

// feed writes at a steady rate for three times the longest TTL, and samples the
// table from when the first of those has passed.
func (m ttlMix) feed(r *round, c *cqlStore, store *engine.Store, table *engine.Table) (samples []sample, err error) {
	longest, rows := slices.Max(m.ttls), r.scaled(1_000_000)
	step := (3 * longest / time.Duration(min(steadySteps, rows/10))).Truncate(time.Second)
	steps, live, dying := int(3*longest/step), 0, map[int]int{}
	insert, s := c.prepare(insertSession), new(session)
	for i := range steps {
		for n := i * rows / steps; n < (i+1)*rows/steps; n++ {
			ttl := m.ttls[scatter(n, len(m.ttls))]
			s.fill(n)
			if err := insert.run(sessionArgs(s, int(ttl.Seconds()))...); err != nil {
				return nil, err
			}
			live++
			dying[i+int((ttl-1)/step)]++
		}
		if err := store.AdvanceClock(r, step); err != nil {
			return nil, err
		}
		if live -= dying[i]; i >= steps/3 {
			samples = append(samples, sample{float64(table.Usage().Bytes), float64(live)})
		}
	}
	counted, err := c.count()
	return samples, expect(counted == live, err)
}

func (m ttlMix) under(r *round, strategy string) (u upkeep, err error) {
	options := engine.Options{InMemory: true, TestClock: true, Foreground: true}
	if err := options.Shrink(shrink); err != nil {
		return u, err
	}
	c, store, err := openLocal(r, options)
	if err == nil {
		err = c.exec(createSessions + m.tableOptions(strategy))
	}
	if err != nil {
		return u, err
	}
	tables := store.Catalog().Tables
	table := store.Table(tables[slices.IndexFunc(tables, func(t engine.TableSpec) bool { return t.Name == "bench.sessions" })].ID)
	samples, err := m.feed(r, c, store, table)
	if err != nil {
		return u, err
	}
	u.rewritten = float64(table.Usage().CompactedBytes)

	// A live row's size is what it takes once nothing else is stored.
	if err := c.exec("ALTER TABLE bench.sessions"+m.tableOptions(compaction.SizeTiered), "CALL compact()"); err != nil {
		return u, err
	}
	rowBytes := float64(table.Usage().Bytes) / samples[len(samples)-1].liveRows
	for _, s := range samples {
		ratio := s.bytes / (s.liveRows * rowBytes)
		u.mean, u.worst = u.mean+ratio/float64(len(samples)), max(u.worst, ratio)
	}
	return u, nil
}

func steadyLoad(r *round) error {
	for _, mix := range ttlMixes {
		upkeeps := map[string]upkeep{}
		for _, strategy := range []string{compaction.Expiry, compaction.SizeTiered, compaction.TimeWindow} {
			err := r.within(func() (err error) {
				upkeeps[strategy], err = mix.under(r, strategy)
				return err
			})
			if err != nil {
				return fmt.Errorf("%s, %s: %w", mix.name, strategy, err)
			}
		}
		add := func(peer string, spaceTarget float64, theirs upkeep) {
			ours, title := upkeeps[compaction.Expiry], "Steady load, "+mix.name+": SSTables over live data, "
			r.report.add(measure{title + "mean", multiple, peer, spaceTarget}, ours.mean, theirs.mean)
			r.report.add(measure{title + "worst", multiple, peer, spaceTarget}, ours.worst, theirs.worst)
		}
		add("limit", 1, upkeep{mean: 1.25, worst: 1.25})
		add("size-tiered", 0, upkeeps[compaction.SizeTiered])
		add("time-window", 0, upkeeps[compaction.TimeWindow])
		title, ours := "Steady load, "+mix.name+": bytes rewritten", upkeeps[compaction.Expiry].rewritten
		r.report.add(measure{title, byteSize, "size-tiered", 2}, ours, upkeeps[compaction.SizeTiered].rewritten)
		r.report.add(measure{title, byteSize, "time-window", 1}, ours, upkeeps[compaction.TimeWindow].rewritten)
	}
	return nil
}
