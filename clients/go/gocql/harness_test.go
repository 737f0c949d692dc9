package gocql

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	address     = "127.0.0.1:" + os.Getenv("CQL_PORT")
	certificate = os.Getenv("CQL_CA")
	user        = os.Getenv("CQL_USER")
	password    = os.Getenv("CQL_PASSWORD")
	restart     = os.Getenv("CQL_RESTART")
)

// A step is a line of steps.txt.
type step struct {
	CQL    string
	Values []any
	Rows   []string
	Error  string
}

func readSteps(t *testing.T) []step {
	text, err := os.ReadFile(os.Getenv("CQL_STEPS"))
	must(t, err)
	var steps []step
	for line := range bytes.Lines(text) {
		var s step
		must(t, json.Unmarshal(line, &s))
		for i, value := range s.Values {
			if number, ok := value.(float64); ok {
				s.Values[i] = int(number)
			}
		}
		if !bindable.MatchString(s.CQL) {
			s.inline()
		}
		steps = append(steps, s)
	}
	return steps
}

// bindable matches the only statements that gocql prepares.
var bindable = regexp.MustCompile(`^(SELECT|INSERT|UPDATE|DELETE|BEGIN) `)

// inline writes the values as literals.
func (s *step) inline() {
	for _, value := range s.Values {
		if text, ok := value.(string); ok {
			value = "'" + strings.ReplaceAll(text, "'", "''") + "'"
		}
		s.CQL = strings.Replace(s.CQL, "?", fmt.Sprint(value), 1)
	}
	s.Values = nil
}

// warnings gathers what the driver logs, from any goroutine.
type warnings struct {
	mu    sync.Mutex
	lines []string
}

func (w *warnings) add(line string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, line)
}

func (w *warnings) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.lines)
}

func connect(t *testing.T, log *warnings, keyspace string) *session {
	cluster := newCluster(log)
	cluster.Keyspace = keyspace
	s, err := cluster.CreateSession()
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s: timed out", what)
		}
	}
}
