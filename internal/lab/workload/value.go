package workload

import (
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/mayfly-db/mayfly/cql/cqlerr"
)

// form is what a generator's number stands for.
type form int

const (
	number  form = iota
	length       // of random text
	instant      // in milliseconds
	literal      // an index into value.literals
)

// value says what to bind to the markers of one name.
type value struct {
	name string
	line int

	generator string
	form      form

	// The generator's arguments.
	least, most int64
	sequence    string
	within      time.Duration
	skew        float64
	literals    []*yaml.Node
	shares      []float64 // of literals, cumulative
	same        int       // the index of an earlier value

	// What is done with a draw.
	modulo, round int64
	nulls         float64
	elements      int64
}

const (
	maxValueBytes = 1 << 20
	maxElements   = 10_000
)

var generators = []string{"next", "recent", "oldest", "uniform", "zipf", "between", "bytes", "ago", "ahead", "mix", "same"}

func (p *parser) values(n *yaml.Node) (values []value) {
	p.pairs(n, "a value for each bind marker", func(name, n *yaml.Node) {
		v := value{name: name.Value, line: name.Line, skew: 1}
		if n.Kind == yaml.MappingNode {
			p.generator(n, &v, values)
		} else {
			p.text(n)
			v.generator, v.form, v.literals, v.shares = "mix", literal, []*yaml.Node{n}, []float64{1}
		}
		values = append(values, v)
	})
	return values
}

func (p *parser) generator(n *yaml.Node, v *value, earlier []value) {
	keys := func(n *yaml.Node) { v.most = p.integer(n, 1, maxInteger) }
	existing := func(n *yaml.Node) { v.sequence, p.used = p.text(n), append(p.used, n) }
	millis := func(n *yaml.Node) int64 { return p.period(n, 0).Milliseconds() }
	offset := func(n *yaml.Node) { v.form = instant; v.least, v.most = p.interval(n, millis) }
	given := p.mapping(n, fields{
		"next":    func(n *yaml.Node) { v.sequence, p.made[n.Value] = p.text(n), true },
		"recent":  existing,
		"oldest":  existing,
		"uniform": keys,
		"zipf":    keys,
		"between": func(n *yaml.Node) {
			v.least, v.most = p.interval(n, func(n *yaml.Node) int64 { return p.integer(n, -maxInteger, maxInteger) })
		},
		"bytes": func(n *yaml.Node) {
			v.form = length
			v.least, v.most = p.interval(n, func(n *yaml.Node) int64 { return p.integer(n, 0, maxValueBytes) })
		},
		"ago":   offset,
		"ahead": offset,
		"mix":   func(n *yaml.Node) { p.mix(n, v) },
		"same":  func(n *yaml.Node) { p.same(n, v, earlier) },

		"within":   func(n *yaml.Node) { v.within = p.period(n, time.Second) },
		"skew":     func(n *yaml.Node) { v.skew = p.number(n, p.text(n), 0, 10) },
		"modulo":   func(n *yaml.Node) { v.modulo = p.integer(n, 1, maxInteger) },
		"round":    func(n *yaml.Node) { v.round = p.period(n, time.Millisecond).Milliseconds() },
		"nulls":    func(n *yaml.Node) { v.nulls = p.percentage(n) },
		"elements": func(n *yaml.Node) { v.elements = p.integer(n, 1, maxElements) },
	})
	p.checkGenerator(n, v, given)
}

func (p *parser) checkGenerator(n *yaml.Node, v *value, given []string) {
	named := slices.DeleteFunc(slices.Clone(given), func(key string) bool { return !slices.Contains(generators, key) })
	if len(named) != 1 {
		p.fail(n, "a value needs exactly one of %s", strings.Join(generators, ", "))
		return
	}
	switch v.generator = named[0]; {
	case (v.within > 0) != (v.generator == "recent"):
		p.fail(n, "recent and within go together")
	case slices.Contains(given, "skew") && v.generator != "zipf":
		p.fail(n, "skew goes with zipf")
	case v.modulo > 0 && v.form != number:
		p.fail(n, "modulo goes with a key or a number")
	case v.round > 0 && v.form != instant:
		p.fail(n, "round goes with a time")
	case v.form == length && v.elements*v.most > maxValueBytes:
		p.fail(n, "a value has at most 1 MiB")
	}
}

func (p *parser) mix(n *yaml.Node, v *value) {
	total := 0.0
	v.form = literal
	p.pairs(n, "constants and their shares, such as {1h: 90, 7d: 10}", func(constant, share *yaml.Node) {
		total += p.number(share, strings.TrimSuffix(p.text(share), "%"), 0.001, 1e9)
		v.literals, v.shares = append(v.literals, constant), append(v.shares, total)
	})
}

func (p *parser) same(n *yaml.Node, v *value, earlier []value) {
	var names []string
	for _, other := range earlier {
		names = append(names, other.name)
	}
	if v.same = slices.Index(names, p.text(n)); v.same < 0 {
		p.fail(n, "no value above is named %s%s", n.Value, cqlerr.Suggest(n.Value, names))
	} else if original := &earlier[v.same]; original.form == length || original.elements > 0 {
		p.fail(n, "same copies one key, number, time or constant")
	} else {
		v.form, v.literals = original.form, original.literals
	}
}

func (p *parser) percentage(n *yaml.Node) float64 {
	text, marked := strings.CutSuffix(p.text(n), "%")
	if !marked {
		p.fail(n, "expected a percentage such as 20%%, not %q", text)
	}
	return p.number(n, text, 0, 100) / 100
}
