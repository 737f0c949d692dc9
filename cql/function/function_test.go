package function

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/types"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 1_500_000, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func constant(kind types.LiteralKind, text string) []Arg {
	l := &types.Literal{Kind: kind, Text: text}
	return []Arg{{Literal: l, Text: l}}
}

func TestCalls(t *testing.T) {
	const id = "de48a70f-62b3-11f5-7f7f-7f7f7f7f7f7f"
	for _, c := range []struct {
		name string
		args []Arg
		want string
	}{
		{"current_timestamp", nil, "'2030-01-01T12:00:00.001Z'"},
		{"currentdate", nil, "'2030-01-01'"},
		{"currenttime", nil, "'12:00:00.001000000'"},
		{"mintimeuuid", constant(types.IntegerLiteral, "1000"), "1419d680-1dd2-11b2-8080-808080808080"},
		{"max_timeuuid", constant(types.StringLiteral, "2030-01-01"), id},
		{"max_timeuuid", constant(types.StringLiteral, ""), "null"},
		{"totimestamp", constant(types.UUIDLiteral, id), "'2030-01-01T00:00:00.000Z'"},
		{"to_timestamp", constant(types.StringLiteral, "2030-01-02"), "'2030-01-02T00:00:00.000Z'"},
		{"to_date", constant(types.IntegerLiteral, "-1"), "'1969-12-31'"},
		{"tounixtimestamp", constant(types.UUIDLiteral, id), "1893456000000"},
		{"intasblob", constant(types.IntegerLiteral, "1"), "0x00000001"},
		{"blob_as_varchar", constant(types.HexLiteral, "0x61"), "'a'"},
		{"tojson", constant(types.FloatLiteral, "1e10"), "'1.0E10'"},
	} {
		f := must(Resolve(c.name, c.args, nil))
		var values [][]byte
		for i, arg := range c.args {
			values = append(values, must(f.Args[i].FromLiteral(*arg.Literal, "")))
		}
		if got := f.Returns.CQL(must(f.Call(Env{Now: noon.UnixMicro()}, values))); got != c.want || f.Pure != (c.args != nil) {
			t.Errorf("%s: got %s, want %s; pure is %v", f, got, c.want, f.Pure)
		}
	}
}

func TestRefusals(t *testing.T) {
	text := []Arg{{Type: types.Text, Text: types.Literal{Text: "t"}}}
	for _, c := range []struct {
		name   string
		args   []Arg
		phrase string
	}{
		{"totimestmap", nil, "Unknown function 'totimestmap' (did you mean totimestamp?)"},
		{"mask_hash", text, "mask_hash is not supported"},
		{"now", text, "system.now: 0 required but 1 provided"},
		{"count", nil, "system.count: 1 required but 0 provided"},
		{"mintimeuuid", text, "t cannot be passed as argument 0"},
		{"todate", text, "none of its type signatures match"},
		{"totimestamp", []Arg{{}}, "Ambiguous call to function totimestamp"},
		{"max", []Arg{{}}, "Cannot infer type"},
	} {
		if _, err := Resolve(c.name, c.args, nil); !errors.Is(err, cqlerr.Invalid) || !strings.Contains(err.Error(), c.phrase) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.phrase)
		}
	}
	if _, err := must(Resolve("blobasint", []Arg{{}}, nil)).Call(Env{}, [][]byte{{1}}); !errors.Is(err, cqlerr.Invalid) {
		t.Errorf("one byte became an int: %v", err)
	}
}

func TestNowGrowsWhileTheClockStandsStill(t *testing.T) {
	now, env := must(Resolve("now", nil, nil)), Env{Now: noon.UnixMicro(), TimeUUIDs: new(TimeUUIDs)}
	var last []byte
	for i := range 30_000 {
		env.Now = noon.UnixMicro() - int64(i%2) // a statement that read the clock earlier may call later
		id := must(now.Call(env, nil))
		if types.TimeUUID.Validate(id) != nil || id[8]>>6 != 2 || !types.TimeUUID.Instant(id).Equal(noon.Truncate(time.Millisecond)) {
			t.Fatalf("%x is not a timeuuid for %v", id, noon)
		}
		if types.TimeUUID.Compare(id, last) <= 0 || types.UUID.Compare(id, last) <= 0 {
			t.Fatalf("%x came after %x", id, last)
		}
		last = id
	}
}

func TestAggregates(t *testing.T) {
	column := []Arg{{Type: types.Int}}
	for f, want := range map[*Function]string{
		CountRows:                           "0 4",
		must(Resolve("count", column, nil)): "0 3",
		must(Resolve("min", column, nil)):   "null -3",
		must(Resolve("max", column, nil)):   "null 5",
	} {
		aggregate, reused := f.NewAggregate(), make([]byte, 0, 4)
		got := f.Returns.CQL(must(aggregate.Result()))
		err := aggregate.Add(nil)
		for _, n := range []int32{5, -3, 1} {
			err = errors.Join(err, aggregate.Add(types.AppendInt32(reused, n)))
		}
		if got += " " + f.Returns.CQL(must(aggregate.Result())); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", f, got, err, want)
		}
	}
}
