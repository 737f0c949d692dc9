package differential_test

import (
	"context"
	"flag"
	"testing"

	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential"
)

var (
	cassandra  = flag.String("cassandra", "", "compare with the node of scripts/cassandra at this `address`")
	seed       = flag.Uint64("seed", 1, "the seed of the first history")
	statements = flag.Int("statements", 20_000, "how many statements to send")
	length     = flag.Int("length", 10_000, "how many steps a history has")
	histories  = flag.Int("histories", 4, "how many histories run at once")
	shrink     = flag.Int("shrink", 3, "how many disagreements to shrink")
)

func TestAgainstCassandra(t *testing.T) {
	if *cassandra == "" {
		t.Skip("needs -cassandra")
	}
	node, err := client.Open(t.Context(), client.Options{Dial: client.Dialer("tcp", *cassandra, nil)})
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	// The generated tables make Cassandra flush and compact on its own.
	reference := conformance.Target{Session: node, Maintain: leaveAlone}
	report := run(t, differential.Options{
		Reference: reference, Subject: openStore(t),
		Seed: *seed, Statements: *statements, Length: *length, Parallel: *histories, Shrink: *shrink,
	})
	t.Logf("\n%v", report)
	requireAgreement(t, report)
}

func leaveAlone(context.Context, string, string) error { return nil }
