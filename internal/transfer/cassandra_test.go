package transfer_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/protocol"
	"github.com/mayfly-db/mayfly/internal/transfer"
	"github.com/mayfly-db/mayfly/internal/transfer/migrate"
)

var (
	cassandraAddress = flag.String("cassandra", "", "also test against the Cassandra node at this `HOST:PORT`")
	threeNodes       = flag.Bool("three-nodes", false, "also start three Cassandra nodes on 127.0.0.11 to 13, and migrate to them")
)

func connect(t *testing.T, address string) end {
	s, err := cassandra.Connect(t.Context(), cassandra.Options{Addresses: []string{address}})
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return end{transfer.Endpoint{Session: s}, t, fmt.Sprintf("transfer_%d", time.Now().UnixNano())}
}

// storeAndNode returns a store on real time and a Cassandra node, with one name of a keyspace.
func storeAndNode(t *testing.T) (store, node end) {
	if *cassandraAddress == "" {
		t.Skip("needs -cassandra")
	}
	store, node = newStore(t, engine.Options{}), connect(t, *cassandraAddress)
	store.keyspace = node.keyspace
	t.Cleanup(func() {
		must(t, node.Execute(context.Background(), &session.Request{CQL: "DROP KEYSPACE IF EXISTS " + node.keyspace}, new(session.Result)))
	})
	return store, node
}

func wantAnHour(e end, query string) {
	const want = 3600
	e.t.Helper()
	if got, err := strconv.Atoi(e.run(query)); err != nil || got > want+1 || got < want-60 {
		e.t.Errorf("%s: got %d (%v), want about %d", query, got, err, want)
	}
}

func TestMigrateToCassandra(t *testing.T) {
	store, node := storeAndNode(t)
	store.createApp()
	for range 2 {
		store.migrate(node, migrate.Options{})
		wantEqual(t, node.run(readApp), store.run(readApp))
	}
	wantAnHour(node, `SELECT ttl(v) FROM "Wide" WHERE v = 'x'`)
	wantError(t, node.load(store.dump()), "migrate")
}

func TestMigrateFromCassandra(t *testing.T) {
	store, node := storeAndNode(t)
	node.createApp()
	loaded := newStore(t, engine.Options{})
	loaded.keyspace = node.keyspace
	for range 2 {
		node.migrate(store, migrate.Options{})
		wantEqual(t, store.run(readApp), node.run(readApp))
		must(t, loaded.load(node.dump()))
		wantEqual(t, loaded.run(readApp), node.run(readApp))
	}
	wantAnHour(store, `SELECT ttl(v) FROM "Wide" WHERE v = 'x'`)
}

func TestMigrateToCassandraResumes(t *testing.T) {
	store, node := storeAndNode(t)
	checkResume(t, store.createLedger(500), node)
}

func TestCassandraNeedsChoices(t *testing.T) {
	store, node := storeAndNode(t)
	store.create(`CREATE TABLE jobs (k int PRIMARY KEY, done timestamp, tags set<text>) WITH purge_within = '10m';
		CREATE TABLE logged (k int PRIMARY KEY) WITH expiry_log = '1d';
		CREATE EXPIRY old ON jobs (done) AFTER 1h;
		INSERT INTO jobs (k, done, tags) VALUES (1, toTimestamp(now()), {'a'});
		INSERT INTO jobs (k, done) VALUES (2, '2200-01-01');
		INSERT INTO jobs (k, tags) VALUES (3, {'b'})`)
	_, err := store.prepare(node, migrate.Options{})
	wantError(t, err, "--rules-as-ttls", "purge_within; --drop-options", "expiry_log; --drop-options", "the row (2) expires at 2200")
	wantEqual(t, node.outside().run("SELECT * FROM system_schema.keyspaces WHERE keyspace_name = '"+node.keyspace+"'"), "")
	store.migrate(node, migrate.Options{RulesAsTTLs: true, DropOptions: true, CapTTLs: true})
	wantAnHour(node, "SELECT ttl(done) FROM jobs WHERE k = 1")
	wantAnHour(node, "SELECT ttl(tags['a']) FROM jobs WHERE k = 1")
	wantEqual(t, node.run("SELECT ttl(tags['b']) FROM jobs WHERE k = 3"), "null")
}

