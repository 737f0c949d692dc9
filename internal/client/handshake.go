package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

const redialPause = 10 * time.Millisecond

// connect returns a connection that has logged in and chosen keyspace, if any.
func connect(ctx context.Context, options *Options, keyspace string) (*conn, error) {
	for {
		socket, err := options.Dial(ctx)
		if err != nil {
			return nil, fmt.Errorf("connect: %w", err)
		}
		c := newConn(socket, options.Version)
		if err = c.handshake(ctx, options, keyspace); err == nil {
			return c, nil
		}
		c.fail(err)
		if !options.Redial || ctx.Err() != nil || errors.As(err, new(*cqlerr.Error)) {
			return nil, err
		}
		time.Sleep(redialPause)
	}
}

func (c *conn) handshake(ctx context.Context, options *Options, keyspace string) error {
	stop := context.AfterFunc(ctx, func() { c.fail(ctx.Err()) })
	answer, err := c.startUp(options.Compression)
	if !stop() {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	go c.readLoop()
	go c.writeLoop()

	if answer == protocol.OpAuthenticate {
		if options.User == "" {
			return cqlerr.BadCredentials.Errorf("The server requires a user name and a password")
		}
		token := protocol.PasswordToken(options.User, options.Password)
		if err := c.exchange(ctx, &protocol.AuthResponse{Token: token}, &protocol.AuthSuccess{}); err != nil {
			return err
		}
	}
	if keyspace == "" {
		return nil
	}
	var use protocol.Query
	use.CQL, use.Consistency = "USE "+types.QuoteName(keyspace), options.Consistency
	return c.exchange(ctx, &use, &protocol.Result{Page: new(session.Result)})
}

// startUp sends STARTUP and returns the opcode that accepted it. It runs before
// the loops do, because the framing changes around that answer.
func (c *conn) startUp(compression protocol.Compression) (protocol.Opcode, error) {
	startup := protocol.Startup{Options: map[string]string{
		protocol.OptionCQLVersion: "3.0.0",
		protocol.OptionDriverName: "Mayfly",
		protocol.OptionNative:     "1",
	}}
	if compression != protocol.NoCompression {
		startup.Options[protocol.OptionCompression] = string(compression)
	}
	if err := c.writer.WriteFrames(protocol.AppendFrame(nil, &protocol.Header{Version: c.version}, &startup)); err != nil {
		return 0, err
	}
	c.writer.Start(c.version, compression)
	if c.version < protocol.V5 {
		c.reader.Start(c.version, compression)
	} else {
		defer c.reader.Start(c.version, compression)
	}
	var answer protocol.Frame
	if err := c.reader.Read(&answer); err != nil || answer.Opcode == protocol.OpAuthenticate {
		return answer.Opcode, err
	}
	return answer.Opcode, decode(&answer, &protocol.Ready{})
}
