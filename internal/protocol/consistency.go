package protocol

import (
	"fmt"
	"slices"
	"strings"
)

var consistencyNames = []string{
	Any: "ANY", One: "ONE", Two: "TWO", Three: "THREE", Quorum: "QUORUM", All: "ALL", LocalQuorum: "LOCAL_QUORUM",
	EachQuorum: "EACH_QUORUM", Serial: "SERIAL", LocalSerial: "LOCAL_SERIAL", LocalOne: "LOCAL_ONE",
}

// ParseConsistency returns the level with this name, in any case.
func ParseConsistency(name string) (Consistency, error) {
	level := slices.Index(consistencyNames, strings.ToUpper(name))
	if level < 0 {
		return 0, fmt.Errorf("%q is not a consistency level: want one of %s", name, strings.Join(consistencyNames, ", "))
	}
	return Consistency(level), nil
}

// String returns the level's name.
func (c Consistency) String() string {
	if int(c) < len(consistencyNames) {
		return consistencyNames[c]
	}
	return fmt.Sprintf("level %d", uint16(c))
}

// ConsistencyNames returns the names of all the levels.
func ConsistencyNames() []string { return slices.Clone(consistencyNames) }
