package admin

import "context"

// Settle is CALL settle, which returns, with no rows, when every flush and
// compaction that is due is done.
var Settle = newAction("settle", func(ctx context.Context, env Env, _ struct{}) ([]struct{}, error) {
	return nil, env.Store.Settle(ctx)
})
