package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mayfly-db/mayfly"
)

var securedNode = flag.Bool("secured-node", false, "also start a Cassandra node with TLS and passwords, and test against it")

const securedAddress = "127.0.0.1:19242"

// startSecuredNode returns the authority of the node's certificate, which is in cert.pem too.
func (u *user) startSecuredNode() *x509.CertPool {
	u.writeCertificate()
	key, keyErr := os.ReadFile(filepath.Join(u.home, "key.pem"))
	cert, certErr := os.ReadFile(filepath.Join(u.home, "cert.pem"))
	keystore := filepath.Join(u.home, "node.pem")
	if err := errors.Join(keyErr, certErr, os.WriteFile(keystore, slices.Concat(key, cert), 0o600)); err != nil {
		u.t.Fatal(err)
	}
	script := func(action string) {
		cmd := exec.Command("../../scripts/cassandra", action)
		cmd.Env = append(os.Environ(), "CASSANDRA_AUTH=password", "CASSANDRA_TLS="+keystore, "CASSANDRA_HEAP=512M",
			"CASSANDRA_PORT=19242", "CASSANDRA_STORAGE_PORT=17200", "CASSANDRA_JMX_PORT=17220", "CASSANDRA_DATA="+filepath.Join(u.home, "node"))
		if output, err := cmd.CombinedOutput(); err != nil {
			u.t.Fatalf("%s the node: %v\n%s", action, err, output)
		}
	}
	script("start")
	u.t.Cleanup(func() { script("stop") })
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(cert)
	return authority
}

func TestSecuredCassandra(t *testing.T) {
	if !*securedNode {
		t.Skip("needs -secured-node")
	}
	u := newUser(t)
	authority := u.startSecuredNode()
	u.env = append(u.env, passwordVariable+"=cassandra", "MAYFLY_TO_PASSWORD=cassandra")
	const login = " -u cassandra --ssl-ca cert.pem "
	shell, load := strings.Fields("cqlsh "+securedAddress+login), strings.Fields("load --host "+securedAddress+login)
	u.wantRefusal("incorrect", append(shell, "-p", "wrong")...)
	u.wantRefusal("certificate", "cqlsh", securedAddress, "-u", "cassandra", "--ssl")

	u.run("cqlsh", "--data", "a", "-e", fillApp)
	dump := u.run("dump", "--data", "a").stdout
	truncated, _, _ := strings.Cut(dump, `{"end"`)
	wantText(t, u.try(truncated, load...).stderr, "truncated", "Nothing has been copied.")
	u.wantRefusal("does not exist", append(shell, "-k", "app")...)
	for range 2 {
		wantText(t, u.try(dump, load...).stderr, "Copied 1 row of 1 table.")
	}
	u.run(strings.Fields("migrate --from a --verify-only --to-username cassandra --to-ssl-ca cert.pem --to " + securedAddress)...)
	got := u.try("PERSIST FROM app.t WHERE k = 1; EXPIRY ON; SELECT l FROM app.t; SHOW REPLICAS 0 app", shell...)
	wantText(t, got.stdout+got.stderr, " ['a', 'b']\n", "['127.0.0.1']")

	db, err := mayfly.Connect(t.Context(), securedAddress, &mayfly.ConnectOptions{
		Keyspace: "app", Username: "cassandra", Password: "cassandra", TLS: &tls.Config{RootCAs: authority},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var list []string
	if err := db.QueryRow(t.Context(), "SELECT l FROM t WHERE k = ?", 1).Scan(&list); err != nil || !slices.Equal(list, []string{"a", "b"}) {
		t.Errorf("got %q and %v", list, err)
	}
}
