package cassandra

import (
	"strings"
	"testing"
)

func TestPlace(t *testing.T) {
	var ring []member
	for _, name := range []string{"e1a", "e1b", "w1c", "e1d", "e2e", "w1f"} {
		ring = append(ring, member{address: name, dataCenter: name[:1], rack: name[1:2]})
	}
	const topology = "org.apache.cassandra.locator.NetworkTopologyStrategy"
	for want, replication := range map[string]map[string]string{
		"e1a e1b w1c":     {"class": "SimpleStrategy", "replication_factor": "3"},
		"e1a w1c e2e":     {"class": topology, "e": "2", "w": "1"},
		"e1a e1b e2e":     {"class": topology, "e": "3/1"},
		"e1a w1c w1f":     {"class": topology, "e": "1", "w": "5"},
		"e1a e1b e1d e2e": {"class": topology, "e": "4", "w": "0"},
	} {
		if got, err := place(ring, replication); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%v: got %v and %v, want %s", replication, got, err, want)
		}
	}
}
