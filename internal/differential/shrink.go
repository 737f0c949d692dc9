package differential

import (
	"context"
	"slices"

	"github.com/mayfly-db/mayfly/internal/differential/generate"
)

// causes returns the earlier steps with these effects on the tables of o's step.
func (o outcome) causes(effects ...generate.Effect) []generate.Step {
	concerned := func(name string) bool { return slices.Contains(o.step().Tables, name) }
	return slices.DeleteFunc(slices.Clone(o.history[:len(o.history)-1]), func(step generate.Step) bool {
		return !slices.Contains(effects, step.Effect) || step.Tables != nil && !slices.ContainsFunc(step.Tables, concerned)
	})
}

// shrink looks for a short history that ends in the same kind of disagreement.
func (options *Options) shrink(ctx context.Context, d *Disagreement) (err error) {
	original := d.outcome
	reproduces := func(steps []generate.Step) bool {
		var last outcome
		steps = append(slices.Clip(steps), original.step())
		if err == nil {
			err = options.compare(ctx, d.seed, steps, func(o outcome) { last = o })
		}
		if len(last.history) < len(steps) || !last.disagrees() || last.kind() != d.kind {
			return false
		}
		d.script, d.reference, d.subject = steps, last.reference, last.subject
		return true
	}
	for _, steps := range [][]generate.Step{
		original.causes(generate.Defines),
		original.causes(generate.Defines, generate.Writes, generate.Maintains),
		original.history[:len(original.history)-1], // a batch can tie it to other tables
	} {
		if reproduces(steps) {
			minimize(steps, reproduces)
			break
		}
	}
	return err
}

// minimize removes ever shorter runs of steps, wherever what is left reproduces.
func minimize(steps []generate.Step, reproduces func([]generate.Step) bool) {
	for size := (len(steps) + 1) / 2; size > 0; size /= 2 {
		for end := len(steps); end > 0; end -= size {
			if rest := slices.Concat(steps[:max(end-size, 0)], steps[end:]); reproduces(rest) {
				steps = rest
			}
		}
	}
}
