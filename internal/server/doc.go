// Package server answers Cassandra's native protocol from a [Store].
//
// A connection has one reader, which runs each request itself and lets the
// answers gather until it has no more input. A cheap request therefore costs no
// goroutine and no hand-off, and a burst of them one read and one write. Two
// things keep the other streams moving when a request is not cheap:
//
//   - A write is applied but not awaited. Its answer is held until the commit
//     log has synced, so all the writes of a burst share that sync.
//   - A watchdog notices a reader that has spent a whole tick in one request,
//     and starts a new reader. The old one ends with its request.
//
// A [Server] is safe for concurrent use, and may serve several listeners. The
// caller calls [Server.Shutdown] before it closes the store.
package server
