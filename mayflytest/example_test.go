package mayflytest_test

import (
	"fmt"
	"log"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/mayfly-db/mayfly/mayflytest"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A test would call mayflytest.Start(t), which also stops the server.
func Example() {
	server, err := mayflytest.NewServer()
	check(err)
	defer server.Close()

	session, err := gocql.NewCluster(server.Addr).CreateSession()
	check(err)
	defer session.Close()

	check(session.Query(`CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`).Exec())
	check(session.Query(`CREATE TABLE app.logins (name text PRIMARY KEY, code int)`).Exec())
	check(session.Query(`INSERT INTO app.logins (name, code) VALUES (?, ?) USING TTL 3600`, "ada", 4711).Exec())

	var left int
	ttl := session.Query(`SELECT TTL(code) FROM app.logins WHERE name = ?`, "ada")

	check(server.Advance(59 * time.Minute))
	check(ttl.Scan(&left))
	fmt.Println(left, "seconds left")

	check(server.Advance(time.Minute))
	fmt.Println(ttl.Scan(&left))
	// Output:
	// 60 seconds left
	// not found
}
