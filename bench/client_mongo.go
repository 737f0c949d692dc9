package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/wiremessage"
)

// mongoConn sends MongoDB one command at a time. The official driver's pool,
// sessions and monitoring would take CPU from the server that the other stores'
// clients do not.
type mongoConn struct {
	net.Conn
	reader *bufio.Reader
	buffer []byte
}

func dialMongo(address string) (*mongoConn, error) {
	conn, err := net.Dial("tcp", address)
	return &mongoConn{Conn: conn, reader: bufio.NewReader(conn)}, err
}

// command runs a command whose cost in the client does not matter.
func (c *mongoConn) command(database, name string, subject any, options ...bson.E) (bsoncore.Document, error) {
	request, err := bson.Marshal(append(bson.D{{Key: name, Value: subject}, {Key: "$db", Value: database}}, options...))
	if err != nil {
		return nil, err
	}
	return c.roundTrip(request)
}

// roundTrip returns the reply to a command, valid until the next.
func (c *mongoConn) roundTrip(command bsoncore.Document) (bsoncore.Document, error) {
	start, message := wiremessage.AppendHeaderStart(c.buffer[:0], 1, 0, wiremessage.OpMsg)
	message = wiremessage.AppendMsgSectionType(wiremessage.AppendMsgFlags(message, 0), wiremessage.SingleDocument)
	documentStart := len(message) // in a reply too
	message = bsoncore.UpdateLength(append(message, command...), start, int32(documentStart+len(command)))
	if _, err := c.Write(message); err != nil {
		return nil, err
	}
	header, err := c.reader.Peek(4)
	if err != nil {
		return nil, err
	}
	length := int(binary.LittleEndian.Uint32(header))
	c.buffer = slices.Grow(message[:0], length)[:length]
	if _, err := io.ReadFull(c.reader, c.buffer); err != nil {
		return nil, err
	}
	reply := bsoncore.Document(c.buffer[documentStart:])
	if ok, _ := reply.Lookup("ok").AsInt64OK(); ok != 1 {
		return nil, fmt.Errorf("MongoDB refused a command: %s", reply)
	}
	return reply, nil
}
