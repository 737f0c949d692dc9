package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/bcrypt"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

const (
	// maxPasswordLength is as many bytes as bcrypt reads.
	maxPasswordLength = 72

	// maxCost keeps one imported hash from holding up every login. Each step
	// up from bcrypt.DefaultCost, which is 10, doubles the work.
	maxCost = 14
)

var hashForm = regexp.MustCompile(`^\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}$`)

// decoy is a hash of no known password, which takes the usual time to check.
var decoy = fmt.Sprintf("$2a$%02d$%s", bcrypt.DefaultCost, strings.Repeat(".", 53))

// checkPassword refuses what bcrypt would confuse with another password, or the
// protocol could not carry.
func checkPassword(password string) error {
	if password == "" || len(password) > maxPasswordLength || strings.ContainsRune(password, 0) {
		return cqlerr.Invalid.Errorf("A password must have 1 to %d bytes, none of them zero", maxPasswordLength)
	}
	return nil
}

func checkHash(hash string) error {
	if cost, err := bcrypt.Cost([]byte(hash)); err != nil || cost > maxCost || !hashForm.MatchString(hash) {
		return cqlerr.Invalid.Errorf("Invalid hashed password value. Please use jBcrypt. Any bcrypt hash of cost %d to %d will do.",
			bcrypt.MinCost, maxCost)
	}
	return nil
}

// Authenticate checks a role's password. It does not say, in its words or its
// time, whether the name or the password was wrong.
func (m *Manager) Authenticate(ctx context.Context, name, password string) error {
	// Remembered passwords wait their turn too. If they did not, a guess could
	// be judged by whether it waits, without paying for a hash.
	if err := m.hasher.enter(ctx); err != nil {
		return err
	}
	defer m.hasher.leave()
	catalog := m.catalogs.Catalog()
	switch {
	case !m.hasher.verify(catalog, name, password):
		return cqlerr.BadCredentials.Errorf("Provided username %.*s and/or password are incorrect", maxNameLength, name)
	case !catalog.Role(name).Login:
		return cqlerr.BadCredentials.Errorf("%s is not permitted to log in", name)
	}
	return nil
}

// HasLogin reports whether any role can log in.
func (m *Manager) HasLogin() bool {
	return slices.ContainsFunc(m.catalogs.Catalog().Roles(), func(r *schema.Role) bool { return r.Login && r.Hash != "" })
}

// hasher does the slow work on passwords.
type hasher struct {
	// turns leaves half of the processors to requests, however many log in.
	turns chan struct{}

	// compare is bcrypt.CompareHashAndPassword, which tests watch.
	compare func(hash, password []byte) error

	// proofs has, by role, a keyed digest of the hash and password that last
	// matched, so that a pool of connections pays for one comparison.
	key    []byte
	mu     sync.Mutex
	proofs map[string][]byte
}

func newHasher() *hasher {
	return &hasher{
		turns:   make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
		compare: bcrypt.CompareHashAndPassword,
		key:     []byte(rand.Text()),
		proofs:  map[string][]byte{},
	}
}

func (h *hasher) enter(ctx context.Context) error {
	select {
	case h.turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (h *hasher) leave() { <-h.turns }

func (h *hasher) hash(ctx context.Context, password string) (string, error) {
	if err := h.enter(ctx); err != nil {
		return "", err
	}
	defer h.leave()
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	return string(hash), err
}

// verify reports whether the named role has this password. The caller has
// entered.
func (h *hasher) verify(catalog *schema.Catalog, name, password string) bool {
	if checkPassword(password) != nil {
		return false
	}
	if role := catalog.Role(name); role != nil && role.Hash != "" {
		if h.matches(catalog, role, password) {
			return true
		}
		if cost, _ := bcrypt.Cost([]byte(role.Hash)); cost >= bcrypt.DefaultCost {
			return false
		}
	}
	// To fail sooner would tell which names exist.
	_ = h.compare([]byte(decoy), []byte(password))
	return false
}

func (h *hasher) matches(catalog *schema.Catalog, role *schema.Role, password string) bool {
	mac := hmac.New(sha256.New, h.key)
	mac.Write([]byte(role.Hash + password))
	proof := mac.Sum(nil)

	h.mu.Lock()
	known := h.proofs[role.Name]
	h.mu.Unlock()
	if hmac.Equal(known, proof) {
		return true
	}
	if h.compare([]byte(role.Hash), []byte(password)) != nil {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.proofs, func(name string, _ []byte) bool { return catalog.Role(name) == nil })
	h.proofs[role.Name] = proof
	return true
}
