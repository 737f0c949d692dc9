package gocql

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"net"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"gopkg.in/inf.v0"
)

var errorNames = map[int]string{0x2000: "Syntax", 0x2200: "Invalid", 0x2300: "Config", 0x2400: "AlreadyExists"}

func TestDriver(t *testing.T) {
	if os.Getenv("CQL_PORT") == "" {
		t.Skip("clients/run provides the server")
	}
	var log warnings
	other := connect(t, &log, "")
	must(t, other.Query("DROP KEYSPACE IF EXISTS "+keyspace).Exec())
	must(t, other.Query("CREATE KEYSPACE "+keyspace+
		" WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}").Exec())
	s := connect(t, &log, keyspace)
	checkSteps(t, s)
	checkTypes(t, s)
	checkBatch(t, s)
	checkMetadata(t, s, other)
	expect(t, "warnings", log.all(), nil)
	if restart != "" {
		checkRestart(t, s)
	}
}

func checkSteps(t *testing.T, s *session) {
	for _, step := range readSteps(t) {
		rows, err := query(s, step.CQL, step.Values...)
		if refusal, ok := errors.AsType[requestError](err); ok && errorNames[refusal.Code()] != "" {
			expect(t, step.CQL, errorNames[refusal.Code()], step.Error)
			continue
		}
		must(t, err)
		expect(t, step.CQL, "", step.Error)
		expect(t, step.CQL, rows, step.Rows)
	}
}

// query returns rows as steps.txt spells them.
func query(s *session, cql string, values ...any) ([]string, error) {
	// A condition's columns vary, so it needs them sent each time, as ScanCAS arranges.
	q := s.Query(cql, values...).PageSize(2)
	if strings.Contains(cql, " IF ") {
		q = q.NoSkipMetadata()
	}
	iter := q.Iter()
	shape, err := iter.RowData()
	if err != nil {
		return nil, err
	}
	// A pointer to a pointer tells null from zero.
	for i, value := range shape.Values {
		shape.Values[i] = reflect.New(reflect.TypeOf(value)).Interface()
	}
	var rows []string
	for iter.Scan(shape.Values...) {
		cells := make([]string, len(shape.Values))
		for i, value := range shape.Values {
			cells[i] = "null"
			if pointer := reflect.ValueOf(value).Elem(); !pointer.IsNil() {
				cells[i] = fmt.Sprint(pointer.Elem())
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows, iter.Close()
}

func kinds(t *testing.T) map[string]any {
	type place struct {
		City string `cql:"city"`
		Zip  int    `cql:"zip"`
	}
	timeUUID, err := parseUUID("5b6962dc-bc6c-11ee-8d10-0242ac120002")
	must(t, err)
	randomUUID, err := parseUUID("0f8fad5b-d9cb-469f-a165-70867728950e")
	must(t, err)
	all := map[string]any{
		"c_ascii":     "plain",
		"c_bigint":    int64(-9007199254740993),
		"c_blob":      []byte{0, 255},
		"c_boolean":   true,
		"c_date":      time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC),
		"c_decimal":   *inf.NewDec(-1250, 2),
		"c_double":    0.1,
		"c_duration":  duration{Months: 1, Days: 2, Nanoseconds: 3},
		"c_float":     float32(1.5),
		"c_inet":      net.ParseIP("2001:db8::1"),
		"c_smallint":  int16(-300),
		"c_text":      "éphémère",
		"c_time":      time.Hour + 2*time.Minute + 3*time.Second + 4,
		"c_timestamp": time.Date(2030, 1, 2, 3, 4, 5, 678e6, time.UTC),
		"c_timeuuid":  timeUUID,
		"c_tinyint":   int8(-7),
		"c_uuid":      randomUUID,
		"c_varint":    *new(big.Int).Lsh(big.NewInt(1), 64),
		"c_list":      []int{3, 1, 3},
		"c_set":       []string{"a", "b"},
		"c_map":       map[string][]int{"x": {1, 2}},
		"c_udt":       place{"Oslo", 150},
	}
	maps.Copy(all, newerKinds)
	return all
}

func checkTypes(t *testing.T, s *session) {
	for name, want := range kinds(t) {
		must(t, s.Query("UPDATE kinds SET "+name+" = :v WHERE k = 2", named("v", want)).Exec())
		for _, key := range []int{1, 2} {
			got := reflect.New(reflect.TypeOf(want))
			must(t, s.Query("SELECT "+name+" FROM kinds WHERE k = ?", key).Scan(got.Interface()))
			expect(t, fmt.Sprint(name, " of row ", key), got.Elem().Interface(), want)
		}
	}
	// The driver spreads a tuple over one destination for each part.
	must(t, s.Query("UPDATE kinds SET c_tuple = (?, ?) WHERE k = 2", 1, "one").Exec())
	rows, err := query(s, "SELECT c_tuple FROM kinds")
	must(t, err)
	expect(t, "c_tuple", rows, []string{"1|one", "1|one"})
}

func checkBatch(t *testing.T, s *session) {
	const insert = "INSERT INTO events (k, c, v) VALUES ('b', ?, ?)"
	large := strings.Repeat("long ", 60_000) // More than one of protocol v5's segments holds.
	must(t, runBatch(s, insert, []any{1, large}, []any{2, "kept"}))
	must(t, s.Query(insert, 2, unset).Exec())
	rows, err := query(s, "SELECT v FROM events WHERE k = 'b'")
	must(t, err)
	expect(t, "batch", rows, []string{"kept", large})
}

func checkMetadata(t *testing.T, s, other *session) {
	// The driver keeps a keyspace's metadata until an event says that it changed.
	eventually(t, "metadata", func() bool {
		metadata, err := s.KeyspaceMetadata(keyspace)
		must(t, err)
		return metadata.Tables["altered"] != nil
	})
	must(t, other.Query("CREATE TABLE "+keyspace+".announced (k int PRIMARY KEY)").Exec())
	eventually(t, "schema event", func() bool {
		metadata, err := s.KeyspaceMetadata(keyspace)
		must(t, err)
		return metadata.Tables["announced"] != nil
	})
	metadata, err := s.KeyspaceMetadata(keyspace)
	must(t, err)
	expect(t, "order", metadata.Tables["events"].ClusteringColumns[0].ClusteringOrder, "desc")
	expect(t, "fields", metadata.UserTypes["place"].FieldNames, []string{"city", "zip"})
}

func checkRestart(t *testing.T, s *session) {
	var owner string
	read := func() error { return s.Query("SELECT owner FROM leases WHERE name = ?", "lock").Scan(&owner) }
	must(t, read())
	must(t, exec.CommandContext(t.Context(), restart).Run())
	owner = ""
	eventually(t, "reconnection", func() bool { return read() == nil })
	expect(t, "after a restart", owner, "bob")
}
