package session

import (
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Trace tells how one page of a request was run. Once returned in a [Result], it
// does not change.
type Trace struct {
	// ID finds the trace in the keyspace system_traces.
	ID      uuid.UUID
	Request string

	Duration time.Duration
	Events   []TraceEvent

	began time.Time
}

// TraceEvent is a step in a [Trace].
type TraceEvent struct {
	Activity string
	Elapsed  time.Duration // since the request began
}

// BeginTrace returns a trace whose time runs from now.
func BeginTrace(request string) *Trace {
	return &Trace{ID: uuid.New(), Request: request, began: time.Now()}
}

// Notef adds an event to a trace that has begun. Callers on a hot path check for
// a nil Trace first, since even the arguments cost.
func (t *Trace) Notef(format string, args ...any) {
	t.Events = append(t.Events, TraceEvent{fmt.Sprintf(format, args...), time.Since(t.began)})
}

// End sets the trace's duration.
func (t *Trace) End() { t.Duration = time.Since(t.began) }

// maxExcerpt is the most characters of a statement that a message quotes.
const maxExcerpt = 512

// Excerpt returns the start of the request's text, without its bound values. It
// shares no memory with the request, and is empty for a [Batch].
func (r *Request) Excerpt() string {
	text := r.CQL
	if r.Prepared != nil {
		text = r.Prepared.CQL
	}
	excerpt := fmt.Sprintf("%.*s", maxExcerpt, text)
	if len(excerpt) < len(text) {
		excerpt += "..."
	}
	return excerpt
}
