package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const (
	loopback  = "127.0.0.1"
	startTime = time.Minute

	// cpuTick is the unit in which Linux counts a process's time, in seconds.
	cpuTick = 0.01
)

// server is a store in a process of its own, which the benchmark starts.
type server struct {
	name, dir, port string
	pid             int
}

// remote is a store in a server, with the connections to it.
type remote interface {
	sessionStore
	process() *server
}

func (s *server) process() *server { return s }

func (s *server) address() string { return net.JoinHostPort(loopback, s.port) }

// newServer chooses a server's directory and port.
func newServer(r *round, name string) (*server, error) {
	dir, err := r.tempDir()
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(1)
	if err != nil {
		return nil, err
	}
	return &server{name: name, dir: dir, port: ports[0]}, nil
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// launch runs the server's program, and returns when its port is open.
func (s *server) launch(r *round, program string, args ...string) error {
	var output strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return err
	}
	s.pid = cmd.Process.Pid
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // a server that fails shows in its clients' errors
		close(exited)
	}()
	r.cleanup(func() error {
		err := cmd.Process.Signal(syscall.SIGTERM)
		if <-exited; err != nil && r.Err() == nil {
			return fmt.Errorf("%s ended by itself: …%s", s.name, output.String()[max(output.Len()-2000, 0):])
		}
		return nil
	})
	started := time.Now()
	return r.until(time.Millisecond, func() (bool, error) {
		conn, err := net.Dial("tcp", s.address())
		if err == nil {
			return true, conn.Close()
		}
		select {
		case <-exited:
		default:
			if time.Since(started) < startTime {
				return false, nil
			}
		}
		return false, fmt.Errorf("start %s: %w", s.name, err)
	})
}

// dialAll opens connections that last until the server is stopped.
func dialAll[C interface{ Close() error }](r *round, count int, dial func() (C, error)) (conns []C, err error) {
	for range count {
		conn, err := dial()
		if err != nil {
			return nil, err
		}
		r.cleanup(conn.Close)
		conns = append(conns, conn)
	}
	return conns, nil
}

// cpu returns the seconds that the server has run for, with the children that
// it has waited for: Redis rewrites its file in one.
func (s *server) cpu() (float64, error) {
	process, err := procfs.NewProc(s.pid)
	if err != nil {
		return 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime() + float64(stat.CUTime+stat.CSTime)*cpuTick, err
}

// spend returns the server's CPU seconds during work, and at least a tick.
func (s *server) spend(work func() error) (float64, error) {
	before, err := s.cpu()
	if err == nil {
		err = work()
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", s.name, err)
	}
	after, err := s.cpu()
	return max(after-before, cpuTick), err
}

// memory returns the server's resident bytes, now and at their peak.
func (s *server) memory() (now, peak float64, err error) {
	process, err := procfs.NewProc(s.pid)
	if err != nil {
		return 0, 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmRSS), float64(status.VmHWM), err
}

// peerProgram finds a peer's server.
func (r *round) peerProgram(name string) (string, error) {
	places := []string{filepath.Join(r.peers, name)}
	if cache, err := os.UserCacheDir(); err == nil && r.peers == "" {
		places = append(places, filepath.Join(cache, "mayfly", "peers", "bin", name))
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	return "", errors.New(name + " is not installed: run bench/install-peers, or name its directory with -peers, or use -alone")
}

// outputOf runs a command to its end. Its error has what the command said.
func outputOf(cmd *exec.Cmd) (string, error) {
	output, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, failure.Stderr)
	}
	return strings.TrimSpace(string(output)), err
}
