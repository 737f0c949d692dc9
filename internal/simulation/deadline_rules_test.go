package simulation

import (
	"fmt"
	"testing"
)

// A new rule and the log each make a pass over the rows. Here both come and go so
// often that writes, deadlines and power cuts fall within those passes.
func TestExpiryLogAsRulesComeAndGo(t *testing.T) {
	eachStrategy(t, func(t *testing.T, options string) {
		eachSeed(t, 2, func(t *testing.T, seed uint64) {
			w := newTimedWorld(t, seed, options)
			if seed%2 == 0 {
				w.disk.cutWithin(200)
			}
			for range *stepCount {
				switch choice := w.random.IntN(100); {
				case choice < 12:
					w.toggleRule()
				case choice < 14, choice < 30 && !w.possible[0].logging:
					w.toggleLog()
				}
				w.step()
			}
			if w.checkLog(); len(w.entries) == 0 {
				t.Error("nothing was logged")
			}
		})
	})
}

func (w *timedWorld) toggleRule() {
	if w.possible[0].period != forever/2 {
		w.alter("DROP EXPIRY IF EXISTS old", func(m *timeline) { m.period, m.paused = forever/2, false })
		return
	}
	period := pick(w.random, int64(0), 1000, 2000, 5000)
	w.alter(fmt.Sprintf("CREATE EXPIRY IF NOT EXISTS old ON timed (at) AFTER %dms", period), func(m *timeline) {
		m.period = period
		for key, row := range m.rows {
			if _, live := row.cells["at"]; !live {
				m.rows[key] = timedRow{row.cells, forever}
			}
		}
	})
}

func (w *timedWorld) toggleLog() {
	on, period := !w.possible[0].logging, "0"
	if on {
		period = "30d"
	}
	w.alter("ALTER TABLE timed WITH expiry_log = '"+period+"'", func(m *timeline) { m.logging = on })
}
