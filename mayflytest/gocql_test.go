package mayflytest_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/apache/cassandra-gocql-driver/v2/lz4"
	"github.com/apache/cassandra-gocql-driver/v2/snappy"

	"github.com/mayfly-db/mayfly/mayflytest"
)

func TestGocql(t *testing.T) {
	for version, compressor := range map[int]gocql.Compressor{0: nil, 3: nil, 4: snappy.SnappyCompressor{}, 5: lz4.LZ4Compressor{}} {
		t.Run(fmt.Sprint("version ", version), func(t *testing.T) {
			t.Parallel()
			server := mayflytest.Start(t)
			cluster := gocql.NewCluster(server.Host)
			cluster.Port, cluster.ProtoVersion, cluster.Compressor = server.Port, version, compressor
			session, err := cluster.CreateSession()
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			useTable(t, server, session)
		})
	}
}

func useTable(t *testing.T, server *mayflytest.Server, session *gocql.Session) {
	const rows, insert = 100, "INSERT INTO ks.t (k, c, tags) VALUES (1, ?, ?) USING TTL 60"
	run := func(err error) {
		t.Helper()
		if err != nil {
			t.Error(err)
		}
	}
	wantShape := func(rows, columns int) {
		t.Helper()
		got, err := session.Query("SELECT * FROM ks.t WHERE k = ?", 1).PageSize(7).Iter().SliceMap()
		if err != nil || len(got) != rows || rows > 0 && len(got[0]) != columns {
			t.Fatalf("got %v, error %v; want %d rows of %d columns", got, err, rows, columns)
		}
	}
	run(session.Query("CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}").Exec())
	run(session.Query("CREATE TABLE ks.t (k int, c int, tags set<text>, PRIMARY KEY (k, c))").Exec())

	var writers sync.WaitGroup
	for c := range rows - 2 {
		writers.Go(func() { run(session.Query(insert, c, []string{"a", "b"}).Exec()) })
	}
	writers.Wait()
	run(session.Batch(gocql.LoggedBatch).Query(insert, -1, nil).Query(insert, -2, nil).Exec())
	wantShape(rows, 3)

	run(session.Query("ALTER TABLE ks.t ADD extra int").Exec())
	wantShape(rows, 4)

	applied, err := session.Query("INSERT INTO ks.t (k, c) VALUES (1, ?) IF NOT EXISTS", 0).MapScanCAS(map[string]any{})
	if run(err); applied {
		t.Error("a row was inserted twice")
	}

	before := server.Now()
	run(session.Query("ADVANCE CLOCK 1m").Exec())
	if moved := server.Now().Sub(before); moved != time.Minute {
		t.Errorf("the clock moved by %v", moved)
	}
	wantShape(0, 0)
}
