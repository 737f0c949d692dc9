package types

import (
	"bytes"
	"encoding/json"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// MaxParts bounds the elements, keys and fields of a value that comes from
// outside, at all depths together. A field that is left out counts too, as it is
// stored as a null.
const MaxParts = 1_000_000

// partCount is the parts of one value that have been read so far.
type partCount int

func (c *partCount) add(parts int) error {
	if *c += partCount(parts); *c > MaxParts {
		return cqlerr.Invalid.Errorf("The value has more than the limit of %d elements and fields", MaxParts)
	}
	return nil
}

// CheckJSONSize refuses a text with more than [MaxParts] values, keys and
// brackets, which would take a hundred times its size to decode.
func CheckJSONSize(text []byte) error {
	count := func(mark byte) int { return bytes.Count(text, []byte{mark}) }
	if len(text) <= MaxParts || count(',')+count(':')+2*(count('[')+count('{')) < MaxParts {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for range MaxParts + 1 {
		if _, err := decoder.Token(); err != nil {
			return nil //nolint:nilerr // the end, or a mistake that decoding will report
		}
	}
	return cqlerr.Invalid.Errorf("The JSON text has more than the limit of %d values, keys and brackets", MaxParts)
}

// SpelledSize estimates the bytes that describe t, with its user types spelled
// out. It stops counting once it has passed limit.
func (t *Type) SpelledSize(limit int) int {
	const perPart = 32
	size := perPart + len(t.Keyspace) + len(t.Name)
	for i := 0; i < len(t.Elems) && size <= limit; i++ {
		if size += t.Elems[i].SpelledSize(limit - size); t.Kind == KindUDT {
			size += len(t.FieldNames[i])
		}
	}
	return size
}
