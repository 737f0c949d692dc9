package shell

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/cassandra"
)

// login keeps the old session unless the new one opens.
func (sh *Shell) login(ctx context.Context, args []string) error {
	if len(args) == 0 || len(args) > 2 || args[0] == "" {
		return errors.New("LOGIN takes a role, and then its password in single quotes or at a prompt")
	}
	if sh.Login == nil {
		return errors.New("LOGIN is for a server: a store that is opened directly is its owner's")
	}
	role := strings.Trim(args[0], `"`)
	s, err := sh.Login(ctx, role, strings.Join(args[1:], ""))
	if err != nil {
		return err
	}
	err = sh.logOut()
	sh.session, sh.loggedIn, sh.Role = s, true, role
	return err
}

func (sh *Shell) logOut() error {
	if !sh.loggedIn {
		return nil
	}
	sh.loggedIn = false
	return sh.session.Close()
}

var loginCommand = regexp.MustCompile(`(?im)(^|;|\*/)\s*login\b`)

// hasPassword is [cql.HasPassword] for text that may hold shell commands.
func hasPassword(text string) bool { return cql.HasPassword(text) || loginCommand.MatchString(text) }

func (sh *Shell) show(ctx context.Context, args []string) error {
	switch subject := strings.ToUpper(strings.Join(args, " ")); {
	case subject == "HOST":
		return sh.eachRow(ctx, "SELECT cluster_name FROM system.local", nil, func(row [][]byte) error {
			return sh.remark("Connected to %s at %s", row[0], sh.Place)
		})
	case subject == "VERSION":
		const query = "SELECT release_version, cql_version, native_protocol_version FROM system.local"
		return sh.eachRow(ctx, query, nil, func(row [][]byte) error {
			return sh.remark("[mayfly %s | Cassandra %s | CQL spec %s | Native protocol v%s]", admin.Version(), row[0], row[1], row[2])
		})
	case strings.HasPrefix(subject, "SESSION "):
		id, err := uuid.Parse(strings.Join(args[1:], " "))
		if err != nil {
			return fmt.Errorf("SHOW SESSION takes the id of a tracing session: %w", err)
		}
		return sh.execute(ctx, "SELECT activity, source_elapsed FROM system_traces.events WHERE session_id = "+id.String())
	case strings.HasPrefix(subject, "REPLICAS"):
		return sh.showReplicas(ctx, args[1:])
	}
	return errors.New("SHOW takes VERSION, HOST, SESSION and an id, or REPLICAS and a token")
}

func (sh *Shell) showReplicas(ctx context.Context, args []string) error {
	keyspace := sh.keyspace
	if len(args) == 2 {
		keyspace, args = readName(args[1]), args[:1]
	}
	token, err := strconv.ParseInt(strings.Join(args, " "), 10, 64)
	if err != nil || keyspace == "" {
		return errors.New("SHOW REPLICAS takes a token, and then a keyspace unless one is in use")
	}
	replicas, err := cassandra.Replicas(ctx, impatient{sh.session, sh.RequestTimeout}, keyspace, token)
	if err != nil {
		return err
	}
	for i, address := range replicas {
		replicas[i] = types.QuoteString(address)
	}
	return sh.remark("[%s]", strings.Join(replicas, ", "))
}

func (sh *Shell) eachRow(ctx context.Context, query string, args []string, visit func(row [][]byte) error) error {
	return cassandra.EachRow(ctx, impatient{sh.session, sh.RequestTimeout}, query, args, visit)
}
