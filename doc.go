// Package mayfly embeds a Mayfly store in a Go program. Mayfly is a wide-column
// store for data that expires, and speaks Cassandra's CQL.
//
// [Open] returns a [DB], and [Connect] one that is on a Mayfly server or a
// Cassandra cluster. [DB.Exec] runs a statement, [DB.Query] streams its
// [Rows], and [DB.QueryRow] reads one. [DB.Prepare] returns a [Stmt], which has
// the same three methods and is checked only once.
// Arguments fill a statement's bind markers in order, or by [Named].
//
// A DB and a Stmt are safe for concurrent use; a Rows or a Row belongs to one
// goroutine. Close the DB when done, to release its directory.
//
// A refused statement changes nothing and returns an [*Error], whose class
// errors.Is compares with [ErrSyntax], [ErrInvalid] and the like.
package mayfly
