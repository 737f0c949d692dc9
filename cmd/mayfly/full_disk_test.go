package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var smallDisk = flag.String("small-disk", "", "an empty directory on a file system of 16 to 64 MiB, for a test to fill")

func TestARealDiskFillsUp(t *testing.T) {
	if *smallDisk == "" {
		t.Skip("it needs -small-disk")
	}
	u, store, ballast := newUser(t), filepath.Join(*smallDisk, "store"), filepath.Join(*smallDisk, "ballast")
	u.patience = loadPatience
	u.run("cqlsh", "--data", store, "-e", createKeyspace+"CREATE TABLE mykeyspace.t (k int PRIMARY KEY, v text);")
	u.must(os.WriteFile(ballast, make([]byte, 12<<20), 0o600))
	port, end := u.startServer("--data", store)
	s, acknowledged := u.connect(port), 0
	write := func() error {
		err := s.Query("INSERT INTO t (k, v) VALUES (?, ?)", acknowledged, strings.Repeat("-", 50_000)).Exec()
		if err == nil {
			acknowledged++
		} else if !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
			t.Fatal("a refusal lacks its cause: ", err)
		}
		return err
	}
	check := func() {
		t.Helper()
		var rows int
		if err := s.Query("SELECT count(v) FROM t WHERE k < ? ALLOW FILTERING", acknowledged).Scan(&rows); err != nil || rows != acknowledged {
			t.Fatalf("found %d of %d rows: %v", rows, acknowledged, err)
		}
		t.Logf("all %d acknowledged rows are read", rows)
	}
	fill := func() {
		for write() == nil {
			if acknowledged > 2000 {
				t.Fatal("the disk is not small")
			}
		}
		check()
	}

	fill()
	_, _ = end(syscall.SIGKILL)
	s.Close()
	port, end = u.startServer("--data", store)
	s = u.connect(port)
	defer s.Close()
	fill()

	u.must(os.Remove(ballast))
	for deadline := time.Now().Add(loadPatience); write() != nil; { // until the next retry of the flush
		if time.Now().After(deadline) {
			t.Fatal("writes are still refused")
		}
	}
	check()
	u.run("nodetool", "--data", store, "verify")
	_, err := end(syscall.SIGTERM)
	u.must(err)
}
