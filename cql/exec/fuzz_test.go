package exec_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/engine"
)

const fuzzTableID = "00000000-0000-0000-0000-000000000001"

var fuzzSchema = []string{
	"CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}", "USE ks",
	"CREATE TYPE pair (a int, b text)",
	`CREATE TABLE t (k int, c int, d text, z int STATIC, v text, b blob, n varint, x decimal, f double, at timestamp, u duration,
		l list<int>, s set<text>, m map<int, text>, p pair, tu tuple<int, decimal>, ve vector<float, 2>, PRIMARY KEY (k, c, d))
		WITH CLUSTERING ORDER BY (c DESC, d ASC) AND id = ` + fuzzTableID,
	"CREATE INDEX ON t (v)", "CREATE INDEX ON t (n) USING 'sai'", "CREATE TABLE counts (k decimal PRIMARY KEY, n counter)",
	`UPDATE t USING TTL 100 SET z = 1, v = 'a', b = 0x00000001, n = -5, x = 1.50, f = 0.5, at = '2030-01-02', u = 1d, l = [1, 2],
		s = {'a', ''}, m = {1: 'a', 2: 'b'}, p = {a: 1}, tu = (1, 2), ve = [1, 2] WHERE k IN (1, 2) AND c IN (1, 2) AND d IN ('', 'a')`,
	"CALL flush()", "INSERT INTO t (k, c, d, n, x) VALUES (1, 3, 'b', blob_as_varint(0x), blob_as_decimal(0x))",
}

func openFuzzStore(t testing.TB) *store {
	s := &store{t: t, options: engine.Options{
		InMemory: true, Foreground: true, Logger: slog.New(slog.DiscardHandler), TestClockStart: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
	}}
	s.open()
	s.mustRun(fuzzSchema...)
	return s
}

// twins are two stores with one history. One takes text, and so plans by shape;
// the other has each statement parsed. They are kept until something changes them.
type twins struct{ cached, parsed *store }

func newTwins(f *testing.F) *twins {
	tw := new(twins)
	f.Cleanup(tw.discard)
	return tw
}

func (tw *twins) discard() {
	if tw.cached != nil {
		_, _ = tw.cached.Close(), tw.parsed.Close() // nothing of theirs is kept
	}
	*tw = twins{}
}

var (
	loneDigit    = regexp.MustCompile(`\b[0-9]\b`)
	unrepeatable = regexp.MustCompile(`(?i)now|uuid|jitter|system|call|desc`)
)

// check runs another statement of text's shape, and then text. Each marker gets value.
func (tw *twins) check(t *testing.T, text string, value []byte) {
	parsed, err := cql.Parse(text)
	if err != nil || cql.HasPassword(text) { // hashing is slow
		return
	}
	if tw.cached == nil {
		*tw = twins{openFuzzStore(t), openFuzzStore(t)}
	}
	tw.cached.t, tw.parsed.t = t, t
	values := slices.Repeat([]session.Value{{Bytes: value}}, len(parsed.Markers))
	ranTwin := tw.agree(loneDigit.ReplaceAllString(text, "1"), values, text)
	ran := tw.agree(text, values, text)
	if _, reads := parsed.Statement.(*cql.Select); !reads && (ran || ranTwin) {
		defer tw.discard()
		tw.parsed.mustRun("CALL compact()")
		tw.agree("SELECT * FROM ks.t", nil, text)
		tw.agree("SELECT writetime(v), pttl(v), ttl(m) FROM ks.t WHERE v = 'a'", nil, text)
	}
}

