package differential

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/internal/conformance"
	"github.com/mayfly-db/mayfly/internal/differential/generate"
)

// pair is one keyspace on both stores.
type pair struct {
	keyspace           string
	reference, subject *conformance.Runner
}

func (options *Options) begin(ctx context.Context, seed uint64) (p pair, err error) {
	p.keyspace = fmt.Sprint("differential_", seed)
	if p.subject, err = options.Subject.Begin(ctx, p.keyspace); err == nil {
		p.reference, err = options.Reference.Begin(ctx, p.keyspace)
	}
	if err == nil {
		// Else Cassandra flushes every history's tables whenever one history ends.
		_, err = p.reference.Answer(ctx, "ALTER KEYSPACE "+p.keyspace+" WITH durable_writes = false")
	}
	return p, err
}

// end drops the keyspace, even if the run was cancelled, and adds to *err.
func (p pair) end(ctx context.Context, err *error) {
	for _, store := range []*conformance.Runner{p.reference, p.subject} {
		_, dropErr := store.Answer(context.WithoutCancel(ctx), "DROP KEYSPACE "+p.keyspace)
		*err = errors.Join(*err, dropErr)
	}
}

// run sends o's step to both stores, and fills in the rest of o.
func (p pair) run(ctx context.Context, o *outcome) error {
	fault := o.silentFault()
	if fault == "" {
		return p.send(ctx, o)
	}
	// The fault is blamed only for contents that were the same just before.
	sameBefore, err := p.holdTheSame(ctx, o.step().Tables)
	if err != nil {
		return err
	}
	if err := p.send(ctx, o); err != nil || !sameBefore || !o.agreed || conformance.IsRefusal(o.reference) {
		return err
	}
	if o.agreed, err = p.holdTheSame(ctx, o.step().Tables); !o.agreed {
		o.deliberate = fault
	}
	return err
}

func (p pair) holdTheSame(ctx context.Context, tables []string) (bool, error) {
	for _, table := range tables {
		reference, referenceErr := p.ask(ctx, "SELECT * FROM "+table)
		subject, subjectErr := p.subject.Answer(ctx, "SELECT * FROM "+table)
		if err := errors.Join(referenceErr, subjectErr); err != nil || respell(reference) != respell(subject) {
			return false, err
		}
	}
	return true, nil
}

func (p pair) send(ctx context.Context, o *outcome) (err error) {
	step := o.step()
	if o.reference, err = p.ask(ctx, step.Text); err != nil {
		return err
	}
	if step.Effect == generate.Writes && o.failedInside() {
		// The subject might accept it, and hold other data from then on.
		o.subject, o.deliberate = o.reference, internalError
		return nil
	}
	if o.subject, err = p.subject.Answer(ctx, step.Text); err != nil {
		return err
	}
	if o.agreed = agree(o.reference, o.subject); o.agreed {
		return nil
	}
	if o.deliberate = reasonFor(o); o.deliberate != "" || step.Effect != generate.Reads {
		return nil
	}
	if reason := o.knownFault(); reason != "" {
		return p.confirm(ctx, o, reason)
	}
	o.deliberate, err = p.crossExamine(ctx, o)
	return err
}

// confirm lets a fault excuse only its own part of a read. If the stores disagree
// on the rest too, o becomes that disagreement.
func (p pair) confirm(ctx context.Context, o *outcome, reason string) error {
	step := o.step()
	step.Text, step.Sound = step.Sound, ""
	rest := outcome{seed: o.seed, history: append(slices.Clone(o.history[:len(o.history)-1]), step)}
	err := p.send(ctx, &rest)
	if o.deliberate = reason; rest.disagrees() {
		*o = rest
	}
	return err
}

var pageOption = regexp.MustCompile(`\n@page \d+`)

// crossExamine asks the reference for the same rows in other ways. If one
// brings it to the subject's answer, it returns that as the reason.
func (p pair) crossExamine(ctx context.Context, o *outcome) (reason string, err error) {
	text := pageOption.ReplaceAllString(o.step().Text, "")
	reason = indexBug
	switch refused := conformance.IsRefusal(o.reference); {
	case refused && !indexRefusal.MatchString(o.reference[0]):
		return "", nil
	case refused:
		reason = needlessIndex
	case text != o.step().Text:
		if unpaged, err := p.ask(ctx, text); err != nil || o.passesBeside(unpaged) {
			return pagingBug, err
		}
	}
	if indexes := o.indexes(); len(indexes) > 0 {
		if filtered, err := p.askWithout(ctx, indexes, text); err != nil || o.passesBeside(filtered) {
			return reason, err
		}
	}
	return "", nil
}

// passesBeside reports whether o would pass, had the reference answered so.
func (o outcome) passesBeside(reference []string) bool {
	o.reference = reference
	return agree(reference, o.subject) || reasonFor(&o) != "" || o.knownFault() != ""
}

// askWithout has the reference answer a read by filtering, with those of the
// indexes that exist dropped meanwhile.
func (p pair) askWithout(ctx context.Context, indexes []generate.Step, read string) (answer []string, err error) {
	for _, index := range indexes {
		dropped, dropErr := p.ask(ctx, "DROP INDEX "+strings.Fields(index.Text)[2])
		if dropErr != nil {
			return nil, dropErr
		}
		if !conformance.IsRefusal(dropped) {
			defer func() {
				_, createErr := p.ask(ctx, index.Text)
				err = errors.Join(err, createErr)
			}()
		}
	}
	statement, _, _ := strings.Cut(read, "\n")
	const filtering = " ALLOW FILTERING"
	return p.ask(ctx, strings.TrimSuffix(statement, filtering)+filtering+read[len(statement):])
}

// passing matches the refusals of a Cassandra that still builds an index, or has
// just evicted a prepared statement.
var passing = regexp.MustCompile(`INDEX_NOT_AVAILABLE|^Unprepared`)

// ask returns the reference's answer, once it has a lasting one.
func (p pair) ask(ctx context.Context, text string) ([]string, error) {
	const pause, patience = 20 * time.Millisecond, time.Minute
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		answer, err := p.reference.Answer(ctx, text)
		if !conformance.IsRefusal(answer) || !passing.MatchString(answer[0]) || time.Now().After(deadline) {
			return answer, err
		}
	}
}

func agree(reference, subject []string) bool {
	var phrase string
	if conformance.IsRefusal(reference) {
		_, message, _ := strings.Cut(reference[0], ": ")
		phrase = keyPhrase.FindString(message)
	}
	return conformance.Agree(reference, subject, phrase)
}
