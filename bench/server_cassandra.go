package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// loadedHeap is Cassandra's heap under load. Idle, it has the script's default.
const loadedHeap = "CASSANDRA_HEAP=4G"

// loadedSettings let Cassandra finish a read that steps over a million
// tombstones, and give it the faster of its two kinds of Paxos.
const loadedSettings = "JAVA_TOOL_OPTIONS=-Dcassandra.config.allow_system_properties=true -Dcassandra.settings.paxos_variant=v2" +
	" -Dcassandra.settings.tombstone_failure_threshold=2000000000 -Dcassandra.settings.tombstone_warn_threshold=2000000000" +
	" -Dcassandra.settings.read_request_timeout=120s -Dcassandra.settings.range_request_timeout=120s" +
	" -Dcassandra.settings.write_request_timeout=120s -Dcassandra.settings.native_transport_timeout=120s"

// cassandra is a node of scripts/cassandra.
type cassandra struct {
	*server
	script   string
	settings []string
}

func newCassandra(r *round, settings ...string) (*cassandra, error) {
	root, err := checkout()
	if err != nil {
		return nil, err
	}
	dir, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	settings = append(settings, "CASSANDRA_DATA="+dir, "CASSANDRA_ADDRESS="+loopback, "CASSANDRA_SEEDS="+loopback,
		"CASSANDRA_PORT="+ports[0], "CASSANDRA_STORAGE_PORT="+ports[1], "CASSANDRA_JMX_PORT="+ports[2])
	return &cassandra{&server{name: "Cassandra", dir: dir, port: ports[0]}, filepath.Join(root, "scripts", "cassandra"), settings}, nil
}

func (c *cassandra) command(args ...string) (string, error) {
	cmd := exec.Command(c.script, args...)
	cmd.Env = append(os.Environ(), c.settings...)
	return outputOf(cmd)
}

func (c *cassandra) launch(r *round) error {
	r.cleanup(func() error {
		_, err := c.command("stop")
		return err
	})
	if _, err := c.command("start"); err != nil {
		return fmt.Errorf("start Cassandra, which needs Java 17 and Maven (or use -alone): %w", err)
	}
	pid, err := os.ReadFile(filepath.Join(c.dir, "pid"))
	if err == nil {
		c.pid, err = strconv.Atoi(strings.TrimSpace(string(pid)))
	}
	return err
}

// startCassandra runs a new node, which syncs its log every ten seconds.
func startCassandra(r *round, connections int) (*cqlStore, error) {
	node, err := newCassandra(r, loadedHeap, loadedSettings)
	if err == nil {
		err = node.launch(r)
	}
	if err != nil {
		return nil, err
	}
	sessions, err := node.dialCQL(r, connections)
	if err != nil {
		return nil, err
	}
	c := &cqlStore{server: node.server, round: r, nextSession: inTurn(sessions)}
	c.flush = func() error {
		_, err := node.command("nodetool", "flush", "bench")
		return err
	}
	// Asking by CQL costs the node far less than nodetool would.
	tasks := c.prepare("SELECT task_id FROM system_views.sstable_tasks")
	c.catchUp = func() error {
		quiet := 0 // one compaction may follow another after a gap
		return r.until(100*time.Millisecond, func() (bool, error) {
			err := tasks.run()
			if quiet++; tasks.Len() > 0 {
				quiet = 0
			}
			return quiet == 3, err
		})
	}
	return c, c.exec(createKeyspace)
}

// startBoth returns Mayfly, with periodic syncs, and then Cassandra if wanted.
func startBoth(r *round, connections int) ([]*cqlStore, error) {
	ours, err := startMayfly(r, connections, periodicSync)
	if err != nil || r.noPeers {
		return []*cqlStore{ours}, err
	}
	theirs, err := startCassandra(r, connections)
	return []*cqlStore{ours, theirs}, err
}
