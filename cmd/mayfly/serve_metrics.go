package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/pflag"

	"github.com/mayfly-db/mayfly/internal/metrics"
	"github.com/mayfly-db/mayfly/internal/target"
)

// metricsFlags say where a server's metrics are served.
type metricsFlags struct {
	address string
	exposed bool
}

func (f *metricsFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "metrics", "", "serve /metrics and /healthz over HTTP on `ADDR`")
	flags.BoolVar(&f.exposed, "insecure-metrics", false, "allow --metrics beyond loopback, where anyone can read tables' names and sizes")
}

// resolve returns nil if no metrics are wanted.
func (f *metricsFlags) resolve() (*net.TCPAddr, error) {
	if f.address == "" {
		return nil, nil
	}
	address, err := net.ResolveTCPAddr("tcp", f.address)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	if !address.IP.IsLoopback() && !f.exposed {
		return nil, fmt.Errorf("%q is not a loopback address, and metrics have no password or TLS: give --insecure-metrics", f.address)
	}
	return address, nil
}

func metricsServer(node *target.Node, logger *slog.Logger) *http.Server {
	return &http.Server{
		Handler:     metrics.Handler(node, logger),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}

func serveMetrics(web *http.Server, address *net.TCPAddr, logger *slog.Logger) error {
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	go func() {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("cannot serve metrics", "error", err)
		}
	}()
	logger.Info("serving metrics", "address", listener.Addr())
	return nil
}
