package differential

import (
	"context"
	"errors"
	"fmt"
	"regexp"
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
	return p, err
}

// end drops the keyspace, even if the run was cancelled, and adds to *err.
func (p pair) end(ctx context.Context, err *error) {
	for _, store := range []*conformance.Runner{p.reference, p.subject} {
		_, dropErr := store.Answer(context.WithoutCancel(ctx), "DROP KEYSPACE "+p.keyspace)
		*err = errors.Join(*err, dropErr)
	}
}

var pageOption = regexp.MustCompile(`\n@page \d+`)

// run sends o's step to both stores, and fills in the rest of o.
func (p pair) run(ctx context.Context, o *outcome) (err error) {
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
	if o.deliberate = reasonFor(o); o.deliberate == "" && pageOption.MatchString(step.Text) {
		unpaged, err := p.ask(ctx, pageOption.ReplaceAllString(step.Text, ""))
		if err == nil && !conformance.IsRefusal(o.reference) && agree(unpaged, o.subject) {
			o.deliberate = pagingBug
		}
		return err
	}
	return nil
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
