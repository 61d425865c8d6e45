package report

import (
	"cmp"
	"encoding/binary"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/perfvet/perfvet/internal/report/chart"
)

// A param is a parameter of a family.
type param struct {
	key     string
	column  int       // in a point's values and ranks
	levels  []string  // the values that it takes, in order
	numbers []float64 // of the levels, or nil unless all are numbers
}

// rank fills in the parameters' levels, and sorts the points by them.
func (f *family) rank() {
	for column, par := range f.params {
		var levels ordered[string]
		for _, p := range f.points {
			levels.add(p.values[column])
		}
		par.column = column
		par.setLevels(levels.values)
		// The 1024 of BenchmarkSort/1024 is a size, and reads better on an axis as one.
		if par.unnamed() && par.numbers != nil && !slices.Contains(keysOf(f.params), sizeKey) {
			par.key = sizeKey
		}
		for rank, level := range par.levels {
			levels.index[level] = rank
		}
		for _, p := range f.points {
			p.ranks = append(p.ranks, levels.index[p.values[column]])
		}
	}
	slices.SortStableFunc(f.points, func(a, b *point) int { return slices.Compare(a.ranks, b.ranks) })
}

// numberForms are the ways in which names spell a size: 1e3, 10ms and 4KiB.
var numberForms = []func(string) (float64, error){
	func(s string) (float64, error) { return strconv.ParseFloat(s, 64) },
	func(s string) (float64, error) { n, err := humanize.ParseBytes(s); return float64(n), err },
	func(s string) (float64, error) { d, err := time.ParseDuration(s); return float64(d), err },
}

var digitRun = regexp.MustCompile(`\d+`)

// setLevels sorts values as numbers if it can, and otherwise as text in which a2 precedes a10.
func (par *param) setLevels(values []string) {
	type level struct {
		value, text string
		number      float64
	}
	levels := make([]level, len(values))
	numeric := par.key != commitKey && slices.ContainsFunc(numberForms, func(parse func(string) (float64, error)) bool {
		for i, v := range values {
			x, err := parse(v)
			if err != nil || !chart.Plottable(x) {
				return false
			}
			levels[i] = level{value: v, number: x}
		}
		return true
	})
	if !numeric {
		pad := func(run string) string { return strings.Repeat("0", max(0, 12-len(run))) + run }
		for i, v := range values {
			levels[i] = level{value: v, text: digitRun.ReplaceAllStringFunc(v, pad)}
		}
	}
	slices.SortStableFunc(levels, func(a, b level) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.text, b.text)) })
	for _, l := range levels {
		par.levels = append(par.levels, l.value)
		if numeric {
			par.numbers = append(par.numbers, l.number)
		}
	}
}

// unnamed reports whether benchmarks' names give the parameter's values without a key.
func (par *param) unnamed() bool {
	return par.key == functionKey || strings.TrimRight(par.key, "0123456789") == caseKey
}

// number returns the value at p of a numeric parameter.
func (par *param) number(p *point) float64 { return par.numbers[p.ranks[par.column]] }

// axis returns the axis of a numeric parameter. It is logarithmic if that
// spaces the levels better, as it does for sizes that double.
func (par *param) axis() chart.Axis {
	a := chart.Axis{Label: printable(par.key)}
	xs := par.numbers
	lo, hi := xs[0], xs[len(xs)-1]
	linearGap, logGap, doubles := 1.0, 1.0, true
	for i, x := range xs {
		a.Ticks = append(a.Ticks, chart.Tick{Value: x, Label: printable(par.levels[i])})
		if i > 0 && lo > 0 {
			linearGap = min(linearGap, (x-xs[i-1])/(hi-lo))
			logGap = min(logGap, math.Log(x/xs[i-1])/math.Log(hi/lo))
			fraction, _ := math.Frexp(x / xs[i-1])
			doubles = doubles && fraction == 0.5
		}
	}
	switch a.Log = logGap > 1.2*linearGap; {
	case a.Log && doubles:
		a.Label += " (log2 scale)"
	case a.Log:
		a.Label += " (log scale)"
	}
	return a
}

// label names p by some of its parameters: "random n=8".
func label(p *point, params []*param) string {
	words := make([]string, len(params))
	for i, par := range params {
		words[i] = p.values[par.column]
		if !par.unnamed() {
			words[i] = par.key + "=" + words[i]
		}
	}
	return printable(strings.Join(words, " "))
}

// split groups points that agree in every one of params.
func split(points []*point, params []*param) [][]*point {
	var key []byte
	return groupBy(points, func(p *point) string {
		key = key[:0]
		for _, par := range params {
			key = binary.AppendUvarint(key, uint64(p.ranks[par.column]))
		}
		return string(key)
	})
}

func without(params []*param, drop ...*param) []*param {
	return slices.DeleteFunc(slices.Clone(params), func(par *param) bool { return slices.Contains(drop, par) })
}

func keysOf(params []*param) []string {
	keys := make([]string, len(params))
	for i, par := range params {
		keys[i] = printable(par.key)
	}
	return keys
}
