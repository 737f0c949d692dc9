package differential_test

import (
	"context"
	"errors"
	"flag"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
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
	flush      = flag.Duration("flush", 10*time.Second, "how often Cassandra flushes each table")
	shrink     = flag.Int("shrink", 3, "how many disagreements to shrink")
)

var only []uint64

func init() {
	flag.Func("only", "run just this `seed`; may be repeated", func(text string) error {
		seed, err := strconv.ParseUint(text, 10, 64)
		only = append(only, seed)
		return err
	})
}

func TestAgainstCassandra(t *testing.T) {
	if *cassandra == "" {
		t.Skip("needs -cassandra")
	}
	node := &connections{nodes: map[string]*client.Session{}}
	defer node.Close()
	// The generated tables make Cassandra flush and compact on its own.
	reference := conformance.Target{Session: node, Maintain: leaveAlone}
	report := run(t, differential.Options{
		Reference: reference, Subject: openStore(t),
		Seed: *seed, Only: only, Statements: *statements, Length: *length, Parallel: *histories, FlushPeriod: *flush, Shrink: *shrink,
	})
	t.Logf("\n%v", report)
	requireAgreement(t, report)
}

// connections is a session with a connection for each keyspace, and so for each
// history. Cassandra hangs up after it refuses a paging state that it gave out,
// which would fail the requests of other histories.
type connections struct {
	mu    sync.Mutex
	nodes map[string]*client.Session
}

func (c *connections) to(ctx context.Context, keyspace string) (*client.Session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nodes[keyspace] == nil {
		node, err := client.Open(ctx, client.Options{Dial: client.Dialer("tcp", *cassandra, nil)})
		if err != nil {
			return nil, err
		}
		c.nodes[keyspace] = node
	}
	return c.nodes[keyspace], nil
}

func (c *connections) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	node, err := c.to(ctx, req.Keyspace)
	if err != nil {
		return err
	}
	if err = node.Execute(ctx, req, res); errors.Is(err, cqlerr.Protocol) {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.nodes, req.Keyspace)
		node.Close()
	}
	return err
}

func (c *connections) Prepare(ctx context.Context, req *session.Request) (*session.Prepared, error) {
	node, err := c.to(ctx, req.Keyspace)
	if err != nil {
		return nil, err
	}
	return node.Prepare(ctx, req)
}

func (c *connections) Close() (err error) {
	for _, node := range c.nodes {
		err = errors.Join(err, node.Close())
	}
	return err
}

func leaveAlone(context.Context, string, string) error { return nil }