// agree reports whether the statement, which follows from input, has run.
func (tw *twins) agree(text string, values []session.Value, input string) bool {
	t := tw.cached.t
	cached, errCached := tw.cached.run(session.Request{CQL: text, Values: values})
	var parsed string
	prepared, errParsed := tw.parsed.Prepare(t.Context(), &session.Request{CQL: text, Keyspace: tw.parsed.keyspace})
	if errParsed == nil {
		parsed, errParsed = tw.parsed.run(session.Request{Prepared: prepared, Values: values})
	}
	wantRefusalOrNone(t, text, errCached)
	wantRefusalOrNone(t, text, errParsed)
	if (cached != parsed || (errCached == nil) != (errParsed == nil)) && !unrepeatable.MatchString(input) {
		t.Fatalf("%s\nafter %s\ncached: %s%v\nparsed: %s%v", text, input, cached, errCached, parsed, errParsed)
	}
	return errCached == nil || errParsed == nil
}

func wantRefusalOrNone(t testing.TB, text string, err error) {
	if err != nil && (errors.Is(err, cqlerr.Server) || !utf8.ValidString(err.Error()) || strings.Contains(err.Error(), "(PANIC=")) {
		t.Fatalf("%s: %q", text, err)
	}
}

// forms are what each mark in a statement can stand for.
var forms = map[byte][]string{
	'$': strings.Split(`SELECT #, # FROM t|SELECT JSON # FROM t WHERE ^ ALLOW FILTERING|SELECT DISTINCT k, z FROM t WHERE ^|`+
		`SELECT # FROM t WHERE ^ AND ^ GROUP BY k, @ PER PARTITION LIMIT # ALLOW FILTERING|SELECT * FROM t WHERE k = 1 AND ^ ORDER BY c LIMIT #|`+
		`INSERT INTO t (k, c, d, @) VALUES (1, 2, 'a', #) USING TTL #|INSERT INTO t JSON '{"k":1,"c":2,"d":"","@":#}' DEFAULT UNSET|`+
		`UPDATE t SET ~, ~ WHERE k = 1 AND c = 2 AND d = 'a'|UPDATE t USING TTL KEEP SET ~ WHERE k = 1 AND c = 2 AND d = 'a' IF ^|`+
		`UPDATE t USING TIMESTAMP # AND EXPIRY # SET ~ WHERE k = 2 AND c IN (1, #) AND d = ''|UPDATE counts SET n = n - # WHERE k = #|`+
		`DELETE @[#], @ FROM t WHERE k = 1 AND c = 1 AND d = ''|DELETE FROM t WHERE k = 1 AND ^|BEGIN BATCH $; $ APPLY BATCH|`+
		`EXPIRE @ FROM t USING TTL # WHERE k = 1 AND ^|PERSIST FROM t WHERE ^|CREATE EXPIRY e ON t (at) AFTER # WHERE ^|`+
		`ALTER TABLE t DROP @|ALTER TABLE t ADD y &|ALTER TABLE t WITH default_time_to_live = #|ALTER TABLE t WITH purge_within = #|`+
		`ALTER TABLE t WITH compaction = {'class': 'UnifiedCompactionStrategy', 'target_sstable_size': #}|ALTER TYPE pair ADD y &|`+
		`CREATE TABLE y (k & PRIMARY KEY, v &)|CREATE INDEX ON t (@)|ADVANCE CLOCK #|CALL expiry_log(after = #)|DESCRIBE TABLE t`, "|"),
	'@': strings.Fields("v k c d z b n x f at u l s m p tu ve"),
	'&': strings.Split("int|text|varint|decimal|double|timestamp|date|time|tinyint|blob|duration|pair|list<&>|frozen<map<&, &>>|tuple<&, &>|vector<&, 2>", "|"),
	'^': strings.Split("@ = #|@ > #|@ <= #|@ != #|@ IN (#, #)|@ IN ?|@ CONTAINS #|@ CONTAINS KEY #|@[#] = #|p.a = #|(c, d) > (#, #)|(c, d) IN ((#, #))|token(k) > #", "|"),
	'~': strings.Split("@ = #|@ += #|@ -= #|l = # + l|@[#] = #|p.b = #", "|"),
	'#': strings.Split(`2|@|?|null|0|-1|'a'|''|'2030-01-01'|0x|0x00000000|1.5|NaN|1e-99999|2147483647|-9223372036854775808|1e999999999|`+
		`3h|-1mo|true|[#, #]|[]|{#}|{}|{#: #}|{a: #}|(#, #)|(#)|(&) #|CAST(# AS &)|# + #|# - #|# * #|# / #|# % #|- #|#[#]|#[#..#]|#.a|`+
		`abs(#)|round(#)|exp(#)|log(#)|sum(#)|avg(#)|max(#)|count(#)|token(#)|ttl(@)|writetime(#)|expiry(#)|to_json(#)|from_json(#)|`+
		`floor(#, #)|floor(#, #, #)|to_date(#)|to_timestamp(#)|min_timeuuid(#)|blob_as_decimal(#)|blob_as_varint(#)|blob_as_duration(#)|`+
		`blob_as_time(#)|blob_as_timestamp(#)|blob_as_text(#)|map_keys(#)|collection_sum(#)|collection_avg(#)|collection_min(#)`, "|"),
}

