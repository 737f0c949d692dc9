package server

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/protocol"
)

// statementID names a prepared statement, or a list of columns.
type statementID [16]byte

func digest(text []byte) statementID {
	sum := sha256.Sum256(text)
	return statementID(sum[:])
}

// idOf is the same after a restart, as drivers require. It covers the markers'
// types, so that values encoded for a table that has since been dropped and
// created anew are never read as another type.
func idOf(p *session.Prepared) statementID {
	keyspace := p.Keyspace
	if p.Qualified {
		keyspace = ""
	}
	text := fmt.Appendf(nil, "%q %q", keyspace, p.CQL)
	for _, parameter := range p.Parameters {
		text = fmt.Appendf(text, " %s", parameter.Type)
	}
	return digest(text)
}

func columnsID(columns []session.Column) statementID {
	return digest((&protocol.Prepared{Columns: columns}).Append(nil, protocol.V5))
}

func sameSlice(a, b []session.Column) bool { return len(a) == len(b) && &a[0] == &b[0] }

// unknownStatement asks a client to prepare again the statement with this id.
type unknownStatement string

func (id unknownStatement) Error() string {
	return fmt.Sprintf("Prepared query with ID %.64x not found: prepare it again", string(id))
}

// statement is a prepared statement, shared by all connections.
type statement struct {
	id        statementID
	prepared  *session.Prepared
	columnsID statementID // of prepared.Columns
	size      int

	// altered says that the id was once given out with other columns.
	altered bool

	used   atomic.Bool
	latest atomic.Pointer[identifiedColumns]
}

type identifiedColumns struct {
	columns []session.Column
	id      statementID
}

func newStatement(p *session.Prepared) *statement {
	s := &statement{id: idOf(p), prepared: p, columnsID: columnsID(p.Columns)}
	// The syntax tree and the plan each have a node every few bytes of text.
	s.size = 1024 + 32*len(p.CQL) + 128*(len(p.Parameters)+len(p.Columns))
	s.used.Store(true)
	s.latest.Store(&identifiedColumns{p.Columns, s.columnsID})
	return s
}

// identify returns the id of an answer's columns. They are the same slice until
// the schema changes, so this seldom needs a hash.
func (s *statement) identify(columns []session.Column) *statementID {
	latest := s.latest.Load()
	if !sameSlice(columns, latest.columns) {
		latest = &identifiedColumns{columns, columnsID(columns)}
		s.latest.Store(latest)
	}
	return &latest.id
}

// statementCache holds the prepared statements. A driver prepares again any
// that it finds missing.
type statementCache struct {
	limit int

	mu   sync.RWMutex
	byID map[statementID]*statement
	size int
}

func (c *statementCache) find(id []byte) *statement {
	if len(id) != len(statementID{}) {
		return nil
	}
	c.mu.RLock()
	s := c.byID[statementID(id)]
	c.mu.RUnlock()
	if s != nil && !s.used.Load() {
		s.used.Store(true)
	}
	return s
}

// add makes room by dropping statements that have not run since it last looked.
func (c *statementCache) add(s *statement) error {
	if s.size > c.limit {
		return cqlerr.Invalid.Errorf("Prepared statement of size %d bytes is larger than allowed maximum of %d bytes", s.size, c.limit)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.byID[s.id]; old != nil {
		s.altered = old.altered || old.columnsID != s.columnsID
		c.remove(old)
	}
	for c.size+s.size > c.limit {
		for _, other := range c.byID {
			if !other.used.Swap(false) {
				c.remove(other)
				break
			}
		}
	}
	c.byID[s.id] = s
	c.size += s.size
	return nil
}

func (c *statementCache) remove(s *statement) {
	delete(c.byID, s.id)
	c.size -= s.size
}

func (c *statementCache) len() int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return len(c.byID)
}

// briefings records which columns a connection was last given for each altered
// statement. One client's preparing again says nothing of what another holds.
type briefings struct {
	mu      sync.Mutex
	columns map[statementID]statementID
}

// maxBriefings bounds the record. Forgetting costs only a PREPARE.
const maxBriefings = 1024

func (b *briefings) add(id, columns statementID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.columns == nil || len(b.columns) == maxBriefings {
		b.columns = map[statementID]statementID{}
	}
	b.columns[id] = columns
}

func (b *briefings) has(id, columns statementID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.columns[id] == columns
}
