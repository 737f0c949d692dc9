package workload

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
)

// Start is the time at which every run starts.
var Start = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// Player sends a workload to a session.
type Player struct {
	// Tables are those that the schema created.
	Tables []session.SchemaChange

	// Sent counts the operations so far.
	Sent int64

	workload  *Workload
	session   session.Session
	keyspace  string
	scale     int
	random    *rand.Rand
	sequences map[string]*sequence
	streams   []*stream
	page      session.Result
}

// stream is an operation being played.
type stream struct {
	*operation
	request session.Request
	markers []marker
	draws   [][]int64 // by value: one, or a collection's parts
	isNull  []bool    // by value

	active float64 // the seconds of running at its rate that have led to due
	due    time.Duration
}

// NewPlayer creates w's schema, in a keyspace named lab unless it names its own,
// and prepares its operations. Rates and populations of keys are divided by scale.
func NewPlayer(ctx context.Context, w *Workload, s session.Session, scale int, seed uint64) (*Player, error) {
	p := &Player{workload: w, session: s, keyspace: "lab", scale: scale, random: rand.New(rand.NewPCG(seed, 0)), sequences: map[string]*sequence{}}
	if err := p.createSchema(ctx); err != nil {
		return nil, err
	}
	for i := range w.operations {
		stream, err := p.prepare(ctx, &w.operations[i])
		if err != nil {
			return nil, err
		}
		p.schedule(stream)
		p.streams = append(p.streams, stream)
	}
	return p, nil
}

func (p *Player) createSchema(ctx context.Context) error {
	const createKeyspace = "CREATE KEYSPACE lab WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"
	if err := p.session.Execute(ctx, &session.Request{CQL: createKeyspace}, &p.page); err != nil {
		return err
	}
	for _, s := range p.workload.schema {
		if err := p.session.Execute(ctx, &session.Request{CQL: s.Text, Keyspace: p.keyspace}, &p.page); err != nil {
			return p.workload.errorIn(s, err)
		}
		p.keyspace = cmp.Or(p.page.Keyspace, p.keyspace)
		if change := p.page.SchemaChange; change != nil && change.Change == "CREATED" && change.Target == "TABLE" {
			p.Tables = append(p.Tables, *change)
		}
	}
	return nil
}

func (p *Player) prepare(ctx context.Context, op *operation) (*stream, error) {
	w := p.workload
	prepared, err := p.session.Prepare(ctx, &session.Request{CQL: op.Text, Keyspace: p.keyspace})
	if err != nil {
		return nil, w.errorIn(op.statement, err)
	}
	s := &stream{operation: op, draws: make([][]int64, len(op.values)), isNull: make([]bool, len(op.values))}
	s.request = session.Request{Prepared: prepared, Values: make([]session.Value, len(prepared.Parameters))}
	var names []string
	for _, column := range prepared.Parameters {
		names = append(names, column.Name)
	}
	for i, v := range op.values {
		copied := slices.ContainsFunc(op.values, func(other value) bool { return other.generator == "same" && other.same == i })
		if !copied && !slices.Contains(names, v.name) {
			return nil, w.errorAt(v.line, fmt.Errorf("the statement has no marker named %s%s", v.name, cqlerr.Suggest(v.name, names)))
		}
		p.sequences[v.sequence], s.draws[i] = new(sequence), make([]int64, 1)
	}
	for _, column := range prepared.Parameters {
		i := slices.IndexFunc(op.values, func(v value) bool { return v.name == column.Name })
		if i < 0 {
			return nil, w.errorAt(op.Start.Line, fmt.Errorf("the marker %s needs an entry under values", column.Name))
		}
		m := marker{Column: column, value: &op.values[i], index: i, buffer: []byte{}}
		if err := m.check(w); err != nil {
			return nil, err
		}
		s.markers, s.draws[i] = append(s.markers, m), make([]int64, m.parts(m.elements))
	}
	return s, nil
}

// schedule draws when s is next due. Arrivals are a Poisson process, whose clock
// stands still while s does not run.
func (p *Player) schedule(s *stream) {
	s.active += p.random.ExpFloat64() * float64(p.scale) / s.perSecond
	periods := float64(int64(s.active / s.part.Seconds()))
	seconds := s.from.Seconds() + s.active + periods*(s.period-s.part).Seconds()
	if s.due = forever; seconds < s.until.Seconds() {
		s.due = time.Duration(seconds * float64(time.Second))
	}
}

// Play sends, in order, the operations that are due by a time since the start.
// It shows answer each page of their results.
func (p *Player) Play(ctx context.Context, until time.Duration, answer func(*session.Result) error) error {
	for {
		s := slices.MinFunc(p.streams, func(a, b *stream) int { return cmp.Compare(a.due, b.due) })
		if s.due > until {
			return nil
		}
		if p.drawValues(s) {
			if err := p.send(ctx, s, answer); err != nil {
				return err
			}
		}
		p.schedule(s)
	}
}

// drawValues reports false if a value has no key to give.
func (p *Player) drawValues(s *stream) (found bool) {
	for i := range s.values {
		v := &s.values[i]
		for part := range s.draws[i] {
			if s.draws[i][part], found = p.draw(v, s.due, s.draws); !found {
				return false
			}
		}
		s.isNull[i] = v.nulls > 0 && p.random.Float64() < v.nulls
	}
	return true
}

func (p *Player) send(ctx context.Context, s *stream, answer func(*session.Result) error) (err error) {
	for i := range s.markers {
		m := &s.markers[i]
		if s.isNull[m.index] {
			s.request.Values[i] = session.Value{}
		} else if s.request.Values[i], err = m.encode(s.draws[m.index], p.random); err != nil {
			return m.refusal(p.workload, s.draws[m.index][0], err)
		}
	}
	for p.Sent++; ; {
		if err := p.session.Execute(ctx, &s.request, &p.page); err != nil {
			return cmp.Or(ctx.Err(), p.workload.errorIn(s.statement, err))
		}
		s.request.PagingState = p.page.PagingState
		if err := answer(&p.page); err != nil || p.page.PagingState == nil {
			return err
		}
	}
}
