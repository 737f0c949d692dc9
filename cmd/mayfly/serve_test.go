package main

import (
	"bufio"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var listening = regexp.MustCompile(`msg=listening address=127\.0\.0\.1:(\d+)`)

// serve starts a server on a free port. Stop ends it and returns its log.
func (u *user) serve(args ...string) (port string, stop func() string) {
	u.t.Helper()
	port, end := u.startServer(args...)
	return port, func() string {
		log, err := end(syscall.SIGTERM)
		if err != nil {
			u.t.Errorf("after SIGTERM: %v\n%s", err, log)
		}
		return log
	}
}

func (u *user) startServer(args ...string) (port string, end func(os.Signal) (log string, exit error)) {
	u.t.Helper()
	cmd := u.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		u.t.Fatal(err)
	}
	log, lines := "", bufio.NewReader(stderr)
	for !listening.MatchString(log) {
		line, err := lines.ReadString('\n')
		if log += line; err != nil {
			u.t.Fatalf("the server did not start:\n%s", log)
		}
	}
	return listening.FindStringSubmatch(log)[1], func(signal os.Signal) (string, error) {
		_ = cmd.Process.Signal(signal)
		rest, _ := io.ReadAll(lines)
		return log + string(rest), cmd.Wait()
	}
}

func (u *user) wantRefusal(phrase string, args ...string) {
	u.t.Helper()
	if got := u.try("", args...); got.status != 1 || !strings.Contains(got.stderr, phrase) {
		u.t.Errorf("mayfly %q gave %+v, want a refusal with %q", args, got, phrase)
	}
}

func TestToolsReachAServerByAddressAndByDirectory(t *testing.T) {
	u := newUser(t)
	port, stop := u.serve("--data", "store", "--test-clock")
	u.run("cqlsh", "127.0.0.1", port, "-e", createKeyspace+`USE mykeyspace; CREATE TABLE t (k int PRIMARY KEY, v int);
		INSERT INTO t (k, v) VALUES (1, 1) USING TTL 5;`)
	wantText(t, u.run("cqlsh", "--data", "store", "-e", "ADVANCE CLOCK 5s").stderr, "test clock")
	wantText(t, u.run("nodetool", "-h", "127.0.0.1", "-p", port, "cfstats").stdout, "Tombstone count: 1\n")
	wantText(t, u.run("nodetool", "--data", "store", "cfstats").stdout, "Tombstone count: 1\n")
	stop()
	wantText(t, u.run("nodetool", "--data", "store", "cfstats").stdout, "Tombstone count: 1\n")
}

func TestAttachingCannotGiveAStoreATestClock(t *testing.T) {
	u := newUser(t)
	_, stop := u.serve("--data", "store")
	defer stop()
	u.wantRefusal("real time", "cqlsh", "--data", "store", "--test-clock")
}

// This calls the check alone, so that a mistake in it could bind nothing.
func TestAddressesBeyondLoopbackNeedPasswordsAndTLS(t *testing.T) {
	for _, c := range []struct {
		flags accessFlags
		want  string
	}{
		{accessFlags{}, "--insecure-no-auth"},
		{accessFlags{auth: true}, "--tls-cert"},
		{accessFlags{waiveAuth: true}, "--tls-cert"},
		{accessFlags{waiveTLS: true}, "--auth"},
		{accessFlags{certFile: "c", keyFile: "k"}, "--auth"},
		{accessFlags{auth: true, certFile: "c", keyFile: "k"}, ""},
		{accessFlags{auth: true, waiveTLS: true}, ""},
		{accessFlags{waiveAuth: true, waiveTLS: true}, ""},
	} {
		for _, ip := range []net.IP{nil, net.IPv4zero, net.IPv6unspecified, net.IPv4(192, 0, 2, 1)} {
			if err := c.flags.check(ip); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v on %v: got %v, want %q", c.flags, ip, err, c.want)
			}
		}
		if err := c.flags.check(net.IPv6loopback); err != nil {
			t.Errorf("%+v on loopback: %v", c.flags, err)
		}
	}
}

func TestMetricsBeyondLoopbackNeedAWaiver(t *testing.T) {
	for flags, allowed := range map[metricsFlags]bool{{"127.0.0.1:1", false}: true, {":1", false}: false, {":1", true}: true} {
		if _, err := flags.resolve(); (err == nil) != allowed {
			t.Errorf("%+v: got %v", flags, err)
		}
	}
}

// writeCertificate writes cert.pem and key.pem, which are good for 127.0.0.1.
func (u *user) writeCertificate() {
	web := httptest.NewTLSServer(nil)
	defer web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	if err != nil {
		u.t.Fatal(err)
	}
	for name, block := range map[string]*pem.Block{
		"cert.pem": {Type: "CERTIFICATE", Bytes: web.Certificate().Raw}, "key.pem": {Type: "PRIVATE KEY", Bytes: key},
	} {
		if err := os.WriteFile(filepath.Join(u.home, name), pem.EncodeToMemory(block), 0o600); err != nil {
			u.t.Fatal(err)
		}
	}
}

func TestPasswordsAndTLS(t *testing.T) {
	const password = "it's a secret"
	u := newUser(t)
	u.writeCertificate()
	u.wantRefusal("no default password", "serve", "--listen", "127.0.0.1:0", "--memory", "--auth")
	u.wantRefusal(passwordVariable, "serve", "--listen", "127.0.0.1:0", "--memory", "--superuser", "admin")

	u.env = append(u.env, passwordVariable+"="+password)
	port, stop := u.serve("--data", "store", "--superuser", "admin", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--log-level", "debug")
	shell := func(args ...string) []string { return append([]string{"cqlsh", "127.0.0.1", port}, args...) }
	u.wantRefusal("connect", shell("-u", "admin")...)
	u.wantRefusal("certificate", shell("-u", "admin", "--ssl")...)
	u.wantRefusal("requires a user name", shell("--ssl-ca", "cert.pem")...)
	u.wantRefusal("incorrect", shell("--ssl-ca", "cert.pem", "-u", "cassandra", "-p", "cassandra")...)
	u.run(shell("--ssl-ca", "cert.pem", "-u", "admin", "-e", createKeyspace+"CREATE ROLE app WITH LOGIN = true AND PASSWORD = 'app secret';")...)
	u.wantRefusal("Unauthorized", shell("--ssl-ca", "cert.pem", "-u", "app", "-p", "app secret", "-e", "DROP KEYSPACE mykeyspace")...)
	u.run("nodetool", "-p", port, "--ssl-ca", "cert.pem", "-u", "admin", "flush", "mykeyspace")
	u.run("nodetool", "--data", "store", "flush", "mykeyspace") // the directory's owner needs no password
	if log := stop(); strings.Contains(log, "secret") {
		t.Errorf("the log is:\n%s", log)
	}
}
