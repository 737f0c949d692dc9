package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// transfers times the commands themselves, from start to exit, between directories.
func transfers(r *round) error {
	for _, rows := range []int{100_000, 10_000_000} {
		if err := r.inDir(func(dir string) error { return transferRows(r, dir, r.scaled(rows)) }); err != nil {
			return err
		}
	}
	return nil
}

func transferRows(r *round, dir string, rows int) error {
	program, err := mayflyProgram()
	if err != nil {
		return err
	}
	store, err := openMayfly(r, filepath.Join(dir, "source"), false)
	if err != nil {
		return err
	}
	_, err = parallel(r, 2, rows, onSessions(store.writer, inOrder))
	if err = errors.Join(err, store.settle(), store.Close()); err != nil {
		return err
	}
	// What dump writes to it is what load reads.
	output, err := os.Create(filepath.Join(dir, "dump.jsonl"))
	if err != nil {
		return err
	}
	defer output.Close()
	count := humanize.Comma(int64(rows)) + " rows"
	for _, step := range []struct{ title, args, says string }{
		{"dump", "dump --data source", ""},
		{"load", "load --data loaded dump.jsonl", "Loaded " + count},
		{"migrate", "migrate --from loaded --to migrated", "Copied " + count},
		{"verify a migration", "migrate --from source --to migrated --verify-only", "Verified " + count},
	} {
		var messages strings.Builder
		cmd := exec.CommandContext(r, program, strings.Fields(step.args)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, &messages
		started := time.Now()
		if err := cmd.Run(); err != nil || !strings.Contains(messages.String(), step.says) {
			return errors.Join(fmt.Errorf("mayfly %s: %s", step.args, &messages), err)
		}
		r.report.add(measure{work: step.title + ", " + count, unit: perSecond}, rate(rows, time.Since(started)), 0)
	}
	return nil
}
