package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/internal/ruled"
	"github.com/mayfly-db/mayfly/internal/statefile"
)

var catalogFormat = statefile.Format{Kind: "catalog", Version: 1}

// TableID names a table. IDs are never reused, so the log records of a dropped
// table cannot be replayed into a later one.
type TableID uint32

// FirstFixedID and those above it are for tables that have one ID in every store.
// [Store.NewTableID] counts up from the other end.
const FirstFixedID TableID = 1<<32 - 2

// TableSpec is what the engine needs to know of a table.
type TableSpec struct {
	ID     TableID     `json:"id"`
	Name   string      `json:"name"`
	Policy cell.Policy `json:"policy"`

	// Compaction is the options for compaction.New.
	Compaction   map[string]string `json:"compaction,omitempty"`
	Uncompressed bool              `json:"uncompressed,omitempty"`

	// PurgeWithin, if set, is how soon what expires, is deleted or is overwritten
	// must be in no file of the store. It caps the grace, at half its length.
	PurgeWithin time.Duration `json:"purge_within,omitempty"`

	// Rules reads the rules of Policy.Rules off rows. If it is set, every write
	// is stored as generations. It is not stored: see [Store.KeepRules].
	Rules *ruled.Set `json:"-"`
}

// Catalog says which tables exist.
type Catalog struct {
	Tables []TableSpec `json:"tables"`

	// Schema is stored with the tables, atomically, and means nothing here.
	Schema json.RawMessage `json:"schema,omitempty"`
}

type storedCatalog struct {
	LastTable TableID `json:"last_table"`
	Catalog
}

// tableConfig is a TableSpec, ready for use.
type tableConfig struct {
	TableSpec
	strategy compaction.Strategy
	policy   cell.Policy // as in force
}

func newTableConfig(spec TableSpec) (*tableConfig, error) {
	strategy, err := compaction.New(spec.Compaction)
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", spec.Name, err)
	}
	config := &tableConfig{spec, strategy, spec.Policy}
	if spec.PurgeWithin > 0 {
		config.policy.Grace = min(spec.Policy.Grace, spec.PurgeWithin/gracePart)
	}
	return config, nil
}

// Catalog returns the catalog, which the caller must not change.
func (s *Store) Catalog() Catalog {
	s.catalogMu.Lock()
	defer s.catalogMu.Unlock()
	return s.catalog.Catalog
}

// NewTableID returns an ID for a table in a later [Store.SetCatalog].
func (s *Store) NewTableID() TableID {
	s.catalogMu.Lock()
	defer s.catalogMu.Unlock()
	s.catalog.LastTable++
	return s.catalog.LastTable
}

// Table returns the table with an ID, or nil.
func (s *Store) Table(id TableID) *Table { return (*s.tables.Load())[id] }

func (s *Store) allTables() []*Table {
	return slices.SortedFunc(maps.Values(*s.tables.Load()), func(a, b *Table) int { return cmp.Compare(a.id, b.id) })
}

// SetCatalog durably replaces the catalog, and keeps it. Tables that are new
// start empty; those that are left out are dropped with their data.
func (s *Store) SetCatalog(catalog Catalog) error {
	return s.perform(context.Background(), func(context.Context) error {
		s.catalogMu.Lock()
		defer s.catalogMu.Unlock()
		return s.setCatalog(catalog)
	})
}

func (s *Store) setCatalog(catalog Catalog) error {
	configs, err := s.changedConfigs(catalog.Tables)
	if err != nil {
		return err
	}
	stored := storedCatalog{s.catalog.LastTable, catalog}
	if err := s.writeState(catalogFormat, catalogName, stored); err != nil {
		return err
	}
	s.catalog = stored
	for _, dropped := range s.adopt(catalog.Tables, configs) {
		dropped.drop()
	}
	s.background.wake()
	return nil
}

func (s *Store) changedConfigs(specs []TableSpec) (map[TableID]*tableConfig, error) {
	configs := map[TableID]*tableConfig{}
	for _, spec := range specs {
		if table := s.Table(spec.ID); table != nil && reflect.DeepEqual(table.config.Load().TableSpec, spec) {
			continue
		}
		config, err := newTableConfig(spec)
		if err != nil {
			return nil, err
		}
		configs[spec.ID] = config
	}
	return configs, nil
}

// adopt publishes the tables of a new catalog, and returns those it lacks.
func (s *Store) adopt(specs []TableSpec, changed map[TableID]*tableConfig) (dropped map[TableID]*Table) {
	dropped = maps.Clone(*s.tables.Load())
	tables := make(map[TableID]*Table, len(specs))
	for _, spec := range specs {
		table := dropped[spec.ID]
		if table == nil {
			table = newTable(s, changed[spec.ID])
		} else if config := changed[spec.ID]; config != nil {
			table.config.Store(config)
		}
		tables[spec.ID] = table
		delete(dropped, spec.ID)
	}
	s.tables.Store(&tables)
	return dropped
}
