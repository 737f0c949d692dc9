package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/mayfly-db/mayfly"
)

var redisSeeds = flag.Uint64("redis", 0, "compare deadlines with a real Redis, for this many `seeds`")

// Redis has no test clock, so deadlines fall only between phases. Mayfly's clock
// stands at the start of each, and Redis's must stay within it.
const (
	phaseLength = 400 * time.Millisecond
	phases      = 12
	phaseSteps  = 120
	twinKeys    = 12
	twinFields  = 3
)

// twins is a Redis and a Mayfly that get the same commands. A string is a row of
// table strings, and a field of a hash is an element of a map in table hashes.
type twins struct {
	*testing.T
	*rand.Rand
	redis redis.Conn
	db    *mayfly.DB
	now   time.Time
}

func TestDeadlinesAgreeWithRedis(t *testing.T) {
	if *redisSeeds == 0 {
		t.Skip("it needs redis-server, and the flag -redis")
	}
	for seed := range *redisSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := &round{Context: t.Context(), root: t.TempDir()}
			w := &twins{T: t, Rand: rand.New(rand.NewPCG(seed, 0))}
			w.must(r.within(func() error {
				server, err := startRedis(r, 0)
				if err == nil {
					w.redis = server.admin
					w.run()
				}
				return err
			}))
		})
	}
}

func (w *twins) must(err error) {
	if w.Helper(); err != nil {
		w.Error(err)
	}
}

func (w *twins) exec(cql string) { w.must(w.db.Exec(w.Context(), cql)) }

func (w *twins) run() {
	var err error
	w.now = time.Now().Add(phaseLength).Truncate(time.Millisecond)
	if w.db, err = mayfly.Open("", &mayfly.Options{InMemory: true, TestClockStart: w.now, Keyspace: "ks"}); err != nil {
		w.Error(err)
		return
	}
	defer w.db.Close()
	w.exec("CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	w.exec("CREATE TABLE strings (k int PRIMARY KEY, v int)")
	w.exec("CREATE TABLE hashes (k int PRIMARY KEY, m map<int, int>)")
	for phase := 0; phase < phases && !w.Failed(); phase++ {
		time.Sleep(time.Until(w.now.Add(2 * time.Millisecond)))
		w.compare()
		for range phaseSteps {
			w.step()
		}
		w.compare()
		if w.now = w.now.Add(phaseLength); time.Now().After(w.now) {
			w.Error("a phase overran, so the clocks disagree; is the machine busy?")
		}
		w.exec("ADVANCE CLOCK " + phaseLength.String())
		w.exec([]string{"CALL settle()", "CALL flush()", "CALL compact()"}[w.IntN(3)])
	}
}

// command is one operation in both spellings.
type command struct{ redis, cql string }

func (w *twins) step() {
	k, f, v := w.IntN(twinKeys), w.IntN(twinFields), w.IntN(100)
	life := time.Duration(w.IntN(5)-1) * phaseLength
	at := w.now.Add(life).UnixMilli()
	using := fmt.Sprint("USING EXPIRY ", at)
	if life > 0 && w.IntN(2) == 0 {
		using = fmt.Sprintf("USING TTL %dms", life.Milliseconds())
	}
	condition := []command{{}, {"NX", "IF NO TTL"}, {"XX", "IF HAS TTL"}, {"GT", "IF LATER"}, {"LT", "IF SOONER"}}[w.IntN(5)]
	option := []command{{}, {fmt.Sprint("PXAT ", at), using}, {"KEEPTTL", "USING TTL KEEP"}}[w.IntN(3)]
	commands := []command{
		{"SET s{k} {v} {option}", "INSERT INTO strings (k, v) VALUES ({k}, {v}) {option}"},
		{"PEXPIREAT s{k} {at} {if}", "EXPIRE FROM strings {at} WHERE k = {k} {if}"},
		{"HSETEX h{k} {option} FIELDS 1 {f} {v}", "UPDATE hashes {option} SET m[{f}] = {v} WHERE k = {k}"},
		{"HPEXPIREAT h{k} {at} {if} FIELDS 1 {f}", "EXPIRE m[{f}] FROM hashes {at} WHERE k = {k} {if}"},
		{"HPEXPIREAT h{k} {at} {if} FIELDS 3 0 1 2", "EXPIRE FROM hashes {at} WHERE k = {k} {if}"},
		{"PERSIST s{k}", "PERSIST FROM strings WHERE k = {k}"},
		{"HPERSIST h{k} FIELDS 1 {f}", "PERSIST m[{f}] FROM hashes WHERE k = {k}"},
		{"DEL s{k}", "DELETE FROM strings WHERE k = {k}"},
		{"HDEL h{k} {f}", "DELETE m[{f}] FROM hashes WHERE k = {k}"},
	}
	chosen := commands[min(w.IntN(len(commands)), w.IntN(2*len(commands)))]
	fill := func(text, at, condition, option string) string {
		return strings.NewReplacer("{k}", fmt.Sprint(k), "{f}", fmt.Sprint(f), "{v}", fmt.Sprint(v),
			"{at}", at, "{if}", condition, "{option}", option).Replace(text)
	}
	w.apply(command{fill(chosen.redis, fmt.Sprint(at), condition.redis, option.redis), fill(chosen.cql, using, condition.cql, option.cql)})
}

// ask returns the integers of a reply, with -2 for a nil, as Redis marks what is missing.
func (w *twins) ask(line string) (numbers []int64) {
	words := strings.Fields(line)
	reply, err := w.redis.Do(words[0], redis.Args{}.AddFlat(words[1:])...)
	w.must(err)
	items, isList := reply.([]any)
	if !isList {
		items = []any{reply}
	}
	for _, item := range items {
		n, err := redis.Int64(item, nil)
		if err != nil {
			n = -2
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func (w *twins) apply(c command) {
	changed := false
	for _, n := range w.ask(c.redis) {
		changed = changed || n > 0
	}
	if !strings.HasPrefix(c.cql, "EXPIRE") && !strings.HasPrefix(c.cql, "PERSIST") {
		w.exec(c.cql)
		return
	}
	var applied bool
	if w.must(w.db.QueryRow(w.Context(), c.cql).Scan(&applied)); applied != changed {
		w.Errorf("%s gave %v, but %s gave %v", c.cql, applied, c.redis, changed)
	}
}

func (w *twins) compare() {
	for k := range twinKeys {
		w.compareCell("v", "strings", k, fmt.Sprintf("GET s%d", k), fmt.Sprintf("PEXPIRETIME s%d", k))
		for f := range twinFields {
			w.compareCell(fmt.Sprintf("m[%d]", f), "hashes", k, fmt.Sprintf("HGET h%d %d", k, f), fmt.Sprintf("HPEXPIRETIME h%d FIELDS 1 %d", k, f))
		}
	}
}

func (w *twins) compareCell(cell, table string, k int, askValue, askDeadline string) {
	var value *int64
	var deadline *time.Time
	query := fmt.Sprintf("SELECT max(%s), max(EXPIRY(%[1]s)) FROM %s WHERE k = %d", cell, table, k)
	w.must(w.db.QueryRow(w.Context(), query).Scan(&value, &deadline))
	ours := [2]int64{-2, -2}
	if value != nil {
		ours = [2]int64{*value, -1}
	}
	if deadline != nil {
		ours[1] = deadline.UnixMilli()
	}
	if theirs := [2]int64{w.ask(askValue)[0], w.ask(askDeadline)[0]}; ours != theirs {
		w.Errorf("%s gave %v, but Redis has %v", query, ours, theirs)
	}
}
