package engine

import "time"

const (
	// yieldTime is how long a compaction steps aside after a request. Go looks at
	// the network only when a processor idles, so runtime.Gosched would leave
	// clients waiting for up to 10 ms.
	yieldTime = 20 * time.Microsecond

	// napEvery is how many bytes a compaction reads between naps, at least.
	napEvery = 64 << 10
)

// yielder makes one compaction give way to requests.
type yielder struct {
	store *Store
	read  int64 // since the last look for requests
}

// yield is called every few dozen microseconds of work, with the bytes read.
func (y *yielder) yield(read int64) {
	if y.store.options.Foreground {
		return
	}
	// The system may have queued the thread that will take the next request
	// behind this one, for a time slice of milliseconds.
	yieldThread()
	if y.read += read; y.read < napEvery {
		return
	}
	if y.read = 0; y.store.requested.Swap(false) {
		time.Sleep(yieldTime)
	}
}