// nodeScript starts or stops one of three nodes.
func nodeScript(dir string, node int, action string) error {
	cmd := exec.Command("../../scripts/cassandra", action)
	cmd.Env = append(os.Environ(), "CASSANDRA_SEEDS=127.0.0.11,127.0.0.12,127.0.0.13", "CASSANDRA_HEAP=512M",
		"CASSANDRA_QUICK=0", // or a node that is killed loses its schema
		"CASSANDRA_PORT=19142", "CASSANDRA_STORAGE_PORT=17100", fmt.Sprint("CASSANDRA_JMX_PORT=1721", node),
		fmt.Sprint("CASSANDRA_ADDRESS=127.0.0.1", node), "CASSANDRA_DATA="+filepath.Join(dir, strconv.Itoa(node)))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s node %d: %w\n%s", action, node, err, output)
	}
	return nil
}

func everyNode(dir, action string) error {
	var group errgroup.Group
	for node := 1; node <= 3; node++ {
		group.Go(func() error { return nodeScript(dir, node, action) })
	}
	return group.Wait()
}

func TestMigrateWhileANodeRestarts(t *testing.T) {
	if !*threeNodes {
		t.Skip("needs -three-nodes")
	}
	dir := t.TempDir()
	t.Cleanup(func() { must(t, everyNode(dir, "stop")) })
	must(t, everyNode(dir, "start"))
	cluster, bystander := connect(t, "127.0.0.11:19142"), connect(t, "127.0.0.11:19142")
	for strings.Count(cluster.outside().run("SELECT peer, tokens FROM system.peers_v2"), "{") < 2 {
		time.Sleep(time.Second)
	}
	_, err := bystander.Cluster().Size(t.Context()) // it may have connected before the nodes met
	must(t, err)
	store := newStore(t, engine.Options{})
	store.keyspace, bystander.keyspace = cluster.keyspace, cluster.keyspace
	store.createLedger(3000)
	_, err = store.prepare(cluster, migrate.Options{})
	wantError(t, err, "--replication 3")

	// The coordinator is killed outright, with writes of lists under way.
	var ranges, retries atomic.Int32
	var restart errgroup.Group
	cluster.Warn = func(error) { retries.Add(1) }
	options := migrate.Options{Replication: "3", Progress: func(int64) {
		if ranges.Add(1) == migrate.Ranges/2 {
			restart.Go(func() error { return killAndRestart(dir) })
		}
	}}
	m, err := store.prepare(cluster, options)
	must(t, err)
	_, err = m.Copy(t.Context())
	must(t, errors.Join(err, restart.Wait()))
	if retries.Load() == 0 {
		t.Error("no write met the node's death")
	}
	_, err = m.Verify(client.WithConsistency(t.Context(), protocol.All))
	must(t, err)
	wantEqual(t, bystander.run(readLedger), store.run(readLedger))

	// And back, with a node down.
	must(t, nodeScript(dir, 2, "stop"))
	back := newStore(t, engine.Options{})
	back.keyspace = cluster.keyspace
	cluster.migrate(back, migrate.Options{})
	wantEqual(t, back.run(readLedger), store.run(readLedger))
}

func killAndRestart(dir string) error {
	pid, err := os.ReadFile(filepath.Join(dir, "1", "pid"))
	if err != nil {
		return err
	}
	if err := exec.Command("kill", "-KILL", strings.TrimSpace(string(pid))).Run(); err != nil {
		return err
	}
	time.Sleep(15 * time.Second) // for it to release its ports, and be missed
	return nodeScript(dir, 1, "start")
}
