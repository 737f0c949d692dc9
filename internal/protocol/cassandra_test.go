package protocol

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"net"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
)

var record = flag.String("record", "", "capture testdata anew from the Cassandra node at this `address`")

// exchange is a request, and a message of the type that answers it.
type exchange struct{ request, answer Message }

func conversation() []exchange {
	query := func(cql string) *Query {
		return &Query{Params{Request: session.Request{CQL: cql, PageSize: 1}, Consistency: One}}
	}
	const keyspace = "CREATE KEYSPACE conf_wire WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}"
	const insert = "INSERT INTO t (k, c, v) VALUES (1, ?, ?)"
	row := func(c byte) BatchStatement {
		return BatchStatement{CQL: insert, Values: []session.Value{{Bytes: []byte{c}}, {Bytes: []byte(strings.Repeat("mayfly ", 100))}}}
	}
	result := &Result{}
	return []exchange{
		{query(keyspace), result},
		{query(keyspace), &Error{}},
		{query("USE conf_wire"), result},
		{query("CREATE TYPE point (x int, y duration)"), result},
		{query(`CREATE TABLE t (k int, c tinyint, v text, d date, m map<time, frozen<set<smallint>>>, p point,
			pair tuple<uuid, inet>, floats vector<float, 3>, lists vector<frozen<list<int>>, 2>,
			points vector<point, 2>, maps vector<tuple<text, map<int, blob>>, 2>, PRIMARY KEY (k, c))`), result},
		{&Batch{LoggedBatch, []BatchStatement{row(1), row(2)}, Params{Consistency: One}}, result},
		{query("SELECT * FROM t"), result},
		{&Prepare{CQL: insert}, &Prepared{}},
		{&Prepare{CQL: "SELECT v FROM t WHERE k = ?"}, &Prepared{}},
		{&Execute{ID: make([]byte, 16), MetadataID: make([]byte, 16), Params: Params{Consistency: One}}, &Error{}},
		{query("SELEKT"), &Error{}},
		{&Register{[]string{SchemaChange}}, &Ready{}},
		{query("DROP KEYSPACE conf_wire"), result},
	}
}

// TestCassandrasFrames reads what a real node sent in answer to our requests,
// and checks that we would encode each answer in the very same bytes.
func TestCassandrasFrames(t *testing.T) {
	eachFraming(t, func(t *testing.T, f framing) {
		file := "testdata/" + path.Base(t.Name()) + ".bin"
		if *record != "" {
			capture(t, f, file)
		}
		wire, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		converse(t, f, bytes.NewReader(wire), io.Discard)
	})
}

func capture(t *testing.T, f framing, file string) {
	socket, err := net.Dial("tcp", *record)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	if err := socket.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	var wire bytes.Buffer
	converse(t, f, io.TeeReader(socket, &wire), socket)
	if err := os.WriteFile(file, wire.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func converse(t *testing.T, f framing, src io.Reader, dst io.Writer) {
	r, w := NewReader(src, testLimit), NewWriter(dst)
	startup := &Startup{map[string]string{OptionCQLVersion: "3.0.0"}}
	if f.compression != NoCompression {
		startup.Options[OptionCompression] = string(f.compression)
	}
	if f.version < V5 {
		r.Start(f.version, f.compression)
	}
	sawEvent := false
	for i, e := range slices.Concat([]exchange{{startup, &Ready{}}}, conversation()) {
		if err := w.WriteFrames(AppendFrame(nil, &Header{Version: f.version}, e.request)); err != nil {
			t.Fatal(err)
		}
		for readAndReencode(t, r, e.answer) == OpEvent {
			sawEvent = true
		}
		if i == 0 {
			r.Start(f.version, f.compression)
			w.Start(f.version, f.compression)
		}
	}
	if !sawEvent && readAndReencode(t, r, &Event{}) != OpEvent {
		t.Error("no event came")
	}
}

func readAndReencode(t *testing.T, r *Reader, expected Message) Opcode {
	var frame Frame
	err := r.Read(&frame)
	m := blank(expected)
	if frame.Stream == EventStream {
		m = &Event{}
	}
	if err := errors.Join(err, m.Decode(frame.Body, frame.Version)); err != nil || frame.Opcode != m.Opcode() {
		t.Fatalf("%T from opcode %d, %q: %v", m, frame.Opcode, frame.Body, err)
	}
	if ours := m.Append(nil, frame.Version); !bytes.Equal(ours, frame.Body) {
		t.Errorf("%T:\nours   %q\ntheirs %q", m, ours, frame.Body)
	}
	return frame.Opcode
}
