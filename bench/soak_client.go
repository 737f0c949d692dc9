package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	cql "github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/client"
)

const (
	createSoakTable = `CREATE TABLE bench.soak%d (k int, c int, v blob, tags set<text>, PRIMARY KEY (k, c))
		WITH gc_grace_seconds = 10`

	// Half the clients have a table each, and the others share the first few.
	hotTables = 10

	// Each client sends a request in every soakPace, and the clients take turns in
	// soakBursts groups.
	soakPace   = 2 * time.Second
	soakBursts = 20

	rowsInPartition = 16
	reconnectEvery  = 150 // requests

	// 200 inserts a second of this size, living 210 s on average, less the eighth
	// that is deleted early, keep more than the budget alive.
	soakValueSize = 9 << 10
)

var (
	soakTTLs = [...]time.Duration{30 * time.Second, 2 * time.Minute, 8 * time.Minute}

	soakMix = [...]func(*soakClient) error{
		(*soakClient).insert, (*soakClient).read, (*soakClient).insert, (*soakClient).read, (*soakClient).slice,
		(*soakClient).insert, (*soakClient).readLasting, (*soakClient).insert, (*soakClient).tag, (*soakClient).conditionOrDelete,
	}
)

// soakClient is one connection. Nobody else writes its partitions, so it knows
// what each read must return.
type soakClient struct {
	soak   *soak
	number int
	table  int
	random *rand.Rand

	*cqlStore
	put, get *statement
	rows     []soakRow
}

// soakRow is alive until about its deadline: the write took from first to last.
type soakRow struct{ first, last time.Time }

func newSoakClient(s *soak, number int) *soakClient {
	table := number
	if number >= soakTables {
		table %= hotTables
	}
	return &soakClient{soak: s, number: number, table: table, random: rand.New(rand.NewPCG(uint64(number), 0))}
}

// run keeps its pace whatever the server does, and times each request from when
// it fell due.
func (c *soakClient) run(ctx context.Context, started time.Time) error {
	due := started.Add(soakPace / soakBursts * time.Duration(c.number%soakBursts))
	for step := c.random.IntN(reconnectEvery); ctx.Err() == nil; {
		session, err := c.connect()
		if err != nil {
			return err
		}
		for first := true; err == nil && ctx.Err() == nil && (first || step%reconnectEvery != 0); first = false {
			time.Sleep(time.Until(due))
			err = soakMix[step%len(soakMix)](c)
			c.soak.record(time.Since(due))
			step, due = step+1, due.Add(soakPace)
		}
		_ = session.Close() // cannot fail
		if err != nil {
			return fmt.Errorf("client %d: %w", c.number, err)
		}
	}
	return nil
}

func (c *soakClient) connect() (cql.Session, error) {
	session, err := client.Open(c.soak.round, client.Options{Dial: client.Dialer("tcp", c.soak.address(), nil)})
	if err != nil {
		return nil, err
	}
	c.cqlStore = &cqlStore{round: c.soak.round, nextSession: func() cql.Session { return session }}
	c.put = c.prepare(fmt.Sprintf("INSERT INTO bench.soak%d (k, c, v) VALUES (?, ?, ?) USING TTL ?", c.table))
	c.get = c.prepare(fmt.Sprintf("SELECT v FROM bench.soak%d WHERE k = ? AND c = ?", c.table))
	return session, nil
}

func (c *soakClient) partition(row int) int { return row/rowsInPartition*soakClients + c.number }

func lastingKey(row int) int { return -1 - row }

func (c *soakClient) value(row int) []byte { return soakValue(c.number, row) }

// soakValue returns bytes that follow from two numbers, and do not compress.
func soakValue(a, b int) []byte {
	random, value := rand.NewPCG(uint64(a), uint64(b)), make([]byte, 0, soakValueSize)
	for len(value) < soakValueSize {
		value = binary.LittleEndian.AppendUint64(value, random.Uint64())
	}
	return value
}

// recent picks a row that was written within about the longest TTL, or the next.
func (c *soakClient) recent() int {
	const rowsInLongestTTL = 100
	return max(0, len(c.rows)-c.random.IntN(rowsInLongestTTL)%(len(c.rows)+1))
}

func (c *soakClient) ttl() int {
	return max(1, int(soakTTLs[c.random.IntN(len(soakTTLs))].Seconds()*c.scale))
}

func (c *soakClient) insert() error {
	row, ttl := len(c.rows), c.ttl()
	life := time.Duration(ttl) * time.Second
	first := time.Now().Add(life - time.Millisecond)
	err := c.put.run(c.partition(row), row, c.value(row), ttl)
	c.rows = append(c.rows, soakRow{first, time.Now().Add(life + time.Millisecond)})
	return err
}

// verify checks a row's value, which is nil if a read begun at asked found none.
func (c *soakClient) verify(row int, value []byte, asked time.Time) error {
	var life soakRow
	if row < len(c.rows) {
		life = c.rows[row]
	}
	switch {
	case value == nil && time.Now().Before(life.first):
		return fmt.Errorf("%w: row %d is missing", errWrongAnswer, row)
	case value != nil && asked.After(life.last):
		return fmt.Errorf("%w: row %d should be dead", errWrongAnswer, row)
	}
	return expect(value == nil || bytes.Equal(value, c.value(row)), nil)
}

func (c *soakClient) read() error {
	row, asked := c.recent(), time.Now()
	if err := c.get.run(c.partition(row), row); err != nil {
		return err
	}
	if c.get.Len() == 0 {
		return c.verify(row, nil, asked)
	}
	return c.verify(row, c.get.Row(0)[0], asked)
}

func (c *soakClient) readLasting() error {
	if c.table >= hotTables {
		return c.read()
	}
	key := lastingKey(c.random.IntN(c.scaled(lastingRows / hotTables)))
	return c.get.check(1, func(_ int, row [][]byte) bool { return bytes.Equal(row[0], soakValue(key, c.table)) }, key, 0)
}

// The rest are not prepared.

func (c *soakClient) slice() error {
	row, asked := c.recent(), time.Now()
	text := fmt.Sprintf("SELECT c, v FROM bench.soak%d WHERE k = %d AND c >= %d LIMIT 3", c.table, c.partition(row), row)
	return cql.EachPage(c.round, c.nextSession(), cql.Request{CQL: text}, func(page *cql.Result) (err error) {
		for i := 0; i < page.Len() && err == nil; i++ {
			err = c.verify(int(binary.BigEndian.Uint32(page.Row(i)[0])), page.Row(i)[1], asked)
		}
		return err
	})
}

func (c *soakClient) tag() error {
	row := c.recent()
	return c.exec(fmt.Sprintf("UPDATE bench.soak%d USING TTL %d SET tags = tags + {'t%d'} WHERE k = %d AND c = %d",
		c.table, c.ttl(), c.random.IntN(100), c.partition(row), row))
}

func (c *soakClient) conditionOrDelete() error {
	row := c.recent()
	where := fmt.Sprintf("WHERE k = %d AND c = %d", c.partition(row), row)
	if row == len(c.rows) || c.random.IntN(2) == 0 {
		return c.exec(fmt.Sprintf("UPDATE bench.soak%d USING TTL %d SET tags = {'seen'} %s IF EXISTS", c.table, c.ttl(), where))
	}
	c.rows[row] = soakRow{}
	return c.exec(fmt.Sprintf("DELETE FROM bench.soak%d %s", c.table, where))
}
