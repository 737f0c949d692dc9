package mayfly_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/mayfly-db/mayfly"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// openExample returns a store in memory, on a test clock, with a sessions table.
func openExample(ctx context.Context) *mayfly.DB {
	db, err := mayfly.Open("", &mayfly.Options{InMemory: true, TestClock: true, Keyspace: "app", Logger: slog.New(slog.DiscardHandler)})
	check(err)
	check(db.Exec(ctx, `CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`))
	check(db.Exec(ctx, `CREATE TABLE sessions (id text PRIMARY KEY, user_id text, email text)`))
	return db
}

// Each cell has its own TTL, and a row lasts as long as any part of it.
func Example() {
	ctx := context.Background()
	db, err := mayfly.Open("", &mayfly.Options{InMemory: true, TestClock: true})
	check(err)
	defer db.Close()

	check(db.Exec(ctx, `CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}`))
	check(db.Exec(ctx, `USE app`))
	check(db.Exec(ctx, `CREATE TABLE sessions (id text PRIMARY KEY, user_id text, email text)`))
	check(db.Exec(ctx, `INSERT INTO sessions (id, user_id) VALUES (?, ?) USING TTL ?`, "abc123", "user456", time.Hour))
	check(db.Exec(ctx, `UPDATE sessions USING TTL 1800 SET email = ? WHERE id = ?`, "a@x.com", "abc123"))

	for range 3 {
		var user, email string
		err := db.QueryRow(ctx, `SELECT user_id, email FROM sessions WHERE id = ?`, "abc123").Scan(&user, &email)
		fmt.Printf("%q %q %v\n", user, email, err)
		check(db.Exec(ctx, `ADVANCE CLOCK 30m`))
	}
	// Output:
	// "user456" "a@x.com" <nil>
	// "user456" "" <nil>
	// "" "" no rows in the result
}

func ExampleDB_Query() {
	ctx := context.Background()
	db := openExample(ctx)
	defer db.Close()
	check(db.Exec(ctx, `CREATE TABLE logs (user_id text, at timestamp, action text, PRIMARY KEY (user_id, at))
		WITH CLUSTERING ORDER BY (at DESC)`))
	check(db.Exec(ctx, `INSERT INTO logs (user_id, at, action) VALUES ('u123', '2030-01-01 09:00', 'login')`))
	check(db.Exec(ctx, `INSERT INTO logs (user_id, at, action) VALUES ('u123', '2030-01-01 17:30', 'logout')`))

	rows, err := db.Query(ctx, `SELECT at, action FROM logs WHERE user_id = ?`, "u123")
	check(err)
	defer rows.Close()
	for rows.Next() {
		var at time.Time
		var action string
		check(rows.Scan(&at, &action))
		fmt.Println(at.Format(time.Kitchen), action)
	}
	check(rows.Err())
	// Output:
	// 5:30PM logout
	// 9:00AM login
}

func ExampleDB_Prepare() {
	ctx := context.Background()
	db := openExample(ctx)
	defer db.Close()

	insert, err := db.Prepare(ctx, `INSERT INTO sessions (id, user_id, email) VALUES (?, ?, ?) USING TTL ?`)
	check(err)
	check(insert.Exec(ctx, "abc123", "user456", "a@x.com", time.Minute))
	// Unset leaves the email, and its TTL, as they are.
	check(insert.Exec(ctx, "abc123", "user456", mayfly.Unset, time.Hour))

	var userTTL, emailTTL int
	check(db.QueryRow(ctx, `SELECT TTL(user_id), TTL(email) FROM sessions WHERE id = 'abc123'`).Scan(&userTTL, &emailTTL))
	fmt.Println(userTTL, emailTTL)
	// Output: 3600 60
}

func ExampleNamed() {
	ctx := context.Background()
	db := openExample(ctx)
	defer db.Close()

	check(db.Exec(ctx, `UPDATE sessions SET email = :address WHERE id = :session`,
		mayfly.Named("session", "abc123"), mayfly.Named("address", "a@x.com")))

	var email string
	var user *string // nil if the column is null
	check(db.QueryRow(ctx, `SELECT email, user_id FROM sessions WHERE id = 'abc123'`).Scan(&email, &user))
	fmt.Println(email, user)
	// Output: a@x.com <nil>
}

func ExampleError() {
	ctx := context.Background()
	db := openExample(ctx)
	defer db.Close()

	err := db.Exec(ctx, `CREATE TABLE sessions (id text PRIMARY KEY)`)
	if refusal, ok := errors.AsType[*mayfly.Error](err); ok && errors.Is(err, mayfly.ErrAlreadyExists) {
		fmt.Println(refusal.Keyspace, refusal.Table)
	}
	// Output: app sessions
}
