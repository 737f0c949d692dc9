//go:build !cgo || !linux

package main

func limitArenas(int) {}
