package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/server"
	"github.com/mayfly-db/mayfly/internal/target"
)

// accessFlags say who can reach a server, and how.
type accessFlags struct {
	address           string
	auth              bool
	superuser         string
	certFile, keyFile string

	waiveAuth, waiveTLS bool
}

func (f *accessFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "listen", "127.0.0.1:"+defaultPort, "listen on `ADDR`; beyond loopback this needs --auth and TLS")
	flags.BoolVar(&f.auth, "auth", false, "require a role's name and password")
	flags.StringVar(&f.superuser, "superuser", "", "create superuser `NAME`, unless it exists, with $"+passwordVariable+"; implies --auth")
	flags.StringVar(&f.certFile, "tls-cert", "", "require TLS, with the PEM certificate chain in `FILE`")
	flags.StringVar(&f.keyFile, "tls-key", "", "read the certificate's PEM private key from `FILE`")
	flags.BoolVar(&f.waiveAuth, "insecure-no-auth", false, "let anyone who can reach the address read, change and delete everything")
	flags.BoolVar(&f.waiveTLS, "insecure-no-tls", false, "let passwords and data cross the network unencrypted")
}

func (f *accessFlags) wantsPasswords() bool { return f.auth || f.superuser != "" }

// check refuses to expose a store by accident.
func (f *accessFlags) check(ip net.IP) error {
	var missing []error
	if !f.wantsPasswords() && !f.waiveAuth {
		missing = append(missing, errors.New("  passwords: give --auth, or waive them with --insecure-no-auth"))
	}
	if f.certFile == "" && !f.waiveTLS {
		missing = append(missing, errors.New("  TLS: give --tls-cert and --tls-key, or waive it with --insecure-no-tls"))
	}
	switch {
	case (f.certFile == "") != (f.keyFile == ""):
		return errors.New("give --tls-cert and --tls-key together")
	case f.superuser != "" && os.Getenv(passwordVariable) == "":
		return errors.New("--superuser needs a password in $" + passwordVariable)
	case !ip.IsLoopback() && missing != nil:
		return fmt.Errorf("%q is not a loopback address, so it needs\n%w", f.address, errors.Join(missing...))
	}
	return nil
}

// listen resolves the address once, so that what is checked is what is bound.
func (f *accessFlags) listen(logger *slog.Logger) (net.Listener, error) {
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	if err := f.check(address.IP); err != nil {
		return nil, err
	}
	if !address.IP.IsLoopback() && (!f.wantsPasswords() || f.certFile == "") {
		logger.Warn("serving beyond loopback without both passwords and TLS")
	}
	if f.certFile == "" {
		return net.Listen("tcp", address.String())
	}
	certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("load the TLS certificate: %w", err)
	}
	return tls.Listen("tcp", address.String(), &tls.Config{Certificates: []tls.Certificate{certificate}})
}

// authenticator returns nil if clients need no password.
func (f *accessFlags) authenticator(ctx context.Context, node *target.Node) (server.Authenticator, error) {
	if !f.wantsPasswords() {
		return nil, nil
	}
	if f.superuser != "" {
		create := fmt.Sprintf("CREATE ROLE IF NOT EXISTS %s WITH SUPERUSER = true AND LOGIN = true AND PASSWORD = %s",
			types.QuoteString(f.superuser), types.QuoteString(os.Getenv(passwordVariable)))
		if err := node.Execute(ctx, &session.Request{CQL: create}, new(session.Result)); err != nil {
			return nil, fmt.Errorf("create the superuser: %w", err)
		}
	}
	if !node.HasLogin() {
		return nil, errors.New("no role can log in, and there is no default password: " +
			"set $" + passwordVariable + " and give --superuser NAME to create the first")
	}
	return node.Authenticate, nil
}
