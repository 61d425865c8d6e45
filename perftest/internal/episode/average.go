package episode

import (
	"cmp"
	"slices"
)

// An Average is the running mean of timed episodes. The zero value holds none.
type Average struct {
	N   int
	sum []Part
}

// Add adds an episode.
func (a *Average) Add(e *Episode) {
	a.N++
	for _, p := range e.Parts {
		i := slices.IndexFunc(a.sum, func(q Part) bool { return q.Name == p.Name })
		if i < 0 {
			i = len(a.sum)
			a.sum = append(a.sum, Part{Name: p.Name, Reference: p.Reference, Amounts: map[string]float64{}, Elapsed: []float64{0}, Cost: []float64{0}})
		}
		sum := &a.sum[i]
		for pos := range p.Elapsed {
			sum.Elapsed[0] += p.Elapsed[pos]
			sum.Cost[0] += p.Cost[pos]
		}
		sum.CPU += p.CPU
		for unit, n := range p.Amounts {
			sum.Amounts[unit] += n
		}
	}
}

// Episode returns the mean episode.
func (a *Average) Episode() *Episode {
	e, n := new(Episode), float64(a.N)
	for _, sum := range a.sum {
		p := Part{Name: sum.Name, Reference: sum.Reference, Amounts: map[string]float64{},
			Elapsed: []float64{sum.Elapsed[0] / n}, Cost: []float64{sum.Cost[0] / n}, CPU: sum.CPU / n}
		for unit, x := range sum.Amounts {
			p.Amounts[unit] = x / n
		}
		e.Parts = append(e.Parts, p)
	}
	return e
}

// Median returns the middle episode by some figure of the whole, or nil if there is none.
func Median(episodes []*Episode, figure func(Selection) float64) *Episode {
	if len(episodes) == 0 {
		return nil
	}
	return slices.SortedFunc(slices.Values(episodes), func(a, b *Episode) int {
		return cmp.Compare(figure(a.In("")), figure(b.In("")))
	})[(len(episodes)-1)/2]
}
