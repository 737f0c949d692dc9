package exec

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/mayfly-db/mayfly/cql/schema"
)

// planText returns the plan of a statement that was not prepared. Statements
// that differ only in their constants share one, and skip the parser.
func (e *execution) planText(ctx context.Context, text, keyspace string) (*plan, error) {
	catalog, shaped := e.registry.Catalog(), e.shape.Extract(text)
	if shaped {
		e.shape.Key = binary.BigEndian.AppendUint32(append(e.shape.Key, keyspace...), uint32(len(keyspace)))
		if p := e.shapes.find(e.shape.Key); p != nil && p.catalog == catalog {
			return p, nil
		}
	}
	parsed, err := e.parser.parse(ctx, text)
	if err != nil {
		return nil, err
	}
	reusable := shaped && parsed.Reusable
	p, err := compile(catalog, keyspace, parsed, reusable)
	if err == nil && reusable {
		e.shapes.add(string(e.shape.Key), p, estimateSize(text, p))
	}
	return p, err
}

// shapeCacheBytes bounds the estimated size of all the plans in a shapeCache.
const shapeCacheBytes = 8 << 20

// estimateSize allows for a node of the tree and of the plan every few bytes
// of text, and for columns that * selects.
func estimateSize(text string, p *plan) int {
	return 1024 + 32*len(text) + 128*(len(p.columns)+p.inputs.Len())
}

// shapeCache holds plans by shape and keyspace, for one catalog.
type shapeCache struct {
	mu      sync.RWMutex
	catalog *schema.Catalog
	plans   map[string]sizedPlan
	size    int
}

type sizedPlan struct {
	*plan
	size int
}

func (c *shapeCache) find(key []byte) *plan {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.plans[string(key)].plan
}

// add makes room by dropping plans at random, so that a hit writes nothing.
func (c *shapeCache) add(key string, p *plan, size int) {
	if size > shapeCacheBytes/8 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.catalog != p.catalog {
		c.catalog, c.plans, c.size = p.catalog, make(map[string]sizedPlan), 0
	}
	c.size += size - c.plans[key].size
	delete(c.plans, key)
	for other, dropped := range c.plans {
		if c.size <= shapeCacheBytes {
			break
		}
		delete(c.plans, other)
		c.size -= dropped.size
	}
	c.plans[key] = sizedPlan{p, size}
}
