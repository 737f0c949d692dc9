package main

import (
	"fmt"
	"time"
)

// smallBudget keeps ten times the budget quick to write. The large mass expiry
// has as much against the default one.
const smallBudget = 64 << 20

func (r *report) addPeakMemory(title string, s *server, budget int) error {
	_, peak, err := s.memory()
	if err == nil {
		r.add(measure{title + ": peak memory", byteSize, "budget", 1}, peak, float64(budget))
	}
	return err
}

// memoryUnderLoad fills a server, then writes to it, reads it and scans it.
func memoryUnderLoad(r *round) error {
	c, err := startMayfly(r, driverConnections, periodicSync, fmt.Sprint("--memory-limit=", smallBudget))
	if err != nil {
		return err
	}
	load := sessionLoad{c, r.scaled(10 * smallBudget / (len(session{}.key) + len(session{}.text)))}
	if err := c.exec(createSessions); err != nil {
		return err
	}
	if err := c.loadSessions(0, load.written, func(int) time.Time { return time.Now().Add(sessionTTL) }); err != nil {
		return err
	}
	if _, err := load.write(r, r.scaled(500_000)); err != nil {
		return err
	}
	reads, err := load.read(r, 2*rateTime)
	if err != nil {
		return err
	}
	rows, err := c.count()
	if err := expect(rows == load.written, err); err != nil {
		return err
	}
	const title = "Ten times the budget in data"
	r.report.add(measure{work: title + ": point reads", unit: perSecond}, reads.perSecond, 0)
	return r.report.addPeakMemory(title, c.server, smallBudget)
}
