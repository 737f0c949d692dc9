package main

import (
	"bytes"
	"slices"
	"time"

	"github.com/dgraph-io/badger/v4"
)

// badgerStore is Badger with its defaults. A session's four cells are one value.
type badgerStore struct{ *badger.DB }

func openBadger(_ *round, dir string, synced bool) (embedded, error) {
	db, err := badger.Open(badger.DefaultOptions(dir).WithSyncWrites(synced).WithLogger(nil))
	return &badgerStore{db}, err
}

func (b *badgerStore) writer() func(*session) error {
	return func(s *session) error {
		return b.Update(func(txn *badger.Txn) error {
			return txn.SetEntry(badger.NewEntry(s.key[:], s.text[:]).WithTTL(sessionTTL))
		})
	}
}

func (b *badgerStore) reader() func(*session) error {
	return func(s *session) error {
		return b.View(func(txn *badger.Txn) error {
			item, err := txn.Get(s.key[:])
			if err != nil {
				return err
			}
			return item.Value(func(value []byte) error {
				if !bytes.Equal(value, s.text[:]) {
					return errWrongAnswer
				}
				return nil
			})
		})
	}
}

// settle reopens the store, which is how Badger flushes, and waits until no
// level is due for compaction.
func (b *badgerStore) settle() (err error) {
	if err := b.Close(); err != nil {
		return err
	}
	if b.DB, err = badger.Open(b.Opts()); err != nil {
		return err
	}
	for slices.ContainsFunc(b.Levels(), func(level badger.LevelInfo) bool { return level.Score >= 1 }) {
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}
