package exec

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// shortText is the length up to which a statement is parsed without waiting.
const shortText = 4 << 10

// parser keeps the long statements that are being parsed within a budget, as a
// parse tree is hundreds of times the size of its text.
type parser struct {
	budget int64 // in tokens
	tokens *semaphore.Weighted
}

func newParser(memoryLimit int64) parser {
	budget := min(memoryLimit/2/cql.BytesPerToken, cql.MaxTokens)
	return parser{budget, semaphore.NewWeighted(budget)}
}

func (p parser) parse(ctx context.Context, text string) (*cql.Parsed, error) {
	if len(text) <= shortText {
		return cql.Parse(text)
	}
	tokens := int64(cql.CountTokens(text))
	if tokens > p.budget && p.budget < cql.MaxTokens {
		return nil, cqlerr.Invalid.Errorf("The statement has more than the %d tokens that the memory limit allows: "+
			"split it, bind its values, or raise the limit", p.budget)
	}
	tokens = min(tokens, p.budget) // Parse refuses any more
	if err := p.tokens.Acquire(ctx, tokens); err != nil {
		return nil, err
	}
	defer p.tokens.Release(tokens)
	return cql.Parse(text)
}
