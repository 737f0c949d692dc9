// Package grammar holds CQL's ANTLR grammar and the code generated from it.
//
// The generated code is committed, so that building needs no Java. After a
// change to a .g4 file, run `go generate ./grammar`, which needs Java and Maven.
// Package cql turns this package's parse trees into syntax trees.
package grammar

//go:generate sh generate.sh
