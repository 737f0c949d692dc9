package client

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

var cassandra = flag.String("cassandra", "", "also test against the node of scripts/cassandra at this `address`")

const testKeyspace = "conf_client"

// node runs statements in testKeyspace, and fails the test if they are refused.
type node struct {
	*testing.T
	session *Session
}

func (n node) run(req session.Request, values ...[]byte) *session.Result {
	n.Helper()
	for _, value := range values {
		req.Values = append(req.Values, session.Value{Bytes: value})
	}
	var res session.Result
	if err := n.session.Execute(n.Context(), &req, &res); err != nil {
		n.Errorf("%s: %v", req.CQL, err)
	}
	return &res
}

func (n node) query(cql string) *session.Result {
	n.Helper()
	return n.run(session.Request{CQL: cql, Keyspace: testKeyspace})
}

func (n node) prepare(cql string) session.Request {
	n.Helper()
	p, err := n.session.Prepare(n.Context(), &session.Request{CQL: cql, Keyspace: testKeyspace})
	if err != nil {
		n.Fatal(err)
	}
	return session.Request{Prepared: p}
}

func TestAgainstCassandra(t *testing.T) {
	if *cassandra == "" {
		t.Skip("needs -cassandra")
	}
	for _, options := range []Options{
		{Version: protocol.V3}, {Version: protocol.V4}, {Version: protocol.V5},
		{Version: protocol.V3, Compression: protocol.Snappy},
		{Version: protocol.V4, Compression: protocol.LZ4},
		{Version: protocol.V5, Compression: protocol.LZ4},
	} {
		t.Run(fmt.Sprintf("v%d%s", options.Version, options.Compression), func(t *testing.T) {
			options.Dial, options.User, options.Password = Dialer("tcp", *cassandra, nil), "cassandra", "cassandra"
			n := node{t, open(t, options)}
			n.run(session.Request{CQL: "DROP KEYSPACE IF EXISTS " + testKeyspace})
			n.run(session.Request{CQL: "CREATE KEYSPACE " + testKeyspace + " WITH replication = {'class': 'SimpleStrategy'}"})
			n.query("CREATE TABLE t (k int PRIMARY KEY, v blob)")
			n.checkConcurrentValues()
			n.checkPagingAndWarnings()
			n.checkKeyspaces()
			n.checkBatch()
			n.checkSchemaChanges()
		})
	}
}

const concurrentRows = 200

func (n node) checkConcurrentValues() {
	insert, get := n.prepare("INSERT INTO t (k, v) VALUES (?, ?)"), n.prepare("SELECT v FROM t WHERE k = ?")
	var group sync.WaitGroup
	for k := range concurrentRows {
		group.Go(func() {
			value := make([]byte, k*k)
			if k < 4 {
				value = make([]byte, 400_000) // several segments
			}
			_, _ = rand.NewChaCha8([32]byte{byte(k)}).Read(value[:len(value)*(k%2)])
			key := types.AppendInt32(nil, int32(k))
			n.run(insert, key, value)
			if res := n.run(get, key); res.Len() != 1 || !bytes.Equal(res.Row(0)[0], value) {
				n.Errorf("row %d came back changed", k)
			}
		})
	}
	group.Wait()
}

func (n node) checkPagingAndWarnings() {
	rows, pages := 0, 0
	scan := session.Request{CQL: "SELECT k FROM t", Keyspace: testKeyspace, PageSize: 70}
	err := session.EachPage(n.Context(), n.session, scan, func(page *session.Result) error {
		rows, pages = rows+page.Len(), pages+1
		return nil
	})
	if err != nil || rows != concurrentRows || pages != 3 {
		n.Errorf("%d rows in %d pages, %v", rows, pages, err)
	}
	if warnings := n.query("SELECT COUNT(*) FROM t").Warnings; (len(warnings) > 0) != (n.session.options.Version >= protocol.V4) {
		n.Errorf("warnings: %q", warnings)
	}
}

func (n node) checkKeyspaces() {
	if got := n.run(session.Request{CQL: "/* first */ use " + testKeyspace}).Keyspace; got != testKeyspace {
		n.Errorf("USE chose %q", got)
	}
	err := n.session.Execute(n.Context(), &session.Request{CQL: "SELECT k FROM t"}, new(session.Result))
	if !errors.Is(err, cqlerr.Invalid) {
		n.Errorf("after USE, a request with no keyspace gave %v", err)
	}
	if tables := n.query("DESCRIBE TABLES").Len(); tables != 1 {
		n.Errorf("DESCRIBE listed %d tables", tables)
	}
}

func (n node) checkBatch() {
	insert := n.prepare("INSERT INTO t (k) VALUES (?)").Prepared
	n.query("ALTER TABLE t WITH gc_grace_seconds = 100000") // evicts insert
	n.run(session.Request{Keyspace: testKeyspace, Batch: &session.Batch{Statements: []session.BatchStatement{
		{Prepared: insert, Values: []session.Value{{Bytes: types.AppendInt32(nil, -1)}}},
		{CQL: "INSERT INTO t (k) VALUES (-2)"},
	}}})
	if rows := n.query("SELECT k FROM t WHERE k IN (-1, -2)").Len(); rows != 2 {
		n.Errorf("the batch wrote %d rows", rows)
	}
}

func (n node) checkSchemaChanges() {
	get, update := n.prepare("SELECT * FROM t WHERE k = 9"), n.prepare("UPDATE t SET v = ? WHERE k = 9")
	n.query("ALTER TABLE t ADD w int")
	for range 2 {
		if res := n.run(get); len(res.Columns) != 3 || res.Len() != 1 {
			n.Errorf("after ALTER: %d rows of %v", res.Len(), res.Columns)
		}
	}
	n.query("DROP TABLE t")
	n.query("CREATE TABLE t (k int PRIMARY KEY, v int)")
	update.Values = []session.Value{{Bytes: []byte("blob")}}
	if err := n.session.Execute(n.Context(), &update, new(session.Result)); !errors.Is(err, cqlerr.Invalid) {
		n.Errorf("a blob bound to what is now an int gave %v", err)
	}
}
