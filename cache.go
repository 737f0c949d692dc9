package mayfly

import (
	"context"
	"sync"
)

// stmtCacheBytes bounds the estimated size of the statements in a stmtCache.
const stmtCacheBytes = 8 << 20

// stmtCache holds the statements that a DB prepared to learn their markers'
// types. A program has few, so a cache that fills simply starts again.
type stmtCache struct {
	mu    sync.RWMutex
	stmts map[stmtKey]*Stmt
	size  int
}

type stmtKey struct{ keyspace, cql string }

// cachedStmt is [DB.Prepare], done once for each text and keyspace.
func (db *DB) cachedStmt(ctx context.Context, cql string) (*Stmt, error) {
	key := stmtKey{db.Keyspace(), cql}
	if s := db.cache.find(key); s != nil {
		return s, nil
	}
	s, err := db.prepare(ctx, key)
	if err == nil {
		db.cache.add(s)
	}
	return s, err
}

func (c *stmtCache) find(key stmtKey) *Stmt {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.stmts[key]
}

func (c *stmtCache) add(s *Stmt) {
	size := 2048 + 64*len(s.key.cql) // its syntax tree and plan
	if size > stmtCacheBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += size; c.stmts == nil || c.size > stmtCacheBytes {
		c.stmts, c.size = map[stmtKey]*Stmt{}, size
	}
	c.stmts[s.key] = s
}
