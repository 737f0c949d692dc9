package csvcopy

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/internal/cqlshrc"
)

// rejectionsShown is how many reasons are printed as well as filed.
const rejectionsShown = 10

// inserter writes batches one after another, so that a later row wins.
type inserter struct {
	*job
	result session.Result

	unreadable, refused, empty int
	errorFile                  *os.File
	errorText                  *bufio.Writer
}

func (w *inserter) drain(ctx context.Context, full <-chan *batch, empty chan<- *batch) error {
	for {
		select {
		case b, ok := <-full:
			if !ok {
				return nil
			}
			if err := w.write(ctx, b); err != nil {
				return err
			}
			empty <- b
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *inserter) write(ctx context.Context, b *batch) error {
	w.empty += b.empty
	for _, r := range b.unreadable {
		w.unreadable++
		if err := w.reject(b.file, r); err != nil {
			return err
		}
	}
	if w.maxParseErrors != unlimited && w.unreadable > w.maxParseErrors {
		return fmt.Errorf("stopped, as more than MAXPARSEERRORS = %d rows could not be read", w.maxParseErrors)
	}
	if w.ingestRate > 0 {
		due := w.started.Add(time.Duration(float64(w.rows) / float64(w.ingestRate) * float64(time.Second)))
		if err := sleep(ctx, time.Until(due)); err != nil {
			return err
		}
	}
	return w.insert(ctx, b, 0, len(b.statements))
}

// insert writes some of a batch's rows. A refused batch changes nothing, so
// halving it finds the rows at fault.
func (w *inserter) insert(ctx context.Context, b *batch, start, end int) error {
	if start == end {
		return nil
	}
	request := session.Batch{Kind: session.UnloggedBatch, Statements: b.statements[start:end]}
	attempts := w.maxAttempts
	if w.table.IsCounter() { // a batch that failed may have been added all the same
		request.Kind, attempts = session.CounterBatch, 1
	}
	err := w.execute(ctx, &session.Request{Batch: &request}, &w.result, attempts)
	switch {
	case err == nil:
		w.advance(end - start)
		return nil
	case !errors.Is(err, cqlerr.Invalid):
		return fmt.Errorf("%s: lines %d to %d may not be written, and no later one is: %w", b.file, b.origins[start].line, b.origins[end-1].line, err)
	case end-start > 1:
		middle := (start + end) / 2
		if err := w.insert(ctx, b, start, middle); err != nil {
			return err
		}
		return w.insert(ctx, b, middle, end)
	}
	w.refused++
	if err := w.reject(b.file, rejection{b.origins[start], err}); err != nil {
		return err
	}
	if w.maxInsertErrors != unlimited && w.refused > w.maxInsertErrors {
		return fmt.Errorf("stopped, as more than MAXINSERTERRORS = %d rows were refused", w.maxInsertErrors)
	}
	return nil
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// reject files a row as it was, under its reason.
func (w *inserter) reject(file string, r rejection) error {
	reason := oneLine.Replace(fmt.Sprintf("%s: line %d: %v", file, r.line, r.reason))
	if w.unreadable+w.refused <= rejectionsShown {
		w.say("%s", reason)
	}
	if w.errorFile == nil {
		if err := w.createErrorFile(); err != nil {
			return fmt.Errorf("keep the rejected rows (ERRFILE names another place): %w", err)
		}
	}
	_, err := fmt.Fprintf(w.errorText, "# %s\n%s\n", reason, strings.TrimRight(r.raw, "\r\n"))
	return err
}

// createErrorFile moves an earlier one aside: it may be the file being loaded.
func (w *inserter) createErrorFile() (err error) {
	path := cqlshrc.ExpandHome(cmp.Or(w.errFile, fmt.Sprintf("import_%s_%s.err", w.name.Keyspace, w.name.Name)))
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if err := os.Rename(path, path+time.Now().Format(".20060102_150405.000000")); err != nil {
			return err
		}
	}
	w.errorFile, err = os.Create(path)
	w.errorText = bufio.NewWriter(w.errorFile)
	return err
}

// finish reports the outcome, which err may have cut short.
func (w *inserter) finish(err error) error {
	if err == nil || w.rows > 0 {
		w.say("%s imported in %.3f seconds.", counted(w.rows, "row"), time.Since(w.started).Seconds())
	}
	if w.empty > 0 {
		w.say("%s with only empty fields skipped.", counted(w.empty, "row"))
	}
	if w.errorFile == nil {
		return err
	}
	rejected := fmt.Errorf("%s rejected: see %s", counted(w.unreadable+w.refused, "row"), w.errorFile.Name())
	return errors.Join(err, rejected, w.errorText.Flush(), w.errorFile.Close())
}
