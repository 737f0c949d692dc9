package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/mayfly-db/mayfly/internal/cqlshrc"
)

// maxSources is how deep SOURCE can nest, which stops a script that runs itself.
const maxSources = 16

// source runs a script with the shell's settings, and keeps those that it sets.
func (sh *Shell) source(ctx context.Context, args []string) error {
	if len(args) != 1 {
		return errors.New("SOURCE takes a file's name in single quotes")
	}
	if sh.sources == maxSources {
		return fmt.Errorf("SOURCE is nested more than %d deep, which is the limit", maxSources)
	}
	file, err := os.Open(cqlshrc.ExpandHome(args[0]))
	if err != nil {
		return err
	}
	defer file.Close()
	sh.sources++
	defer func() { sh.sources-- }()
	if err := sh.RunScript(ctx, args[0], file); err != nil {
		return errors.New(err.Error()) // explained already
	}
	return nil
}

func (sh *Shell) setCapture(_ context.Context, args []string) (err error) {
	switch {
	case len(args) > 1:
		return errors.New("CAPTURE takes a file's name in single quotes, or OFF")
	case len(args) == 0 && sh.capture == nil:
		return sh.remark("Currently not capturing query output.")
	case len(args) == 0:
		return sh.remark("Currently capturing query output to '%s'.", sh.capture.Name())
	case strings.EqualFold(args[0], "OFF"):
		return sh.endCapture()
	case sh.capture != nil:
		return fmt.Errorf("already capturing to '%s'; CAPTURE OFF ends that", sh.capture.Name())
	}
	if sh.capture, err = os.OpenFile(cqlshrc.ExpandHome(args[0]), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return err
	}
	return sh.remark("Now capturing query output to '%s'.", sh.capture.Name())
}

func (sh *Shell) endCapture() error {
	file := sh.capture
	if sh.capture = nil; file == nil {
		return nil
	}
	return file.Close()
}
