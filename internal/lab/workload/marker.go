package workload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// marker serializes the draws of a value as one bind marker's type.
type marker struct {
	session.Column
	*value
	index  int // of the value, in its operation
	buffer []byte
}

// check refuses a value that does not fit the marker, before any is drawn.
func (m *marker) check(w *Workload) error {
	if m.Type.IsCollection() != (m.elements > 0) {
		return w.errorAt(m.line, fmt.Errorf("%s is %s: elements is for collections, and they need it", m.name, m.Type))
	}
	for n := range max(len(m.literals), 1) {
		if _, err := m.encode([]int64{int64(n), int64(n)}[:m.parts(1)], rand.New(rand.NewPCG(0, 0))); err != nil {
			return m.refusal(w, int64(n), err)
		}
	}
	return nil
}

func (m *marker) refusal(w *Workload, drawn int64, err error) error {
	line := m.line
	if m.form == literal {
		line = m.literals[drawn].Line
	}
	return w.errorAt(line, fmt.Errorf("%s: %w", m.name, err))
}

// parts returns how many draws make up so many elements.
func (m *marker) parts(elements int64) int64 {
	if m.Type.Kind == types.KindMap {
		return 2 * elements
	}
	return max(elements, 1)
}

// encode returns a value that is valid until the next call.
func (m *marker) encode(draws []int64, random *rand.Rand) (v session.Value, err error) {
	if m.Seconds && m.form == literal {
		period, err := parsePeriod(m.literals[draws[0]].Value)
		m.buffer = types.PeriodSpan(period).Append(m.buffer[:0])
		return session.Value{Bytes: m.buffer, Duration: true}, err
	}
	if m.elements == 0 {
		m.buffer, err = m.appendScalar(m.buffer[:0], m.Type, draws[0], random)
		return session.Value{Bytes: m.buffer}, err
	}
	parts := make([][]byte, len(draws))
	for i, n := range draws {
		if parts[i], err = m.appendScalar([]byte{}, m.Type.PartType(i), n, random); err != nil {
			return v, err
		}
	}
	v.Bytes, err = m.Type.Pack(parts)
	return v, err
}

func (m *marker) appendScalar(dst []byte, t *types.Type, n int64, random *rand.Rand) ([]byte, error) {
	var x any
	switch isText := t == types.Text || t == types.ASCII || t == types.Blob; {
	case !t.IsScalar():
		return nil, fmt.Errorf("write a %s in the statement, with a marker for each of its parts", t)
	case m.form == literal:
		x = m.literals[n].Value
	case m.form == length && isText:
		return appendLetters(dst, n, random), nil
	case m.form == length:
		return nil, fmt.Errorf("bytes makes text, ascii or a blob, not %s", t)
	case m.form == instant && t == types.TimeUUID:
		return types.AppendTimeUUID(dst, n*types.TicksPerMilli, uuidVariant|random.Uint64()>>2), nil
	case m.form == instant && t == types.BigInt:
		x = n * 1000 // a write timestamp
	case m.form == instant && (t == types.Timestamp || t == types.Date):
		x = time.UnixMilli(n)
	case m.form == instant:
		return nil, fmt.Errorf("a time makes a timestamp, date, timeuuid or bigint, not %s", t)
	case isText:
		return strconv.AppendInt(dst, n, 10), nil
	case t == types.UUID:
		x = uuid.NewMD5(uuid.Nil, binary.BigEndian.AppendUint64(nil, uint64(n)))
	case t == types.TimeUUID:
		return types.AppendTimeUUID(dst, Start.UnixMilli()*types.TicksPerMilli+n, uuidVariant), nil
	case t == types.Boolean:
		x = n%2 != 0
	default:
		x = n
	}
	dst, _, err := t.AppendGo(dst, x)
	return dst, err
}

const uuidVariant = 1 << 63

// appendLetters appends text that does not compress.
func appendLetters(dst []byte, n int64, random *rand.Rand) []byte {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var bits uint64
	for i := range n {
		if i%10 == 0 {
			bits = random.Uint64()
		}
		dst, bits = append(dst, letters[bits%64]), bits/64
	}
	return dst
}
