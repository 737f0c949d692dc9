package main

import (
	"errors"
	"fmt"

	"github.com/mayfly-db/mayfly"
)

// The same schema and statements serve every store that speaks CQL.
const (
	createKeyspace = "CREATE KEYSPACE IF NOT EXISTS bench WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
	createSessions = "CREATE TABLE IF NOT EXISTS bench.sessions (id blob PRIMARY KEY, user text, email text, address text, token_text text)"
	insertSession  = "INSERT INTO bench.sessions (id, user, email, address, token_text) VALUES (?, ?, ?, ?, ?) USING TTL ?"
	selectSession  = "SELECT user, email, address, token_text FROM bench.sessions WHERE id = ?"
)

type mayflyStore struct {
	*mayfly.DB
	*round
	insert, get *mayfly.Stmt
}

func openMayfly(r *round, dir string, synced bool) (embedded, error) {
	db, err := mayfly.Open(dir, &mayfly.Options{PeriodicSync: !synced})
	if err != nil {
		return nil, err
	}
	m := &mayflyStore{DB: db, round: r}
	err = errors.Join(db.Exec(r, createKeyspace), db.Exec(r, createSessions))
	if err == nil {
		m.insert, err = db.Prepare(r, insertSession)
	}
	if err == nil {
		m.get, err = db.Prepare(r, selectSession)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("set up Mayfly: %w", err), db.Close())
	}
	return m, nil
}

func (m *mayflyStore) writer() func(*session) error {
	return func(s *session) error {
		return m.insert.Exec(m.round, s.key[:], s.cell(0), s.cell(1), s.cell(2), s.cell(3), int(sessionTTL.Seconds()))
	}
}

func (m *mayflyStore) reader() func(*session) error {
	var cells [4][]byte
	return func(s *session) error {
		err := m.get.QueryRow(m.round, s.key[:]).Scan(&cells[0], &cells[1], &cells[2], &cells[3])
		return expect(s.hasCells(cells[:]), err)
	}
}

func (m *mayflyStore) settle() error {
	return errors.Join(m.Exec(m.round, "CALL flush()"), m.Exec(m.round, "CALL settle()"))
}
