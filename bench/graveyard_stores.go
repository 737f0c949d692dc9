package main

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/dgraph-io/badger/v4"
)

const (
	createLogs  = "CREATE TABLE IF NOT EXISTS bench.user_logs (user_id text, sequence bigint, entry text, PRIMARY KEY (user_id, sequence))"
	insertLog   = "INSERT INTO bench.user_logs (user_id, sequence, entry) VALUES ('u123', ?, ?) USING TTL ?"
	deleteLog   = "DELETE FROM bench.user_logs WHERE user_id = 'u123' AND sequence = ?"
	deleteLogs  = "DELETE FROM bench.user_logs WHERE user_id = 'u123' AND sequence >= ? AND sequence < ?"
	selectLogs  = "SELECT * FROM bench.user_logs WHERE user_id = 'u123'"
	badgerOwner = "u123"
)

// ttlUntil returns the whole seconds to deadline, or 0 for none.
func ttlUntil(deadline time.Time) int {
	if deadline.IsZero() {
		return 0
	}
	return max(int(time.Until(deadline).Seconds()), 1)
}

type mayflyGraveyard struct{ *mayflyStore }

func (m *mayflyStore) graveyard() (graveyard, error) {
	return mayflyGraveyard{m}, m.Exec(m.round, createLogs)
}

func (m mayflyGraveyard) write(from, to int, deadline time.Time) error {
	insert, err := m.Prepare(m.round, insertLog)
	var s session
	for n := from; n < to && err == nil; n++ {
		s.fill(n)
		err = insert.Exec(m.round, n, s.text[:], ttlUntil(deadline))
	}
	return err
}

func (m mayflyGraveyard) deleteEach(from, to int) error {
	remove, err := m.Prepare(m.round, deleteLog)
	for n := from; n < to && err == nil; n++ {
		err = remove.Exec(m.round, n)
	}
	return err
}

func (m mayflyGraveyard) deleteRange(from, to int) error {
	return m.Exec(m.round, deleteLogs, from, to)
}

func (m mayflyGraveyard) read() (count int, err error) {
	rows, err := m.Query(m.round, selectLogs)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	var user, entry []byte
	var sequence int64
	for ; err == nil && rows.Next(); count++ {
		err = rows.Scan(&user, &sequence, &entry)
	}
	return count, errors.Join(err, rows.Err())
}

func (m mayflyGraveyard) catchUp() error { return m.Exec(m.round, "CALL settle()") }

type badgerGraveyard struct{ *badgerStore }

func (b *badgerStore) graveyard() (graveyard, error) { return badgerGraveyard{b}, nil }

func (b badgerGraveyard) batch(from, to int, change func(*badger.WriteBatch, []byte, int) error) error {
	batch := b.NewWriteBatch()
	defer batch.Cancel()
	for n := from; n < to; n++ {
		if err := change(batch, binary.BigEndian.AppendUint64([]byte(badgerOwner), uint64(n)), n); err != nil {
			return err
		}
	}
	return batch.Flush()
}

func (b badgerGraveyard) write(from, to int, deadline time.Time) error {
	return b.batch(from, to, func(batch *badger.WriteBatch, key []byte, n int) error {
		s := new(session)
		s.fill(n)
		entry := badger.NewEntry(key, s.text[:])
		if !deadline.IsZero() {
			entry.ExpiresAt = uint64(deadline.Unix())
		}
		return batch.SetEntry(entry)
	})
}

func (b badgerGraveyard) deleteEach(from, to int) error {
	return b.batch(from, to, func(batch *badger.WriteBatch, key []byte, _ int) error { return batch.Delete(key) })
}

func (badgerGraveyard) deleteRange(_, _ int) error { return errors.ErrUnsupported }

func (b badgerGraveyard) read() (count int, err error) {
	err = b.View(func(txn *badger.Txn) error {
		rows := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(badgerOwner)})
		defer rows.Close()
		var entry []byte
		for rows.Rewind(); rows.Valid() && err == nil; rows.Next() {
			entry, err = rows.Item().ValueCopy(entry)
			count++
		}
		return err
	})
	return count, err
}

// catchUp has nothing to wait for: Badger's reads ask for no compaction.
func (badgerGraveyard) catchUp() error { return nil }
