// Package simulation tests the whole store against a naive model.
//
// A seed gives a history of statements, clock steps, flushes, compactions,
// restarts, crashes and failures of the disk. The model shares no code with the
// store: it lists every fact ever written, and works each answer out from that
// list. A failure prints the seed, and the command that replays it.
package simulation
