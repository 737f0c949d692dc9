// Package metrics serves a node's figures to Prometheus, and a health check.
//
// The handler is safe for concurrent use. It reports names and counts, never
// data.
package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mayfly-db/mayfly/internal/server"
	"github.com/mayfly-db/mayfly/internal/target"
)

// Handler serves /metrics and /healthz.
func Handler(node *target.Node, logger *slog.Logger) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		&collector{server: node.Server, census: census{session: node, logger: logger}},
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := checkHealth(r.Context(), node); err != nil {
			logger.Warn("the health check failed", "error", err)
			http.Error(w, "unavailable", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// checkHealth commits an empty write, which needs room in memory and a working
// commit log.
func checkHealth(ctx context.Context, node *target.Node) error {
	if node.Server.Stats().Draining {
		return errors.New("the server is shutting down")
	}
	w, err := node.Store().BeginWrite(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	return w.Commit()
}

type collector struct {
	server *server.Server
	census census
}

// Describe sends nothing, so that registering does not count the tables.
func (*collector) Describe(chan<- *prometheus.Desc) {}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	e, s := emitter{out: out}, c.server.Stats()
	e.gauge("connections", "Open client connections.", s.Connections)
	e.gauge("prepared_statements", "Prepared statements held.", s.Prepared)
	e.gauge("slow_requests", "Requests that have run for more than a few milliseconds.", s.SlowRequests)
	e.counter("requests_total", "Queries, executions, batches and preparations.", s.Requests)
	e.counter("connections_refused_total", "Connections past the limit.", s.Refused)
	e.counter("clients_dropped_total", "Clients dropped as malformed or stalled.", s.Dropped)
	e.counter("failed_logins_total", "Logins refused.", s.FailedLogins)
	for class, count := range s.Errors {
		e.with("class", class.Error()).counter("errors_total", "Error answers, by class.", count)
	}
	latest := c.census.latest()
	if latest == nil {
		return
	}
	e.gauge("tables_counted_timestamp_seconds", "When the table figures were taken.", latest.at.Unix())
	for i := range latest.tables {
		e.table(&latest.tables[i])
	}
}
