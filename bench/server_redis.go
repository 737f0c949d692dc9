package main

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

// redisStore is Redis with its append-only file, synced each second. A session's
// four cells are one string, which costs Redis less than a hash would.
type redisStore struct {
	*server
	*round
	admin    redis.Conn
	nextConn func() redis.Conn
}

func startRedis(r *round, connections int) (*redisStore, error) {
	program, err := r.peerProgram("redis-server")
	if err != nil {
		return nil, err
	}
	s, err := newServer(r, "Redis")
	if err == nil {
		err = s.launch(r, program, "--bind", loopback, "--port", s.port, "--dir", s.dir,
			"--save", "", "--appendonly", "yes", "--appendfsync", "everysec", "--shutdown-on-sigterm", "now force")
	}
	if err != nil {
		return nil, err
	}
	conns, err := dialAll(r, 1+connections, func() (redis.Conn, error) { return redis.Dial("tcp", s.address()) })
	if err != nil {
		return nil, err
	}
	return &redisStore{s, r, conns[0], inTurn(conns[1:])}, nil
}

func (d *redisStore) writer() func(*session) error {
	conn := d.nextConn()
	return func(s *session) error {
		_, err := conn.Do("SET", s.key[:], s.text[:], "EX", int(sessionTTL.Seconds()))
		return err
	}
}

func (d *redisStore) reader() func(*session) error {
	conn := d.nextConn()
	return func(s *session) error {
		text, err := redis.Bytes(conn.Do("GET", s.key[:]))
		return expect(bytes.Equal(text, s.text[:]), err)
	}
}

// settle waits for a rewrite of the file, which is Redis's compaction.
func (d *redisStore) settle() error {
	return d.until(20*time.Millisecond, func() (bool, error) {
		info, err := redis.String(d.admin.Do("INFO", "persistence"))
		return strings.Contains(info, "aof_rewrite_in_progress:0") && strings.Contains(info, "aof_rewrite_scheduled:0"), err
	})
}

func (d *redisStore) fill(e expiry) (time.Time, error) { return e.fillAgainstTime(d, d.loadSessions) }

func (d *redisStore) loadSessions(from, to int, deadline func(number int) time.Time) error {
	return inChunks(d.round, 2, from, to, 1000, func() func(from, to int) error {
		conn, s := d.nextConn(), new(session)
		return func(from, to int) (err error) {
			for n := from; n < to && err == nil; n++ {
				s.fill(n)
				args := []any{s.key[:], s.text[:]}
				if at := deadline(n); !at.IsZero() {
					args = append(args, "PXAT", at.UnixMilli())
				}
				err = conn.Send("SET", args...)
			}
			_, refused := conn.Do("PING") // gives the first error among the replies
			return errors.Join(err, refused)
		}
	})
}

func (d *redisStore) count() (int, error) { return redis.Int(d.admin.Do("DBSIZE")) }
