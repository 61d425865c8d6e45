package svgd

import "math"

// Update returns the tree's approximation of φ, given the score at each
// particle. It is plain Go: the twin of the compiled [Sampler.Update].
func (p *Partition) Update(scores []float64) ([]float64, error) {
	if err := p.sorted.checkScores(scores); err != nil {
		return nil, err
	}
	sum := newSum(p.sorted, toSlots(scores, p.order, p.sorted.Dim), p.config.Bandwidth)
	for _, leaf := range p.leaves {
		sum.gather(leaf, leaf)
	}
	switch p.config.Accumulation {
	case Scatter:
		for i, e := range p.near.entries {
			if p.near.live[i] {
				sum.scatter(p.leaves[e.a], p.leaves[e.b])
			}
		}
	case Segment:
		for l, leaf := range p.leaves {
			for _, e := range p.directed.entries[p.rows[l]:p.rows[l+1]] {
				sum.gather(leaf, p.leaves[e.b])
			}
		}
	}
	sum.addFar(p.far)
	return p.finish(sum.phi), nil
}

// finish turns sums in slot order into φ in particle order.
func (p *Partition) finish(sums []float64) []float64 {
	phi := make([]float64, len(sums))
	dim := p.sorted.Dim
	for slot, id := range p.order {
		for a, v := range row(sums, slot, dim) {
			row(phi, id, dim)[a] = v / float64(len(p.order))
		}
	}
	return phi
}

// A sum accumulates N φ.
type sum struct {
	dim            int
	invH2          float64
	x, scores, phi []float64
}

func newSum(p Particles, scores []float64, h float64) *sum {
	return &sum{p.Dim, 1 / (h * h), p.X, scores, make([]float64, len(p.X))}
}

func (s *sum) kernel(x, y []float64) float64 {
	return math.Exp(-0.5 * s.invH2 * squaredDistance(x, y))
}

// gather adds the terms of the sources to the targets.
func (s *sum) gather(targets, sources span) {
	for i := targets.lo; i < targets.hi; i++ {
		xi, phi := row(s.x, i, s.dim), row(s.phi, i, s.dim)
		for j := sources.lo; j < sources.hi; j++ {
			xj, sj := row(s.x, j, s.dim), row(s.scores, j, s.dim)
			k := s.kernel(xi, xj)
			for a := range phi {
				phi[a] += k * (sj[a] + (xi[a]-xj[a])*s.invH2)
			}
		}
	}
}

// scatter adds the terms of two disjoint runs to one another.
func (s *sum) scatter(one, other span) {
	for i := one.lo; i < one.hi; i++ {
		xi, si, phiI := row(s.x, i, s.dim), row(s.scores, i, s.dim), row(s.phi, i, s.dim)
		for j := other.lo; j < other.hi; j++ {
			xj, sj, phiJ := row(s.x, j, s.dim), row(s.scores, j, s.dim), row(s.phi, j, s.dim)
			k := s.kernel(xi, xj)
			for a := range xi {
				push := (xi[a] - xj[a]) * s.invH2
				phiI[a] += k * (sj[a] + push)
				phiJ[a] += k * (si[a] - push)
			}
		}
	}
}

// addFar adds k(x, m) (S + n (x - m)/h²) for each live entry, whose source has
// n particles with mean position m and score sum S.
func (s *sum) addFar(far list[farEntry]) {
	xSums, scoreSums := prefixSums(s.x, s.dim), prefixSums(s.scores, s.dim)
	over := func(sums []float64, run span, a int) float64 {
		return row(sums, run.hi, s.dim)[a] - row(sums, run.lo, s.dim)[a]
	}
	mean := make([]float64, s.dim)
	for i, e := range far.entries {
		if !far.live[i] {
			continue
		}
		n := float64(e.source.len())
		for a := range mean {
			mean[a] = over(xSums, e.source, a) / n
		}
		x, phi := row(s.x, e.target, s.dim), row(s.phi, e.target, s.dim)
		k := s.kernel(x, mean)
		for a := range phi {
			phi[a] += k * (over(scoreSums, e.source, a) + n*(x[a]-mean[a])*s.invH2)
		}
	}
}

// prefixSums returns one row more than it is given: row i sums those before i.
func prefixSums(rows []float64, dim int) []float64 {
	sums := make([]float64, len(rows)+dim)
	for i, v := range rows {
		sums[i+dim] = sums[i] + v
	}
	return sums
}
