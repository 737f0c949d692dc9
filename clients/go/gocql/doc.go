// Package gocql checks the gocql driver against the server that clients/run
// names in the environment. The same checks compile against version 1 and,
// with the tag gocql2, against version 2.
package gocql
