package rows

import (
	"bytes"
	"runtime"
	"testing"
)

func TestAPartAllocatesLittleMoreThanItsSize(t *testing.T) {
	var p part
	var before, after runtime.MemStats
	value := make([]byte, 10_000)
	runtime.ReadMemStats(&before)
	for i := range 1000 {
		var e Element
		e.Value, value[0] = value, byte(i)
		p.keepElement(e)
	}
	runtime.ReadMemStats(&after)
	if allocated := int64(after.TotalAlloc - before.TotalAlloc); allocated > p.size()*3/2 {
		t.Errorf("a part of %d bytes allocated %d", p.size(), allocated)
	}
	for i, e := range p.elements {
		if value[0] = byte(i); !bytes.Equal(e.Value, value) {
			t.Fatalf("element %d has changed", i)
		}
	}
}
