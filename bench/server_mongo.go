package main

import (
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

const mongoCollection = "sessions"

var mongoFields = [...]string{"user", "email", "address", "token_text"}

// mongoStore is MongoDB with its defaults, but for a TTL monitor that runs every
// second. Only the documents that have a date are in the TTL index.
type mongoStore struct {
	*server
	*round
	admin    *mongoConn
	nextConn func() *mongoConn
}

func startMongo(r *round, connections int) (*mongoStore, error) {
	program, err := r.peerProgram("mongod")
	if err != nil {
		return nil, err
	}
	s, err := newServer(r, "MongoDB")
	if err == nil {
		err = s.launch(r, program, "--bind_ip", loopback, "--port", s.port, "--nounixsocket", "--dbpath", s.dir,
			"--quiet", "--setParameter", "ttlMonitorSleepSecs=1")
	}
	if err != nil {
		return nil, err
	}
	conns, err := dialAll(r, 1+connections, func() (*mongoConn, error) { return dialMongo(s.address()) })
	if err != nil {
		return nil, err
	}
	m := &mongoStore{s, r, conns[0], inTurn(conns[1:])}
	index := bson.M{"name": "ttl", "key": bson.M{"written": 1}, "sparse": true, "expireAfterSeconds": int(sessionTTL.Seconds())}
	_, err = m.admin.command("bench", "createIndexes", mongoCollection, bson.E{Key: "indexes", Value: bson.A{index}})
	return m, err
}

func mongoDocument(s *session, written time.Time) bsoncore.Document {
	document := bsoncore.NewDocumentBuilder().AppendBinary("_id", 0, s.key[:])
	for i, field := range mongoFields {
		document.AppendString(field, string(s.cell(i)))
	}
	if !written.IsZero() {
		document.AppendDateTime("written", written.UnixMilli())
	}
	return document.Build()
}

func (c *mongoConn) insert(documents *bsoncore.ArrayBuilder, count int) error {
	reply, err := c.roundTrip(bsoncore.NewDocumentBuilder().AppendString("insert", mongoCollection).
		AppendArray("documents", documents.Build()).AppendString("$db", "bench").Build())
	inserted, _ := reply.Lookup("n").AsInt64OK()
	return expect(int(inserted) == count, err)
}

func (m *mongoStore) writer() func(*session) error {
	conn := m.nextConn()
	return func(s *session) error {
		return conn.insert(bsoncore.NewArrayBuilder().AppendDocument(mongoDocument(s, time.Now())), 1)
	}
}

func (m *mongoStore) reader() func(*session) error {
	conn := m.nextConn()
	var cells [len(mongoFields)][]byte
	return func(s *session) error {
		reply, err := conn.roundTrip(bsoncore.NewDocumentBuilder().AppendString("find", mongoCollection).
			StartDocument("filter").AppendBinary("_id", 0, s.key[:]).FinishDocument().AppendString("$db", "bench").Build())
		document, _ := reply.Lookup("cursor", "firstBatch", "0").DocumentOK()
		for i, field := range mongoFields {
			text, _ := document.Lookup(field).StringValueOK()
			cells[i] = append(cells[i][:0], text...)
		}
		return expect(s.hasCells(cells[:]), err)
	}
}

// settle takes the checkpoint that the writes have made due.
func (m *mongoStore) settle() error {
	_, err := m.admin.command("admin", "fsync", 1)
	return err
}

// fill needs no guess of its own length: the doomed documents have one date, and
// the index's period is set afterwards.
func (m *mongoStore) fill(e expiry) (time.Time, error) {
	written := time.Now()
	err := inChunks(m.round, 2, 0, e.rows, 1000, func() func(from, to int) error {
		conn, s := m.nextConn(), new(session)
		return func(from, to int) error {
			documents := bsoncore.NewArrayBuilder()
			for n := from; n < to; n++ {
				s.fill(n)
				documents.AppendDocument(mongoDocument(s, e.ifDoomed(n, written)))
			}
			return conn.insert(documents, to-from)
		}
	})
	if err == nil {
		err = m.settle()
	}
	if err != nil {
		return time.Time{}, err
	}
	period := (time.Since(written) + e.calm + 2*time.Second).Round(time.Second)
	_, err = m.admin.command("bench", "collMod", mongoCollection,
		bson.E{Key: "index", Value: bson.M{"name": "ttl", "expireAfterSeconds": int(period.Seconds())}})
	return written.Add(period), err
}

func (m *mongoStore) count() (int, error) {
	reply, err := m.admin.command("bench", "count", mongoCollection)
	count, ok := reply.Lookup("n").AsInt64OK()
	return int(count), expect(ok, err)
}
