package conformance_test

import (
	"context"
	"testing"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/engine"
)

// accessDir holds the scripts that need a node with authentication.
const accessDir = "access"

func TestReplayAccess(t *testing.T) {
	eachScript(t, accessDir, func(t *testing.T, path string, script *conformance.Script) {
		store, err := exec.Open(engine.Options{InMemory: true, TestClock: true})
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		create := session.Request{CQL: "CREATE USER " + superuser + " SUPERUSER"}
		if err := store.Execute(t.Context(), &create, new(session.Result)); err != nil {
			t.Fatal(err)
		}
		root := roleSession{store, superuser}
		differences, err := script.Replay(t.Context(), conformance.Target{Session: root, Login: root.login, Wait: store.Store().AdvanceClock})
		for _, difference := range differences {
			t.Errorf("%s:%v", path, difference)
		}
		if err != nil {
			t.Error(err)
		}
	})
}

// roleSession runs every statement as one role, as a server does.
type roleSession struct {
	*exec.Executor
	role string
}

func (s roleSession) Execute(ctx context.Context, req *session.Request, res *session.Result) error {
	req.Role = s.role
	return s.Executor.Execute(ctx, req, res)
}

func (roleSession) Close() error { return nil }

func (s roleSession) login(ctx context.Context, role, password string) (session.Session, error) {
	return roleSession{s.Executor, role}, s.Authenticate(ctx, role, password)
}
