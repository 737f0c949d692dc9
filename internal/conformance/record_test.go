package conformance_test

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/client"
	"github.com/mayfly-db/mayfly/internal/conformance"
)

var record = flag.String("record", "", "rewrite the scripts' answers from the node of scripts/cassandra at this `address`")

var recordAccess = flag.Bool("access", false, "record the scripts about roles, from a node with CASSANDRA_AUTH=password")

// superuser is the name and the password of the role that a new node has.
const superuser = "cassandra"

func connect(ctx context.Context, role, password string) (session.Session, error) {
	return client.Open(ctx, client.Options{Dial: client.Dialer("tcp", *record, nil), User: role, Password: password})
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("needs -record")
	}
	dir := "."
	if *recordAccess {
		dir = accessDir
	}
	eachScript(t, dir, func(t *testing.T, path string, script *conformance.Script) {
		node, err := connect(t.Context(), superuser, superuser)
		if err != nil {
			t.Fatal(err)
		}
		defer node.Close()
		if err := dropKeyspaces(t.Context(), node, script); err != nil {
			t.Fatal(err)
		}
		if err := script.Record(t.Context(), conformance.Target{Session: node, Login: connect, Wait: sleep, Maintain: nodetool}); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(script.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	})
}

// dropKeyspaces drops what an earlier recording of script left behind.
func dropKeyspaces(ctx context.Context, node session.Session, script *conformance.Script) error {
	list := session.Request{CQL: "SELECT keyspace_name FROM system_schema.keyspaces"}
	return session.EachPage(ctx, node, list, func(page *session.Result) error {
		for i := range page.Len() {
			name := string(page.Row(i)[0])
			if name != script.Keyspace && !strings.HasPrefix(name, script.Keyspace+"__") {
				continue
			}
			drop := session.Request{CQL: "DROP KEYSPACE " + types.QuoteName(name)}
			if err := node.Execute(ctx, &drop, new(session.Result)); err != nil {
				return err
			}
		}
		return nil
	})
}

func sleep(_ context.Context, length time.Duration) error {
	time.Sleep(length)
	return nil
}

func nodetool(ctx context.Context, command, keyspace string) error {
	host, port, err := net.SplitHostPort(*record)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "../../scripts/cassandra", "nodetool", command, keyspace)
	cmd.Env = append(os.Environ(), "CASSANDRA_ADDRESS="+host, "CASSANDRA_PORT="+port)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("nodetool %s: %w: %s", command, err, output)
	}
	return nil
}
