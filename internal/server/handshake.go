package server

import (
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/system"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// stage is how far a connection's handshake has come.
type stage uint8

const (
	fresh stage = iota
	loggingIn
	ready
)

// handshake is what a client and the server agree on before any request.
type handshake struct {
	authenticate Authenticator

	stage        stage
	version      protocol.Version
	role         string
	failedLogins int

	// native marks Mayfly's own client. See [protocol.OptionNative].
	native bool

	// throwOnOverload says that the client prefers an error to a wait for memory.
	throwOnOverload bool
}

var supported = &protocol.Supported{Options: map[string][]string{
	protocol.OptionCQLVersion:       {system.CQLVersion},
	protocol.OptionCompression:      {string(protocol.Snappy), string(protocol.LZ4)},
	protocol.OptionProtocolVersions: {"3/v3", "4/v4", "5/v5"},
}}

func (c *conn) checkVersion() error {
	if got := c.frame.Version; c.stage != fresh && got != c.version {
		return cqlerr.Protocol.Errorf("Invalid message version. Got %[1]d/v%[1]d but previous messages on this connection had version %[2]d/v%[2]d",
			got, c.version)
	}
	return nil
}

// converse answers a frame that is about the connection itself. An error ends
// the connection.
func (c *conn) converse() (err error) {
	defer c.server.contain(&err)
	switch op := c.frame.Opcode; {
	case op == protocol.OpOptions:
		c.reply(supported)
		return nil
	case op == protocol.OpStartup && c.stage == fresh:
		return c.startUp()
	case op == protocol.OpAuthResponse && c.stage == loggingIn:
		return c.logIn()
	case op == protocol.OpRegister && c.stage == ready:
		return c.register()
	default:
		expected := [...]string{fresh: "STARTUP or OPTIONS", loggingIn: "AUTH_RESPONSE", ready: "a request"}
		return cqlerr.Protocol.Errorf("Unexpected message with opcode %#02x, expecting %s", byte(op), expected[c.stage])
	}
}

func (c *conn) startUp() error {
	var startup protocol.Startup
	version := c.frame.Version
	if err := startup.Decode(c.frame.Body, version); err != nil {
		return err
	}
	switch language, given := startup.Options[protocol.OptionCQLVersion]; {
	case !given:
		return cqlerr.Protocol.Errorf("Missing value CQL_VERSION in STARTUP message")
	case strings.HasPrefix(language, "1.") || strings.HasPrefix(language, "2."):
		return cqlerr.Protocol.Errorf("CQL version %.20s is not supported by the binary protocol (supported version are >= 3.0.0)", language)
	}
	compression, err := protocol.ParseCompression(startup.Options[protocol.OptionCompression], version)
	if err != nil {
		return err
	}
	c.version, c.native = version, startup.Options[protocol.OptionNative] != ""
	c.throwOnOverload = startup.Options[protocol.OptionThrowOnOverload] == "1"
	if c.authenticate == nil {
		c.stage = ready
		c.reply(&protocol.Ready{})
	} else {
		c.stage = loggingIn
		c.reply(&protocol.Authenticate{Authenticator: protocol.PasswordAuthenticator})
	}
	c.out.flush() // in the old framing
	c.out.writer.Start(version, compression)
	c.reader.Start(version, compression)
	return nil
}

func (c *conn) logIn() error {
	role, err := c.checkCredentials()
	if err == nil {
		c.stage, c.role = ready, role
		c.reply(&protocol.AuthSuccess{})
		return nil
	}
	// The name stays out of the log, as it may be a misplaced password.
	c.server.counters.failedLogins.Add(1)
	c.server.logger.Warn("a login failed", "client", c.socket.RemoteAddr())
	c.reply(c.server.errorMessage(err))
	if c.failedLogins++; c.failedLogins == maxFailedLogins {
		return cqlerr.BadCredentials.Errorf("Too many failed logins")
	}
	return nil
}

func (c *conn) checkCredentials() (role string, err error) {
	var response protocol.AuthResponse
	if err := response.Decode(c.frame.Body, c.version); err != nil {
		return "", err
	}
	role, password, err := protocol.ParsePasswordToken(response.Token)
	if err != nil {
		return "", err
	}
	if err := c.server.logins.Acquire(c.ctx, 1); err != nil {
		return "", err
	}
	defer c.server.logins.Release(1)
	return role, c.authenticate(c.ctx, role, password)
}

// register ignores the events about other nodes, of which there are none.
func (c *conn) register() error {
	var register protocol.Register
	if err := register.Decode(c.frame.Body, c.version); err != nil {
		return err
	}
	if slices.Contains(register.Types, protocol.SchemaChange) {
		c.wantsSchemaEvents.Store(true)
	}
	c.reply(&protocol.Ready{})
	return nil
}
