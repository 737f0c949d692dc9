package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyScrubOpensAStoreWithDamagedState(t *testing.T) {
	u := newUser(t)
	u.run("cqlsh", "--data", "store", "-e", "CREATE KEYSPACE app WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	if err := os.WriteFile(filepath.Join(u.home, "store", "CLOCK"), []byte("garbage"), 0o600); err != nil {
		t.Fatal(err)
	}
	refused := u.try("", "nodetool", "--data", "store", "verify")
	if wantText(t, refused.stderr, "CLOCK", "nodetool scrub"); refused.status == 0 {
		t.Error("verify succeeded")
	}
	wantText(t, u.run("nodetool", "--data", "store", "scrub").stdout, filepath.Join("damaged", "CLOCK"))
	u.run("nodetool", "--data", "store", "verify", "app")
}
