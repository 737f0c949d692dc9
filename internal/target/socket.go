package target

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// socket is the directory that holds a store's socket. A socket is born with
// whatever mode the umask allows, so it is this directory that keeps others out.
type socket string

const (
	socketName = "socket"

	// maxSocketPath is the longest address that every Unix takes.
	maxSocketPath = 103
)

func socketIn(dataDir string) socket { return socket(filepath.Join(dataDir, "attach")) }

func (s socket) path() string { return filepath.Join(string(s), socketName) }

// listen replaces any socket left by an owner that died. The caller must hold
// the store's lock.
func (s socket) listen() (listener *net.UnixListener, err error) {
	if err := s.remove(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(string(s), 0o700); err != nil {
		return nil, err
	}
	err = s.withAddress(func(address string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address})
		return err
	})
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(s.path(), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func (s socket) dial(ctx context.Context) (conn net.Conn, err error) {
	err = s.withAddress(func(address string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", address)
		return err
	})
	return conn, err
}

func (s socket) remove() error {
	for _, path := range []string{s.path(), string(s)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// withAddress calls use with an address for the socket, which for a long path
// leads through a temporary link. It is absolute, since one that began with @
// would name an abstract socket, which has no owner.
func (s socket) withAddress(use func(address string) error) error {
	path, err := filepath.Abs(s.path())
	if err != nil {
		return err
	}
	if len(path) <= maxSocketPath {
		return use(path)
	}
	temporary, err := os.MkdirTemp("/tmp", "mayfly") // $TMPDIR may be long too
	if err != nil {
		return err
	}
	defer os.RemoveAll(temporary)
	link := filepath.Join(temporary, "dir")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}
