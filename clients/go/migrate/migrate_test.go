package migrate

import (
	"embed"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/gocql/gocql"
	"github.com/golang-migrate/migrate/v4"
	_ "github.com/golang-migrate/migrate/v4/database/cassandra"
	"github.com/golang-migrate/migrate/v4/source/iofs"
)

const keyspace = "clients_migrate"

//go:embed testdata
var migrations embed.FS

func TestMigrate(t *testing.T) {
	m, s := open(t)
	expectVersion := func(want uint, wantDirty bool) {
		t.Helper()
		if got, dirty, err := m.Version(); err != nil || got != want || dirty != wantDirty {
			t.Fatalf("version %d, dirty %t, error %v; want %d, %t", got, dirty, err, want, wantDirty)
		}
	}

	must(t, m.Migrate(2))
	expectVersion(2, false)
	expectTables(t, s, "accounts schema_migrations visits")
	var city string
	must(t, s.Query("SELECT home.city FROM "+keyspace+".accounts WHERE id = 1").Scan(&city))
	if city != "Oslo" {
		t.Errorf("the city is %q, want Oslo", city)
	}

	if err := m.Up(); err == nil {
		t.Fatal("the broken migration succeeded")
	}
	expectVersion(3, true)
	must(t, m.Force(2))

	must(t, m.Steps(-1))
	expectVersion(1, false)
	expectTables(t, s, "accounts schema_migrations")

	must(t, m.Down())
	if _, _, err := m.Version(); !errors.Is(err, migrate.ErrNilVersion) {
		t.Fatalf("the version after going down: %v", err)
	}
	must(t, m.Migrate(2))
	must(t, m.Drop())
	expectTables(t, s, "")
}

// open returns a migrator on an empty keyspace, and a session to watch it with.
func open(t *testing.T) (*migrate.Migrate, *gocql.Session) {
	port := os.Getenv("CQL_PORT")
	if port == "" {
		t.Skip("clients/run provides the server")
	}
	s, err := gocql.NewCluster("127.0.0.1:" + port).CreateSession()
	must(t, err)
	t.Cleanup(s.Close)
	must(t, s.Query("DROP KEYSPACE IF EXISTS "+keyspace).Exec())
	must(t, s.Query("CREATE KEYSPACE "+keyspace+
		" WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}").Exec())

	source, err := iofs.New(migrations, "testdata")
	must(t, err)
	m, err := migrate.NewWithSourceInstance("iofs", source,
		"cassandra://127.0.0.1:"+port+"/"+keyspace+"?x-multi-statement=true")
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(m.Close())) })
	return m, s
}

func expectTables(t *testing.T, s *gocql.Session, want string) {
	t.Helper()
	iter := s.Query("SELECT table_name FROM system_schema.tables WHERE keyspace_name = ?", keyspace).Iter()
	var names []string
	for name := ""; iter.Scan(&name); {
		names = append(names, name)
	}
	must(t, iter.Close())
	if got := strings.Join(names, " "); got != want {
		t.Errorf("the tables are %q, want %q", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
