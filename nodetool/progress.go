package nodetool

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/mayfly-db/mayfly/cql/admin"
	"github.com/mayfly-db/mayfly/cql/session"
)

const (
	// Work that is over sooner than barDelay gets no bar.
	barDelay     = 500 * time.Millisecond
	pollInterval = 200 * time.Millisecond
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// progressBar shows long work on a terminal, and leaves nothing behind. It
// belongs to one goroutine.
type progressBar struct {
	terminal io.Writer
	started  time.Time

	label   atomic.Pointer[string]
	display *mpb.Progress
	bar     *mpb.Bar
}

func newProgressBar(terminal io.Writer) *progressBar {
	return &progressBar{terminal: terminal, started: time.Now()}
}

func (p *progressBar) show(label string, done, total int64) {
	if time.Since(p.started) < barDelay {
		return
	}
	if p.label.Store(&label); p.bar == nil {
		p.display = mpb.New(mpb.WithOutput(p.terminal), mpb.WithWidth(40))
		p.bar = p.display.AddBar(0,
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return *p.label.Load() })),
			mpb.AppendDecorators(decor.Percentage(), decor.NewElapsed(decor.ET_STYLE_GO, p.started, decor.WCSyncSpace)))
	}
	p.bar.SetTotal(max(total, 1), false)
	p.bar.SetCurrent(done)
}

func (p *progressBar) close() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
	}
}

// watchTasks shows the store's newest task until stop is called, and otherwise
// only that the named command is still at work.
func watchTasks(ctx context.Context, s session.Session, terminal io.Writer, command string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		bar := newProgressBar(terminal)
		defer bar.close()
		for tick := time.Tick(pollInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			// Whatever fails here fails the command too, which reports it.
			if tasks, _ := admin.Tasks.Read(ctx, s); len(tasks) > 0 {
				task := slices.MaxFunc(tasks, func(a, b admin.Task) int { return cmp.Compare(a.ID, b.ID) })
				bar.show(fmt.Sprintf("%s: %s", task.TableName, task.Reason), task.Done, task.Total)
			} else if ctx.Err() == nil {
				bar.show(command, 0, 0)
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}
