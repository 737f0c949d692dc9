package server_test

import (
	"bytes"
	"fmt"
	"net/netip"
	"testing"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

func TestOtherVersionsAreRefusedInAVersionThatDriversRead(t *testing.T) {
	f := start(t)
	for asked, answered := range map[protocol.Version]protocol.Version{2: 3, 6: 5, 0x42: 5} {
		w := f.dial(asked)
		w.send(&protocol.Options{})
		var refusal protocol.Error
		want := fmt.Sprintf("Invalid or unsupported protocol version (%d); supported versions are (3/v3, 4/v4, 5/v5)", asked)
		if h := w.receive(&refusal); h.Version != answered || refusal.Err.Message != want {
			t.Errorf("version %d: got %q in version %d", asked, refusal.Err.Message, h.Version)
		}
		w.wantClosed()
	}
}

func TestLargeValuesSurviveEveryFraming(t *testing.T) {
	f := start(t)
	for version, compressions := range map[protocol.Version][]protocol.Compression{
		3: {"", "lz4", "snappy"}, 4: {"", "lz4", "snappy"}, 5: {"", "lz4"},
	} {
		for _, compression := range compressions {
			w := f.connectWith(version, compression)
			value := bytes.Repeat(fmt.Appendf(nil, "%d %s.", version, compression), 100_000)
			w.run(query(insert, integer(1), value))
			if got := w.run(query(selectAll)).Row(0)[1]; !bytes.Equal(got, value) {
				t.Errorf("version %d, compression %q: the value changed", version, compression)
			}
		}
	}
}

func TestParameters(t *testing.T) {
	f := start(t)
	w := f.connect(5)
	write := query("INSERT INTO t (k, v) VALUES (:key, :value)", []byte("x"), integer(1))
	write.Names, write.Keyspace, write.Timestamp, write.HasTimestamp = []string{"value", "key"}, "ks", 42, true
	for write.Consistency = range protocol.LocalOne + 1 {
		w.run(write)
	}
	write.Values[0], write.Timestamp = session.Value{Unset: true}, 43
	w.run(write)

	w.send(query("SELECT * FROM t"))
	w.wantError(cqlerr.Invalid, "No keyspace has been specified")
	w.run(query("USE ks"))
	if row := w.run(query("SELECT v, writetime(v) FROM t")).Row(0); string(row[0]) != "x" || types.Int64(row[1]) != 42 {
		t.Errorf("got %q", row)
	}

	write.HasNow = true
	w.send(write)
	w.wantError(cqlerr.Invalid, "now_in_seconds is not supported")
}

func TestSystemLocalGivesTheAddressThatWasDialed(t *testing.T) {
	f := start(t)
	row := f.connect(4).run(query("SELECT rpc_address, rpc_port FROM system.local")).Row(0)
	ip, _ := netip.AddrFromSlice(row[0])
	if got := netip.AddrPortFrom(ip, uint16(types.Int64(row[1]))).String(); got != f.address {
		t.Errorf("got %s, want %s", got, f.address)
	}
}

func TestAClientThatDoesNotPageGetsEveryRowOrAnError(t *testing.T) {
	f := start(t, func(s *settings) { s.AnswerBytes = 10 << 20 })
	f.fill(300, 10_000)
	w := f.connect(4)
	for range 3 { // the budget comes back
		if page := w.run(query(selectAll)); page.Len() != 300 || page.PagingState != nil {
			t.Fatalf("got %d rows and paging state %x", page.Len(), page.PagingState)
		}
	}
	f.fill(1100, 10_000)
	w.send(query(selectAll))
	w.wantError(cqlerr.Invalid, "set a page size")
}

func TestAnIDHoldsAcrossServersAndKeyspaces(t *testing.T) {
	old := start(t).connect(4).prepare(insert)
	w := start(t).connect(4)
	w.send(execute(old, integer(1), nil))
	if m := w.wantError(cqlerr.Unprepared, "not found"); !bytes.Equal(m.ID, old.ID) {
		t.Errorf("the error names %x, want %x", m.ID, old.ID)
	}
	w.run(query("USE ks"))
	w.prepare(insert)
	w.run(execute(old, integer(1), nil))
}

func TestValuesAreNeverReadAsAnotherType(t *testing.T) {
	f := start(t)
	w := f.connect(4)
	other, stale := w.prepare("DELETE FROM ks.t WHERE k = 1"), w.prepare(insert)
	f.run("DROP TABLE ks.t")
	f.run("CREATE TABLE ks.t (k float PRIMARY KEY, v blob)")
	f.connect(4).prepare(insert)

	m := execute(stale, integer(1), nil)
	w.send(m)
	w.wantError(cqlerr.Unprepared, "not found")
	w.send(&protocol.Batch{Statements: []protocol.BatchStatement{{ID: other.ID}, {ID: stale.ID, Values: m.Values}}})
	if refusal := w.wantError(cqlerr.Unprepared, "not found"); !bytes.Equal(refusal.ID, stale.ID) {
		t.Errorf("the error names %x, want %x", refusal.ID, stale.ID)
	}
}

func TestVersion5IsToldOfNewColumns(t *testing.T) {
	f := start(t)
	w := f.connect(5)
	p := w.prepare(selectAll)
	f.run("ALTER TABLE ks.t ADD w int")
	result := newResult()
	if w.call(execute(p), result); result.NewMetadataID == nil || len(result.Page.Columns) != 3 {
		t.Fatalf("got id %x and %d columns", result.NewMetadataID, len(result.Page.Columns))
	}
	p.MetadataID, result.KnownColumns = result.NewMetadataID, result.Page.Columns
	if w.call(execute(p), result); !result.SkipMetadata {
		t.Error("the columns were sent again")
	}
}

func TestEachVersion4ClientPreparesAgainAfterAnAlter(t *testing.T) {
	f := start(t)
	first, second := f.connect(4), f.connect(4)
	p := first.prepare(selectAll)
	second.prepare(selectAll)
	f.run("ALTER TABLE ks.t ADD w int")
	for _, w := range []*wire{first, second} {
		w.send(execute(p))
		w.wantError(cqlerr.Unprepared, "not found")
		result := newResult()
		result.KnownColumns = w.prepare(selectAll).Columns
		if w.call(execute(p), result); !result.SkipMetadata || len(result.Page.Columns) != 3 {
			t.Errorf("got %+v", result)
		}
	}
}

func TestBatchMixesTextAndPreparedStatements(t *testing.T) {
	w := start(t).connect(4)
	w.run(&protocol.Batch{Statements: []protocol.BatchStatement{
		{ID: w.prepare(insert).ID, Values: query("", integer(1), nil).Values},
		{CQL: insert, Values: query("", integer(2), nil).Values},
	}})
	if rows := w.run(query(selectAll)).Len(); rows != 2 {
		t.Errorf("got %d rows", rows)
	}
}

func TestARestoreIsAnnounced(t *testing.T) {
	f := start(t)
	w := f.connect(4)
	w.run(query("CALL snapshot(tag = 'kept')"))
	w.run(query("DROP KEYSPACE ks"))
	listener := f.connect(5)
	listener.call(&protocol.Register{Types: []string{protocol.SchemaChange}}, &protocol.Ready{})
	w.run(query("CALL restore(tag = 'kept')"))
	w.run(query("CALL restore(tag = 'kept')"))
	for _, want := range []string{"{CREATED KEYSPACE ks }", "{CREATED TABLE ks t}", "{UPDATED TABLE ks t}"} {
		var event protocol.Event
		if listener.receive(&event); fmt.Sprint(event.Schema) != want {
			t.Errorf("got %v, want %s", event.Schema, want)
		}
	}
}

func TestSchemaChangesReachOnlyThoseWhoRegistered(t *testing.T) {
	f := start(t)
	listener, other := f.connect(5), f.connect(4)
	listener.call(&protocol.Register{Types: []string{protocol.StatusChange, protocol.SchemaChange}}, &protocol.Ready{})
	want := session.SchemaChange{Change: "DROPPED", Target: "TABLE", Keyspace: "ks", Name: "t"}
	if got := other.run(query("DROP TABLE ks.t")).SchemaChange; *got != want {
		t.Errorf("the result is %+v", got)
	}
	other.call(&protocol.Options{}, &protocol.Supported{})
	var event protocol.Event
	if h := listener.receive(&event); h.Stream != protocol.EventStream || event.Schema != want {
		t.Errorf("got %+v on stream %d", event, h.Stream)
	}
}

func TestAQueryCanSkipMetadata(t *testing.T) {
	w, m := start(t).connect(4), query(selectAll)
	result := newResult()
	result.KnownColumns = w.run(m).Columns
	m.SkipMetadata = true
	if w.call(m, result); !result.SkipMetadata {
		t.Error("the columns were sent")
	}
}

func TestPrepareCanBeTraced(t *testing.T) {
	w := start(t).connect(4)
	must(w.Write(protocol.AppendFrame(nil, &protocol.Header{Version: 4, Trace: true}, &protocol.Prepare{CQL: selectAll})))
	id := bytes.Clone(w.receive(new(protocol.Prepared)).TraceID)
	if page := w.run(query("SELECT request FROM system_traces.sessions WHERE session_id = ?", id)); page.Len() != 1 {
		t.Errorf("%d traces have the id %x", page.Len(), id)
	}
}
