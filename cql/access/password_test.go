package access

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

type fixedCatalog struct {
	Catalogs
	catalog *schema.Catalog
}

func (f *fixedCatalog) Catalog() *schema.Catalog { return f.catalog }

// watched returns a Manager with one turn, and the count of the comparisons that
// it runs to their end at the usual cost.
func watched(t *testing.T, roles ...*schema.Role) (*Manager, *atomic.Int32) {
	m, slow := NewManager(&fixedCatalog{catalog: new(schema.Catalog).WithRoles(roles...)}), new(atomic.Int32)
	m.hasher.turns = make(chan struct{}, 1)
	m.hasher.compare = func(hash, password []byte) error {
		err := bcrypt.CompareHashAndPassword(hash, password)
		if err != nil && !errors.Is(err, bcrypt.ErrMismatchedHashAndPassword) {
			t.Errorf("compare with %s: %v", hash, err)
		}
		if cost, _ := bcrypt.Cost(hash); cost == bcrypt.DefaultCost {
			slow.Add(1)
		}
		return err
	}
	return m, slow
}

func user(t *testing.T, name, password string, cost int) *schema.Role {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), cost)
	if err != nil {
		t.Fatal(err)
	}
	return &schema.Role{Name: name, Login: true, Hash: string(hash)}
}

func TestEveryFailureCostsOneHash(t *testing.T) {
	m, slow := watched(t, user(t, "ann", "right", bcrypt.DefaultCost), user(t, "imported", "right", bcrypt.MinCost),
		&schema.Role{Name: "blank", Login: true})
	if err := m.Authenticate(t.Context(), "ann", "right"); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"ann", "imported", "blank", "unknown", ""} {
		slow.Store(0)
		if err := m.Authenticate(t.Context(), name, "wrong"); !errors.Is(err, cqlerr.BadCredentials) || slow.Load() != 1 {
			t.Errorf("%q: %v after %d hashes", name, err, slow.Load())
		}
	}
}

func TestAPoolOfConnectionsCostsOneHash(t *testing.T) {
	m, slow := watched(t, user(t, "ann", "right", bcrypt.DefaultCost))
	var pool sync.WaitGroup
	for range 32 {
		pool.Go(func() {
			if err := m.Authenticate(t.Context(), "ann", "right"); err != nil {
				t.Error(err)
			}
		})
	}
	if pool.Wait(); slow.Load() != 1 {
		t.Errorf("%d hashes", slow.Load())
	}
}

func TestALoginWaitsForItsTurn(t *testing.T) {
	m, slow := watched(t)
	m.hasher.turns <- struct{}{}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := m.Authenticate(ctx, "ann", "guess"); !errors.Is(err, context.Canceled) || slow.Load() != 0 {
		t.Errorf("%v after %d hashes", err, slow.Load())
	}
}

// Each of these would pass bcrypt, which repeats a short key and cuts a long one.
func TestLookalikePasswordsFail(t *testing.T) {
	long := strings.Repeat("x", maxPasswordLength)
	m, _ := watched(t, user(t, "long", long, bcrypt.MinCost), user(t, "short", "a", bcrypt.MinCost))
	if err := m.Authenticate(t.Context(), "long", long); err != nil {
		t.Error(err)
	}
	for name, password := range map[string]string{"long": long + "more", "short": "a\x00a"} {
		if err := m.Authenticate(t.Context(), name, password); !errors.Is(err, cqlerr.BadCredentials) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