// compose fills in each mark by the next choice, or else by its first form.
func compose(choices []byte) string {
	text := "$"
	for at := 0; at < len(text); {
		options, choice := forms[text[at]], 0
		if options == nil {
			at++
			continue
		}
		if len(choices) > 0 {
			choice, choices = int(choices[0])%len(options), choices[1:]
		}
		text = text[:at] + options[choice] + text[at+1:]
	}
	return text
}

func FuzzComposedStatement(f *testing.F) {
	for statement := range forms['$'] {
		f.Add([]byte{byte(statement), 1, 6, 1, 7}, []byte{0, 0, 0, 1})
	}
	tw := newTwins(f)
	f.Fuzz(func(t *testing.T, choices, value []byte) { tw.check(t, compose(choices), value) })
}

func FuzzStatement(f *testing.F) {
	for statement := range forms['$'] {
		f.Add(compose([]byte{byte(statement)}), []byte{0, 0, 0, 1})
	}
	for _, text := range fuzzSchema {
		f.Add(text, []byte{})
	}
	tw := newTwins(f)
	f.Fuzz(tw.check)
}

var pagedQueries = []string{
	"SELECT * FROM t", "SELECT * FROM t WHERE k = 1 AND c < 3 ORDER BY c ASC", "SELECT DISTINCT k, z FROM t", "SELECT * FROM t WHERE v = 'a'",
	"SELECT * FROM t WHERE n < 0", "SELECT k, c, count(*) FROM t WHERE k IN (1, 2) GROUP BY k, c PER PARTITION LIMIT 2",
	"SELECT * FROM t WHERE k IN (1, 2) AND c IN (1, 2) LIMIT 100", "SELECT * FROM system_schema.columns", "DESCRIBE SCHEMA",
}

// FuzzPagingState forges the checksum, as a client can.
func FuzzPagingState(f *testing.F) {
	s, id := openFuzzStore(f), uuid.MustParse(fuzzTableID)
	defer s.Close()
	for i, text := range pagedQueries {
		var page session.Result
		s.check(s.Execute(f.Context(), &session.Request{CQL: text, Keyspace: "ks", PageSize: 1}, &page))
		f.Add(uint8(i), page.PagingState)
	}
	f.Fuzz(func(t *testing.T, query uint8, state []byte) {
		s.t = t
		text := pagedQueries[int(query)%len(pagedQueries)]
		body := state[:max(0, len(state)-crc32.Size)]
		forged := binary.BigEndian.AppendUint32(slices.Clone(body), crc32.ChecksumIEEE(append(id[:], body...)))
		for _, state := range [][]byte{state, forged} {
			rest, err := s.run(session.Request{CQL: text, PageSize: 3, PagingState: state})
			if wantRefusalOrNone(t, fmt.Sprintf("%s from %x", text, state), err); strings.Contains(text, "count") {
				continue // part of a group has a count of its own
			}
			whole := s.mustRun(text)
			for row := range strings.Lines(rest) {
				if !strings.Contains(whole, row) {
					t.Fatalf("%s from %x gave the row %s", text, state, row)
				}
			}
		}
	})
}
