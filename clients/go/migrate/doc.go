// Package migrate checks golang-migrate's Cassandra driver against the server
// that clients/run names in the environment.
package migrate
