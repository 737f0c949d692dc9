package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

var killCount = flag.Int("kills", 2, "how many times to kill a loaded server")

const killSchema = createKeyspace + `USE mykeyspace;
	CREATE TABLE left_half (client int, k int, v bigint, padding text, PRIMARY KEY (client, k)) WITH gc_grace_seconds = 0;
	CREATE TABLE right_half (client int, k int, v bigint, PRIMARY KEY (client, k)) WITH gc_grace_seconds = 0;
	CREATE INDEX ON right_half (v) USING 'sai';
	CREATE TABLE brief (client int, k int, v bigint, PRIMARY KEY (client, k)) WITH gc_grace_seconds = 0 AND expiry_log = '1h';
	CREATE TABLE guarded (client int, k int, v bigint, PRIMARY KEY (client, k));
	CREATE TABLE counted (client int, k int, v counter, PRIMARY KEY (client, k));`

// place is a row of a client's. In the table brief, its value is its deadline.
type place struct {
	table string
	k     int
}

// recorder is a client that sends one statement at a time, to rows of its own.
type recorder struct {
	id     int
	random *rand.Rand

	// acknowledged is its rows, and unanswered the changes that the server may or
	// may not have made when it died. Zero stands for no row.
	acknowledged, unanswered map[place]int64
}

func (r *recorder) write(s *gocql.Session) error {
	k, v := r.random.IntN(40), 1+r.random.Int64N(1000)
	left, right, guarded, counted := place{"left_half", k}, place{"right_half", k}, place{"guarded", 0}, place{"counted", 0}
	const where = " WHERE client = ? AND k = ?"
	var send func() error
	switch r.random.IntN(8) {
	case 0, 1, 2:
		r.unanswered = map[place]int64{left: v, right: v}
		send = s.Batch(gocql.LoggedBatch).
			Query("UPDATE left_half SET v = ?, padding = ?"+where, v, strings.Repeat("-", 8*int(v)), r.id, k).
			Query("UPDATE right_half USING TTL 86400 SET v = ?"+where, v, r.id, k).Exec
	case 3:
		r.unanswered, send = map[place]int64{left: 0}, s.Query("DELETE FROM left_half"+where, r.id, k).Exec
	case 4:
		r.unanswered = map[place]int64{right: 0, {right.table, k + 1}: 0}
		send = s.Query("DELETE FROM right_half WHERE client = ? AND k >= ? AND k < ?", r.id, k, k+2).Exec
	case 5:
		deadline := time.Now().UnixMilli() + 4*v
		r.unanswered = map[place]int64{{"brief", k}: deadline}
		send = s.Query("UPDATE brief USING EXPIRY ? SET v = ?"+where, time.UnixMilli(deadline), deadline, r.id, k).Exec
	case 6:
		old := r.acknowledged[guarded]
		r.unanswered = map[place]int64{guarded: old + 1}
		if send = s.Query("UPDATE guarded SET v = ?"+where+" IF v = ?", old+1, r.id, 0, old).Exec; old == 0 {
			send = s.Query("INSERT INTO guarded (client, k, v) VALUES (?, 0, 1) IF NOT EXISTS", r.id).Exec
		}
	default:
		r.unanswered = map[place]int64{counted: r.acknowledged[counted] + v}
		send = s.Query("UPDATE counted SET v = v + ?"+where, v, r.id, 0).Exec
	}
	err := send()
	if err == nil {
		maps.Copy(r.acknowledged, r.unanswered)
		r.unanswered = nil
	}
	return err
}

// check compares the server's rows with the record, and says whether the server
// kept the unanswered write.
func (r *recorder) check(s *gocql.Session) (kept bool, err error) {
	found, start := map[place]int64{}, time.Now().UnixMilli()
	for _, from := range []string{"left_half WHERE", "right_half WHERE v > 0 AND", "brief WHERE", "guarded WHERE", "counted WHERE"} {
		at, v := place{table: strings.Fields(from)[0]}, int64(0)
		rows := s.Query("SELECT k, v FROM "+from+" client = ?", r.id).Iter()
		for rows.Scan(&at.k, &v) {
			found[at] = v
		}
		if err := rows.Close(); err != nil {
			return false, err
		}
	}
	end := time.Now().UnixMilli()
	agrees := func(record map[place]int64) bool {
		want := maps.Clone(record)
		maps.DeleteFunc(want, func(at place, v int64) bool {
			return v == 0 || at.table == "brief" && (v <= start || v <= end && found[at] == 0)
		})
		return maps.Equal(found, want)
	}
	if kept = !agrees(r.acknowledged); kept {
		if maps.Copy(r.acknowledged, r.unanswered); !agrees(r.acknowledged) {
			return false, fmt.Errorf("client %d finds\n%v, but was told\n%v, of which %v had no answer", r.id, found, r.acknowledged, r.unanswered)
		}
	}
	// Whichever deadline a row has, it is known from here on.
	maps.DeleteFunc(r.acknowledged, func(at place, _ int64) bool { return found[at] == 0 })
	r.unanswered = nil
	return kept, nil
}

