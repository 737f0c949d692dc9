package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

var versions = []Version{V3, V4, V5}

func sampleColumns() []session.Column {
	point := types.UserType("ks", "point", []string{"x", "é"}, []*types.Type{types.Int, types.Duration})
	all := append(types.Scalars(), point, types.MapOf(types.Text, types.SetOf(types.Date)),
		types.TupleOf(types.Int, types.ListOf(types.Time)), types.VectorOf(types.Float, 3), types.VectorOf(point, 2))
	columns := make([]session.Column, len(all))
	for i, t := range all {
		columns[i] = session.Column{Keyspace: "ks", Table: "t", Name: fmt.Sprint("c", i), Type: t}
	}
	return columns
}

func samplePage() *session.Result {
	page := &session.Result{PagingState: []byte{7}, Columns: []session.Column{
		{Keyspace: "ks", Table: "t", Name: "a", Type: types.Int},
		{Keyspace: "ks", Table: "other", Name: "b", Type: types.Text},
	}}
	for _, value := range [][]byte{{0, 0, 0, 1}, nil, {}, []byte("text")} {
		page.Append(value)
	}
	return page
}

// sampleMessages returns every message, with all that version v can carry.
func sampleMessages(v Version) []Message {
	values := []session.Value{{Bytes: []byte{1}}, {Bytes: []byte{}}, {}, {Unset: v >= V4}}
	common := Params{Consistency: Quorum, SerialConsistency: LocalSerial}
	common.Timestamp, common.HasTimestamp = -5, true
	prepare := &Prepare{CQL: "SELECT 1"}
	prepared := &Prepared{ID: []byte{1}, Parameters: sampleColumns(), Columns: samplePage().Columns}
	rows := &Result{Page: samplePage()}
	if v >= V4 {
		prepared.PartitionKey = []int{2, 0}
	}
	if v >= V5 {
		common.Keyspace, common.Now, common.HasNow, prepare.Keyspace = "ks", 9, true, "ks"
		prepared.MetadataID, rows.NewMetadataID = []byte{2}, []byte{3}
	}
	paged := common
	paged.Values, paged.PageSize, paged.PagingState, paged.SkipMetadata = values, 10, []byte{4}, true
	query := &Query{paged}
	query.CQL, query.Names = "SELECT é", []string{"a", "b", "c", "d"}
	change := session.SchemaChange{Change: "CREATED", Target: "TABLE", Keyspace: "ks", Name: "t"}
	return []Message{
		&Options{}, &Ready{}, &Supported{Options: map[string][]string{OptionCompression: {"lz4", "snappy"}}},
		&Startup{Options: map[string]string{OptionCQLVersion: "3.0.0", OptionDriverName: ""}},
		&Authenticate{PasswordAuthenticator}, &AuthResponse{[]byte{1}}, &AuthChallenge{[]byte{}}, &AuthSuccess{},
		&Register{[]string{SchemaChange, StatusChange}}, &Event{Type: SchemaChange, Schema: change},
		&Event{Type: StatusChange, Change: "UP", Node: netip.MustParseAddrPort("[::1]:9042")},
		query, prepare, &Execute{ID: prepared.ID, MetadataID: prepared.MetadataID, Params: paged},
		&Batch{UnloggedBatch, []BatchStatement{{CQL: "INSERT"}, {ID: []byte{1}, Values: values}}, common},
		prepared, rows, &Result{Page: &session.Result{}}, &Result{Page: &session.Result{Keyspace: "ks"}},
		&Result{Page: &session.Result{SchemaChange: &change}},
		&Error{Err: cqlerr.Error{Code: cqlerr.AlreadyExists, Message: "m", Keyspace: "ks", Table: "t"}},
		&Error{Err: cqlerr.Error{Code: cqlerr.Unprepared, Message: "m"}, ID: []byte{1}},
	}
}

// blank returns an empty message of m's type.
func blank(m Message) Message {
	if _, ok := m.(*Result); ok {
		return &Result{Page: new(session.Result)}
	}
	return reflect.New(reflect.TypeOf(m).Elem()).Interface().(Message)
}

func TestMessagesRoundTrip(t *testing.T) {
	for _, v := range versions {
		for _, want := range sampleMessages(v) {
			got := blank(want)
			if err := got.Decode(want.Append(nil, v), v); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("version %d: got %+v, %v; want %+v", v, got, err, want)
			}
		}
	}
}

func TestTruncatedMessagesAreRefused(t *testing.T) {
	for _, v := range versions {
		for _, m := range sampleMessages(v) {
			body := m.Append(nil, v)
			for n := range body {
				if err := blank(m).Decode(body[:n], v); !errors.Is(err, cqlerr.Protocol) {
					t.Fatalf("version %d: %d of %d bytes of %T gave %v", v, n, len(body), m, err)
				}
			}
		}
	}
}

func TestDamagedMessagesGiveOnlyProtocolErrors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, v := range versions {
		for _, m := range sampleMessages(v) {
			for range 500 {
				body := append(m.Append(nil, v), 0)
				for range 1 + random.IntN(3) {
					body[random.IntN(len(body))] = []byte{0, 0x7F, 0xFF, '(', ',', byte(random.Int())}[random.IntN(6)]
				}
				if err := blank(m).Decode(body, v); err != nil && !errors.Is(err, cqlerr.Protocol) {
					t.Fatalf("version %d: %T from %x gave %v", v, m, body, err)
				}
			}
		}
	}
}

func TestDeepTypesAreRefused(t *testing.T) {
	d := decoder{rest: bytes.Repeat([]byte{0, byte(types.KindList)}, 1<<20), version: V5}
	if d.typeOption(0); d.err == nil || !strings.Contains(d.err.Error(), "nests deeper") {
		t.Errorf("got %v", d.err)
	}
}

func TestErrorFrom(t *testing.T) {
	for _, c := range []struct {
		err  error
		v    Version
		want cqlerr.Code
	}{
		{fmt.Errorf("wrapped: %w", cqlerr.Syntax.Errorf("bad")), V4, cqlerr.Syntax},
		{io.ErrClosedPipe, V4, cqlerr.Server},
		{cqlerr.Code(0x1000).Errorf("unavailable"), V4, cqlerr.Server},
		{cqlerr.Function.Errorf("failed"), V4, cqlerr.Function},
		{cqlerr.Function.Errorf("failed"), V3, cqlerr.Invalid},
		{cqlerr.Invalid.Errorf("%s", strings.Repeat("é", MaxShort)), V5, cqlerr.Invalid},
	} {
		var got Error
		err := got.Decode(ErrorFrom(c.err).Append(nil, c.v), c.v)
		if text := got.Err.Message; err != nil || got.Err.Code != c.want || text == "" || !utf8.ValidString(text) {
			t.Errorf("%.40v became %v, %v; want %v", c.err, got.Err.Code, err, c.want)
		}
	}
}

func TestPasswordToken(t *testing.T) {
	if user, password, err := ParsePasswordToken(PasswordToken("u", "p")); user != "u" || password != "p" || err != nil {
		t.Errorf("got %q, %q, %v", user, password, err)
	}
	for _, token := range []string{"", "u\x00p", "\x00\x00p", "\x00u\x00", "\x00u\x00p\x00"} {
		if _, _, err := ParsePasswordToken([]byte(token)); !errors.Is(err, cqlerr.BadCredentials) {
			t.Errorf("%q gave %v", token, err)
		}
	}
}
