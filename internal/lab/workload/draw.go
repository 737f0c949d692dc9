package workload

import (
	"math"
	"slices"
	"time"
)

// sequence is the keys that {next: …} has made, which count from 0.
type sequence struct {
	made  []time.Duration // when, since the start of the run
	taken int             // by {oldest: …}
}

// draw returns v's next number, for a statement that is due at a time. It
// reports false if there is no key to use. Earlier has the statement's other draws.
func (p *Player) draw(v *value, due time.Duration, earlier [][]int64) (n int64, found bool) {
	keys := p.sequences[v.sequence]
	switch v.generator {
	case "next":
		n, keys.made = int64(len(keys.made)), append(keys.made, due)
	case "recent":
		first, _ := slices.BinarySearch(keys.made, due-v.within)
		if first == len(keys.made) {
			return 0, false
		}
		n = int64(first + p.random.IntN(len(keys.made)-first))
	case "oldest":
		if keys.taken == len(keys.made) {
			return 0, false
		}
		n, keys.taken = int64(keys.taken), keys.taken+1
	case "uniform":
		n = p.random.Int64N(p.population(v))
	case "zipf":
		n = zipf(p.random.Float64(), p.population(v), v.skew)
	case "between", "bytes":
		n = p.between(v)
	case "ago":
		n = Start.Add(due).UnixMilli() - p.between(v)
	case "ahead":
		n = Start.Add(due).UnixMilli() + p.between(v)
	case "mix":
		index, _ := slices.BinarySearch(v.shares, p.random.Float64()*v.shares[len(v.shares)-1])
		n = int64(index)
	case "same":
		n = earlier[v.same][0]
	}
	if v.modulo > 0 {
		n = floorMod(n, v.modulo)
	}
	if v.round > 0 {
		n -= floorMod(n-Start.UnixMilli(), v.round)
	}
	return n, true
}

func (p *Player) between(v *value) int64 { return v.least + p.random.Int64N(v.most-v.least+1) }

// population shrinks with the rates, so that a key is written as often as at full size.
func (p *Player) population(v *value) int64 { return max(v.most/int64(p.scale), 1) }

func floorMod(n, m int64) int64 { return (n%m + m) % m }

// zipf turns u, from [0, 1), into a rank below n, by inverting the power law
// x^-skew over [1, n+1). Unlike rand.Zipf it takes a skew of 1 or less, as most
// caches have.
func zipf(u float64, n int64, skew float64) int64 {
	x := math.Pow(float64(n+1), u)
	if e := 1 - skew; math.Abs(e) > 1e-9 {
		x = math.Pow(1+u*(math.Pow(float64(n+1), e)-1), 1/e)
	}
	return min(max(int64(x), 1), n) - 1
}
