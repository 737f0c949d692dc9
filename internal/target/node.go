// Package target finds and opens the store that a command is aimed at.
//
// One process owns a data directory. If that is a mayfly command, it holds a
// [Node], which serves a socket in the directory; [Open] attaches to that socket
// or else becomes the owner itself. [Dial] reaches a server by its address.
//
// Every session returned is safe for concurrent use, and the caller closes it.
package target

import (
	"context"
	"errors"

	"github.com/mayfly-db/mayfly/cql/exec"
	"github.com/mayfly-db/mayfly/internal/engine"
	"github.com/mayfly-db/mayfly/internal/server"
)

// Node is a store that this process owns, and the server in front of it.
type Node struct {
	*exec.Executor
	Server *server.Server

	socket socket // empty if none is served
}

// Own opens a store. It gives another owner a few seconds to finish.
func Own(ctx context.Context, options engine.Options) (node *Node, err error) {
	err = whileLocked(ctx, options, func() (err error) {
		node, err = openNode(options)
		return err
	})
	return node, err
}

func openNode(options engine.Options) (*Node, error) {
	x, err := exec.Open(options)
	if err != nil {
		return nil, err
	}
	options = x.Store().Options()
	n := &Node{Executor: x, Server: server.New(x, server.LimitsFor(options.MemoryLimit), options.Logger)}
	if options.InMemory {
		return n, nil
	}
	socket := socketIn(options.Dir)
	listener, err := socket.listen()
	if err != nil {
		// Some file systems cannot hold a socket, and the store is good without.
		options.Logger.Warn("other commands will not be able to attach", "error", err)
		return n, nil
	}
	n.socket = socket
	n.Server.Serve(listener, nil)
	return n, nil
}

// Close lets clients' running requests finish, and closes the store.
func (n *Node) Close() error { return n.Stop(context.Background()) }

// Stop is Close, but cancels the requests that are still running when ctx ends.
func (n *Node) Stop(ctx context.Context) error {
	n.Server.Shutdown(ctx)
	var err error
	if n.socket != "" {
		err = n.socket.remove() // while the store's lock still makes it ours
	}
	return errors.Join(err, n.Executor.Close())
}
