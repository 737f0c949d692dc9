package compaction

import "context"

// paceEvery is how many bytes are read between looks at the outside world.
const paceEvery = 8 << 10

// pacer lets long work be cancelled, slowed down and watched.
type pacer struct {
	ctx    context.Context
	pace   func(bytes int64) error // may be nil
	untold int64
}

// add counts bytes that have been read. An error ends the work.
func (p *pacer) add(bytes int) error {
	if p.untold += int64(bytes); p.untold < paceEvery {
		return nil
	}
	read := p.untold
	p.untold = 0
	if err := p.ctx.Err(); err != nil || p.pace == nil {
		return err
	}
	return p.pace(read)
}