// chores keep the server's files changing.
var chores = []string{
	"CALL flush()", "CALL flush()", "CALL compact()", "CALL garbagecollect()", "CALL snapshot(lifetime = '1m')", "CALL clearsnapshot(all_tags = true)",
	"CREATE INDEX IF NOT EXISTS extra ON left_half (v)", "DROP INDEX IF EXISTS extra",
}

// killLoaded sends writes and chores, and calls kill after so many have been acknowledged.
func killLoaded(s *gocql.Session, clients []*recorder, random *rand.Rand, kill func()) (acknowledged int64, err error) {
	var count atomic.Int64
	var senders sync.WaitGroup
	enough, stop := 100+random.Int64N(1500), make(chan error, len(clients)+2)
	for _, client := range clients {
		senders.Go(func() {
			err := client.write(s)
			for ; err == nil; err = client.write(s) {
				if count.Add(1) == enough {
					stop <- nil
				}
			}
			stop <- err
		})
	}
	senders.Go(func() {
		var err error
		for err == nil {
			err = s.Query(chores[random.IntN(len(chores))]).Exec()
		}
		stop <- err
	})
	err = <-stop
	kill()
	s.Close()
	senders.Wait()
	return count.Load(), err
}

// loadPatience allows for a busy machine.
const loadPatience = 10 * time.Minute

func (u *user) must(err error) {
	if u.t.Helper(); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) connect(port string) *gocql.Session {
	u.t.Helper()
	cluster := gocql.NewCluster(net.JoinHostPort("127.0.0.1", port))
	cluster.Keyspace, cluster.Logger = "mykeyspace", gocql.NewLogger(gocql.LogLevelNone)
	cluster.Timeout, cluster.ConnectTimeout = u.patience, u.patience
	s, err := cluster.CreateSession()
	u.must(err)
	return s
}

func TestAKilledServerKeepsWhatItAcknowledged(t *testing.T) {
	t.Parallel()
	u, random := newUser(t), rand.New(rand.NewPCG(1, 0))
	u.patience = loadPatience
	u.run("cqlsh", "--data", "store", "-e", killSchema)
	clients := make([]*recorder, 16)
	for i := range clients {
		clients[i] = &recorder{id: i, random: rand.New(rand.NewPCG(1, uint64(i+1))), acknowledged: map[place]int64{}}
	}
	var acknowledged, keptUnanswered int64
	for round := 0; ; round++ {
		port, end := u.startServer("--data", "store", "--memory-limit", "32MiB")
		s := u.connect(port)
		for _, client := range clients {
			kept, err := client.check(s)
			if u.must(err); kept {
				keptUnanswered++
			}
		}
		t.Logf("%d kills: %d writes were acknowledged, and %d more kept", round, acknowledged, keptUnanswered)
		if round == *killCount {
			s.Close()
			u.run("nodetool", "--data", "store", "verify")
			_, err := end(syscall.SIGTERM)
			u.must(err)
			return
		}
		count, err := killLoaded(s, clients, random, func() {
			if log, _ := end(syscall.SIGKILL); strings.Contains(log, "level=ERROR") {
				t.Error(log)
			}
		})
		u.must(err)
		acknowledged += count
		if round%4 == 0 {
			u.must(u.killWhileStarting(time.Duration(random.IntN(100)) * time.Millisecond))
		}
	}
}

func (u *user) killWhileStarting(after time.Duration) error {
	cmd := u.command("serve", "--data", "store", "--listen", "127.0.0.1:0")
	if err := cmd.Start(); err != nil {
		return err
	}
	time.AfterFunc(after, func() { _ = cmd.Process.Kill() })
	if err := cmd.Wait(); cmd.ProcessState.Exited() {
		return errors.Join(errors.New("the server ended by itself"), err)
	}
	return nil
}
