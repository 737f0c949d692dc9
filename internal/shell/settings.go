package shell

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/internal/protocol"
)

// setEcho says nothing when it succeeds, as its output is a transcript.
func (sh *Shell) setEcho(_ context.Context, args []string) (err error) {
	sh.echo, err = readSwitch("ECHO", sh.echo, args)
	return err
}

func (sh *Shell) setTracing(_ context.Context, args []string) error {
	return sh.setSwitch("TRACING", &sh.tracing, args)
}

func (sh *Shell) setDebug(_ context.Context, args []string) error {
	return sh.setSwitch("DEBUG", &sh.Debug, args)
}

func (sh *Shell) setExpand(_ context.Context, args []string) error {
	return sh.setSwitch("EXPAND", &sh.expand, args)
}

func (sh *Shell) setExpiry(_ context.Context, args []string) error {
	return sh.setSwitch("EXPIRY", &sh.expiry, args)
}

var switchNames = map[bool]string{true: "ON", false: "OFF"}

// setSwitch sets a switch or, with no arguments, shows it.
func (sh *Shell) setSwitch(command string, on *bool, args []string) (err error) {
	was := *on
	if len(args) == 0 {
		return sh.remark("%s is %s", command, switchNames[was])
	}
	if *on, err = readSwitch(command, was, args); err != nil {
		return err
	}
	if *on == was {
		return sh.remark("%s is already %s", command, switchNames[was])
	}
	return sh.remark("%s set to %s", command, switchNames[*on])
}

// readSwitch returns the setting in args, or else the old one and an error.
func readSwitch(command string, old bool, args []string) (bool, error) {
	setting := strings.ToUpper(strings.Join(args, " "))
	if setting != "ON" && setting != "OFF" {
		return old, errors.New(command + " takes ON or OFF")
	}
	return setting == "ON", nil
}

func (sh *Shell) setPaging(_ context.Context, args []string) error {
	screen := sh.screen
	if lines, err := strconv.ParseUint(strings.Join(args, " "), 10, 31); err == nil {
		screen.on, screen.lines = lines > 0, int(lines)
	} else if sh.setSwitch("PAGING", &screen.on, args) != nil {
		return errors.New("PAGING takes ON, OFF or a number of lines")
	} else if len(args) > 0 {
		screen.lines = 0
	}
	switch {
	case !screen.on:
		return nil
	case screen.lines == 0:
		return sh.remark("Page size: one screen")
	}
	return sh.remark("Page size: %d", screen.lines)
}

func (sh *Shell) setConsistency(_ context.Context, args []string) error {
	if len(args) == 0 {
		return sh.remark("Current consistency level is %s.", sh.Consistency)
	}
	level, err := protocol.ParseConsistency(strings.Join(args, " "))
	if err != nil {
		return err
	}
	sh.Consistency = level
	return sh.remark("Consistency level set to %s.", level)
}

func (sh *Shell) setSerialConsistency(_ context.Context, args []string) error {
	if len(args) == 0 || !strings.EqualFold(args[0], "CONSISTENCY") {
		return errors.New("SERIAL takes CONSISTENCY, and then SERIAL or LOCAL_SERIAL")
	}
	if len(args) == 1 {
		return sh.remark("Current serial consistency level is %s.", sh.serial)
	}
	name := strings.Join(args[1:], " ")
	level, err := protocol.ParseConsistency(name)
	if err != nil || level != protocol.Serial && level != protocol.LocalSerial {
		return fmt.Errorf("%q is not a serial consistency level: want SERIAL or LOCAL_SERIAL", name)
	}
	sh.serial = level
	return sh.remark("Serial consistency level set to %s.", level)
}
