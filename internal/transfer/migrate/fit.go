package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mayfly-db/mayfly/cell"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/bulk"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/internal/cassandra"
	"github.com/mayfly-db/mayfly/internal/transfer"
)

func (m *Migration) setReplication() error {
	replication := m.options.Replication
	if replication == "" {
		return nil
	}
	if _, err := strconv.ParseUint(replication, 10, 16); err == nil {
		replication = "{'class': 'NetworkTopologyStrategy', 'replication_factor': " + replication + "}"
	}
	probe, err := transfer.ParseStatement("CREATE KEYSPACE k WITH replication = " + replication)
	if err != nil || len(probe.Tree.(*cql.CreateKeyspace).Options) != 1 {
		return fmt.Errorf("--replication takes a number of replicas, or a map such as {'class': 'NetworkTopologyStrategy', 'dc1': 3}, not %s", replication)
	}
	for i, statement := range m.schema {
		switch {
		case statement.Kind != "keyspace":
		case m.existing[statement.Object]:
			m.notef("The %s exists already, and keeps its replication.", statement.Object)
		default:
			durability := statement.Text[strings.LastIndex(statement.Text, " AND durable_writes"):]
			m.schema[i].Text = "CREATE KEYSPACE " + statement.Name.String() + " WITH replication = " + replication + "\n" + durability
		}
	}
	return nil
}

// fitCluster puts the schema into Cassandra's terms. Its error lists all that
// needs a choice.
func (m *Migration) fitCluster(ctx context.Context) error {
	nodes, err := m.to.Cluster().Size(ctx)
	if err != nil {
		return err
	}
	var obstacles []error
	for i := range m.schema {
		obstacles = append(obstacles, m.fitStatement(&m.schema[i], nodes))
	}
	m.schema = slices.DeleteFunc(m.schema, func(s transfer.Statement) bool { return s.Text == "" })
	if m.latest, err = m.latestDeadline(ctx); err != nil {
		return err
	}
	for _, table := range m.tables {
		if m.from.Cluster() == nil {
			obstacles = append(obstacles, m.checkRows(ctx, table))
		}
	}
	return errors.Join(obstacles...)
}

// fitStatement leaves no Text in a statement that is not to be run.
func (m *Migration) fitStatement(s *transfer.Statement, nodes int) error {
	switch tree := s.Tree.(type) {
	case *cql.CreateKeyspace:
		// On one node, nobody had to think about it.
		if nodes > 1 && m.from.Cluster() == nil && m.options.Replication == "" && !m.existing[s.Object] {
			return fmt.Errorf("%s: the cluster has %d nodes, so say how to replicate it, as with --replication %d", s.Object, nodes, min(nodes, 3))
		}
	case *cql.CreateTable:
		return m.fitOptions(s, tree.Options)
	case *cql.CreateExpiry:
		if s.Text = ""; !m.options.RulesAsTTLs {
			return fmt.Errorf("%s: Cassandra has no expiry rules; --rules-as-ttls gives each row a TTL that ends when the rule would end it, "+
				"though rows written later will need their own", s.Object)
		}
	case *cql.ChangeExpiry:
		s.Text = ""
		m.notef("The expiry rule %s is paused, so it gives no row a TTL.", s.Name)
	}
	return nil
}

func (m *Migration) fitOptions(s *transfer.Statement, options []cql.Option) (obstacles error) {
	for _, option := range options {
		switch {
		case cassandra.IsOwnCompaction(option):
			s.Text = replaceOption(s.Text, option.Name, unifiedCompaction(option.Map))
			m.notef("The %s gets UnifiedCompactionStrategy.", s.Object)
		case cassandra.IsOwnOption(option) && m.options.DropOptions:
			s.Text = replaceOption(s.Text, option.Name, "")
		case cassandra.IsOwnOption(option):
			obstacles = errors.Join(obstacles, fmt.Errorf("%s: Cassandra has no %s; --drop-options goes on without it", s.Object, option.Name))
		}
	}
	return obstacles
}

func unifiedCompaction(options map[string]string) string {
	if strings.EqualFold(options["enabled"], "false") {
		return "{'class': 'UnifiedCompactionStrategy', 'enabled': 'false'}"
	}
	return "{'class': 'UnifiedCompactionStrategy'}"
}

// replaceOption changes or, given no value, removes an option in what DESCRIBE
// gives. Each has a line, and these come after the comment, which could hold anything.
func replaceOption(statement, name, value string) string {
	clause := "\n    AND " + name + " = "
	start := strings.LastIndex(statement, clause)
	before, after := statement[:start], ""
	if end := strings.IndexByte(statement[start+1:], '\n'); end >= 0 {
		after = statement[start+1+end:]
	}
	if value == "" {
		return before + after
	}
	return before + clause + value + after
}

// Unless told that no node will ever be older than 5.0, Cassandra keeps
// deadlines in signed 32 bits.
var lastSignedSecond = time.Date(2038, time.January, 19, 3, 14, 6, 0, time.UTC)

func (m *Migration) latestDeadline(ctx context.Context) (cell.Instant, error) {
	latest, mode := cell.InstantOf(time.Now()).Add(schema.MaxTTL*time.Second), ""
	err := cassandra.EachRow(ctx, m.to, "SELECT value FROM system_views.settings WHERE name = 'storage_compatibility_mode'", nil,
		func(row [][]byte) error {
			mode = string(row[0])
			return nil
		})
	if mode != "NONE" { // which a role may not be allowed to learn
		latest = min(latest, cell.InstantOf(lastSignedSecond))
	}
	if cassandra.IsTransient(ctx, err) {
		return 0, err
	}
	return latest, nil
}

// maxRowSize is the most that Cassandra takes in one write, by default.
const maxRowSize = 16 << 20

// checkRows reads a table once through, which takes little time beside writing it.
func (m *Migration) checkRows(ctx context.Context, table *schema.Table) error {
	scan := m.scan(0)
	scan.Last = bulk.Everything.Last
	check := func(row *bulk.Row) error {
		size := 0
		for _, c := range row.Cells {
			if size += len(c.Path) + len(c.Value); c.Expiry != cell.Never && c.Expiry > m.latest {
				return fmt.Errorf("table %s: the row %s expires at %s, and the cluster takes no deadline past %s; --cap-ttls brings such deadlines forward",
					table, keyText(table, row), c.Expiry.Time().Format(time.RFC3339), m.latest.Time().Format(time.RFC3339))
			}
		}
		if size > maxRowSize {
			return fmt.Errorf("table %s: the row %s has %s, and Cassandra takes %s in one write; --skip %[1]s leaves the table out",
				table, keyText(table, row), humanize.IBytes(uint64(size)), humanize.IBytes(maxRowSize))
		}
		return nil
	}
	return m.readSource(ctx, table, scan, func(page bulk.Page) error { return page.Each(check) })
}

func keyText(table *schema.Table, row *bulk.Row) string {
	values := make([]string, len(row.Key))
	for i, value := range row.Key {
		values[i] = fmt.Sprintf("%.80s", table.Columns[i].Type.CQL(value))
	}
	return "(" + strings.Join(values, ", ") + ")"
}
