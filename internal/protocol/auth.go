package protocol

import (
	"strings"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// PasswordAuthenticator is the authenticator that takes a [PasswordToken].
const PasswordAuthenticator = "org.apache.cassandra.auth.PasswordAuthenticator"

// PasswordToken returns credentials as a SASL PLAIN token.
func PasswordToken(user, password string) []byte { return []byte("\x00" + user + "\x00" + password) }

// ParsePasswordToken undoes [PasswordToken].
func ParsePasswordToken(token []byte) (user, password string, err error) {
	parts := strings.SplitN(string(token), "\x00", 4)
	if len(parts) != 3 || parts[1] == "" || parts[2] == "" {
		return "", "", cqlerr.BadCredentials.Errorf("Credential format error: expected a user name and a password")
	}
	return parts[1], parts[2], nil
}

// Authenticate answers [Startup] if the client must log in.
type Authenticate struct {
	Authenticator string
}

// Opcode implements [Message].
func (*Authenticate) Opcode() Opcode { return OpAuthenticate }

// Append implements [Message].
func (m *Authenticate) Append(dst []byte, _ Version) []byte {
	return appendString(dst, m.Authenticator)
}

// Decode implements [Message].
func (m *Authenticate) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Authenticator = d.string()
	return d.err
}

// AuthResponse carries a client's credentials.
type AuthResponse struct {
	Token []byte
}

// Opcode implements [Message].
func (*AuthResponse) Opcode() Opcode { return OpAuthResponse }

// Append implements [Message].
func (m *AuthResponse) Append(dst []byte, _ Version) []byte { return appendBytes(dst, m.Token) }

// Decode implements [Message].
func (m *AuthResponse) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Token = d.bytes()
	return d.err
}

// AuthChallenge asks for another [AuthResponse].
type AuthChallenge struct {
	Token []byte
}

// Opcode implements [Message].
func (*AuthChallenge) Opcode() Opcode { return OpAuthChallenge }

// Append implements [Message].
func (m *AuthChallenge) Append(dst []byte, _ Version) []byte { return appendBytes(dst, m.Token) }

// Decode implements [Message].
func (m *AuthChallenge) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Token = d.bytes()
	return d.err
}

// AuthSuccess accepts a client's credentials.
type AuthSuccess struct {
	Token []byte
}

// Opcode implements [Message].
func (*AuthSuccess) Opcode() Opcode { return OpAuthSuccess }

// Append implements [Message].
func (m *AuthSuccess) Append(dst []byte, _ Version) []byte { return appendBytes(dst, m.Token) }

// Decode implements [Message].
func (m *AuthSuccess) Decode(body []byte, v Version) error {
	d := decoder{rest: body, version: v}
	m.Token = d.bytes()
	return d.err
}
