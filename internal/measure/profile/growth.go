package profile

import (
	"math"
	"slices"

	pprof "github.com/google/pprof/profile"
)

// A Growth is a function's cost, callees included, in two profiles.
type Growth struct {
	Function      string
	Base, Variant float64
}

// Grown returns at most n functions that cost more in variant than sampling
// noise explains, the clearest first. Both CPU profiles must have been brought
// to the cost of one operation by [Rescale].
func Grown(base, variant *Profile, n int) []Growth {
	b, v := cumulative(base), cumulative(variant)
	perBase := total(base, weight) / max(1, total(base, count))
	perVariant := total(variant, weight) / max(1, total(variant, count))
	scores := map[string]float64{}
	for name, cost := range v {
		// Sample counts are about Poisson.
		if z := (cost - b[name]) / math.Sqrt(cost*perVariant+b[name]*perBase); z >= 2 {
			scores[name] = z
		}
	}
	var list []Growth
	for _, name := range ranked(scores, n) {
		list = append(list, Growth{name, b[name], v[name]})
	}
	return list
}

func cumulative(p *Profile) map[string]float64 {
	costs := map[string]float64{}
	for _, s := range p.Sample {
		stack := Stack(s)
		seen := map[string]bool{}
		for i, f := range blamed(stack) {
			// The two arms' own functions differ by construction, so they are
			// charged only for what they do themselves.
			if i > 0 && calledByHarness(stack, f) {
				continue
			}
			if !seen[f.Name] {
				seen[f.Name] = true
				costs[f.Name] += float64(s.Value[weight])
			}
		}
	}
	return costs
}

func calledByHarness(stack []*pprof.Function, f *pprof.Function) bool {
	i := slices.Index(stack, f)
	return inTestFile(f) && slices.ContainsFunc(stack[i+1:min(i+2, len(stack))], inHarness)
}
