package report

import (
	"cmp"
	"slices"

	"github.com/perfvet/perfvet/internal/report/chart"
	"github.com/perfvet/perfvet/internal/report/dataset"
)

// A design is how a family's parameters were varied.
type design struct {
	fixed   []*param // have one value
	varying []*param // the rest
	naming  []*param // those of varying that a reader needs to tell points apart
	tests   []*param // those of naming that tell tests apart, unlike the sizes of a series or the arms of a comparison
	sweeps  []sweep  // the longest first
}

// A sweep is a family's points as lines along one numeric parameter.
type sweep struct {
	along  *param
	others []*param   // which tell the lines apart
	lines  [][]*point // each in rising order
	moving []*param   // the further parameters that change along a line
}

func (f *family) design() design {
	var d design
	for _, par := range f.params {
		if len(par.levels) == 1 {
			d.fixed = append(d.fixed, par)
		} else {
			d.varying = append(d.varying, par)
		}
	}
	free := freeParams(f.points, d.varying)
	for _, par := range free {
		if s, ok := newSweep(f.points, par, without(free, par), without(d.varying, free...)); ok {
			d.sweeps = append(d.sweeps, s)
		}
	}
	slices.SortStableFunc(d.sweeps, func(a, b sweep) int { return cmp.Compare(len(a.lines), len(b.lines)) })
	d.naming = d.varying
	if len(d.sweeps) > 0 {
		d.naming = free
	}
	d.tests = without(d.naming, withinTests(f.points, d.naming)...)
	return d
}

// withinTests returns those of params that vary among the points of one test,
// which are known by their having the same command to rerun them.
func withinTests(points []*point, params []*param) []*param {
	type test struct {
		*dataset.Env
		commit, procs, rerun string
	}
	tests := groupBy(points, func(p *point) test { return test{p.Env, p.Commit, p.procs, p.note().Rerun} })
	return slices.DeleteFunc(slices.Clone(params), func(par *param) bool {
		return !slices.ContainsFunc(tests, func(same []*point) bool {
			return same[0].note().Rerun != "" && slices.ContainsFunc(same, func(p *point) bool { return rising(par)(p, same[0]) != 0 })
		})
	})
}

// freeParams leaves out each parameter that follows from the others, as a
// prompt's length does from a context's length and a mode. Of those that could
// go, the one with most levels goes first, since it is a blend of the others;
// and of equals the later, since names give causes before consequences.
func freeParams(points []*point, varying []*param) []*param {
	suspects := slices.Clone(varying)
	slices.SortFunc(suspects, func(a, b *param) int {
		return cmp.Or(cmp.Compare(len(b.levels), len(a.levels)), cmp.Compare(b.column, a.column))
	})
	free, distinct := varying, len(split(points, varying))
	for _, par := range suspects {
		if rest := without(free, par); len(split(points, rest)) == distinct {
			free = rest
		}
	}
	return free
}

// newSweep fails unless lines along the parameter would mean something: most
// points must have a neighbour, and what follows from it must move one way. A
// list of assorted shapes is no sweep, even if M alone tells them apart.
func newSweep(points []*point, along *param, others, followers []*param) (s sweep, ok bool) {
	if along.numbers == nil {
		return sweep{}, false
	}
	s = sweep{along: along, others: others, lines: split(points, others)}
	if n := len(s.lines); 3*n > 2*len(points) || n > chart.MaxSeries && 2*n > len(points) {
		return sweep{}, false
	}
	for _, line := range s.lines {
		slices.SortStableFunc(line, rising(along))
		for _, par := range followers {
			falling := func(a, b *point) int { return rising(par)(b, a) }
			if par.numbers != nil && !slices.IsSortedFunc(line, rising(par)) && !slices.IsSortedFunc(line, falling) {
				return sweep{}, false
			}
			if rising(par)(line[0], line[len(line)-1]) != 0 && !slices.Contains(s.moving, par) {
				s.moving = append(s.moving, par)
			}
		}
	}
	return s, true
}

func rising(par *param) func(a, b *point) int {
	return func(a, b *point) int { return cmp.Compare(a.ranks[par.column], b.ranks[par.column]) }
}
