package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// session is the benchmarks' row: a random 16-byte key and four text cells of
// 104 bytes in all. Its number determines it, so that answers can be checked.
type session struct {
	key  [16]byte
	text [104]byte
}

var cellEnds = [...]int{16, 44, 60, 104}

// fill makes s the session with a number. The text is random letters and
// digits, like the tokens that sessions hold, so it hardly compresses.
func (s *session) fill(number int) {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_"
	var random rand.PCG
	random.Seed(uint64(number), 0x6d6179666c79)
	binary.LittleEndian.PutUint64(s.key[:], random.Uint64())
	binary.LittleEndian.PutUint64(s.key[8:], random.Uint64())
	for i := 0; i < len(s.text); i += 8 {
		bits := random.Uint64()
		for j := range 8 {
			s.text[i+j] = alphabet[bits>>(6*j)%64]
		}
	}
}

func (s *session) cell(i int) []byte {
	if i == 0 {
		return s.text[:cellEnds[0]]
	}
	return s.text[cellEnds[i-1]:cellEnds[i]]
}

// hasCells reports whether the session's text is in cells.
func (s *session) hasCells(cells [][]byte) bool {
	for i := range cellEnds {
		if !bytes.Equal(cells[i], s.cell(i)) {
			return false
		}
	}
	return true
}

// errEnough ends a worker of parallel early, and is no failure.
var errEnough = errors.New("the worker has done enough")

// parallel shares the numbers below count among workers, and returns how long
// they took. Each worker gets its operation from newWorker.
func parallel(ctx context.Context, workers, count int, newWorker func() func(number int) error) (time.Duration, error) {
	group, ctx := errgroup.WithContext(ctx)
	operations := make([]func(int) error, workers)
	for worker := range operations {
		operations[worker] = newWorker()
	}
	started := time.Now()
	for worker, operation := range operations {
		group.Go(func() error {
			for number := worker; number < count; number += workers {
				if err := operation(number); errors.Is(err, errEnough) {
					break
				} else if err != nil {
					return err
				}
				if number/workers%1024 == 0 && ctx.Err() != nil {
					return ctx.Err()
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return time.Since(started), err
}

// inChunks is parallel for workers that take the numbers [from, to) in ranges.
func inChunks(ctx context.Context, workers, from, to, size int, newWorker func() func(from, to int) error) error {
	_, err := parallel(ctx, workers, (to-from+size-1)/size, func() func(int) error {
		operation := newWorker()
		return func(chunk int) error { return operation(from+chunk*size, min(from+(chunk+1)*size, to)) }
	})
	return err
}

// inTurn returns a function that hands out the items, round and round.
func inTurn[T any](items []T) func() T {
	next := -1
	return func() T {
		next++
		return items[next%len(items)]
	}
}

// expect returns errWrongAnswer if a request succeeded, but was not right.
func expect(right bool, err error) error {
	if err == nil && !right {
		return errWrongAnswer
	}
	return err
}

// scatter maps consecutive numbers to all those below count, in no useful order.
func scatter(number, count int) int { return int(uint64(number) * 2654435761 % uint64(count)) }

func rate(count int, elapsed time.Duration) float64 { return float64(count) / elapsed.Seconds() }

// diskUsage returns the space that the files below dir take. Badger's are
// sparse, so their lengths would overstate it.
func diskUsage(dir string) (size float64) {
	// A file that vanishes during the walk takes no space.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += float64(info.Sys().(*syscall.Stat_t).Blocks * 512)
			}
		}
		return nil
	})
	return size
}
