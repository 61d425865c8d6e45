package review

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A skip is work that a first call does beyond a test, and later ones do not.
type skip struct {
	fault.Fork
	cause.Cause
	saved  float64 // for each later iteration, as by [work.Counts.Cost]
	primed bool    // the first call was the setup's
}

// skips returns what the later iterations of t skip, the greatest first.
func skips(t *collect.Trace) (all []skip) {
	// The setup comes by another way to the functions that it shares with the loop.
	primer := t.Setup
	primer.Paths = nil
	for _, p := range t.Setup.Paths {
		isShared := func(f work.Frame) bool { return f.Block != nil && !f.InTest() && t.Later.Ran(f.Block.Func.Entry()) }
		if i := slices.IndexFunc(p.Frames, isShared); i >= 0 && p.Frames[i].Block.File().Own {
			primer.Paths = append(primer.Paths, work.Path{Frames: p.Frames[i:], Statements: p.Statements})
		}
	}
	for i, earlier := range []work.Counts{t.First, primer} {
		forks, _ := fault.Forks(earlier, t.Later)
		reader := cause.NewReader(earlier, t.Later)
		for _, f := range forks {
			if f.From == nil || f.Block.File().Test || slices.ContainsFunc(all, func(s skip) bool { return s.Block == f.Block }) {
				continue
			}
			// Samples follow statements alone, so allocations are shared out by those.
			s := skip{Fork: f, Cause: reader.Explain(f), saved: f.Statements * earlier.Cost() / earlier.Statements, primed: i > 0}
			if s.primed {
				s.saved *= t.Later.Runs[f.From] / earlier.Runs[f.Block]
			}
			if !s.primed || s.Cache() && !t.Later.Ran(f.Block) {
				all = append(all, s)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b skip) int { return cmp.Compare(b.saved, a.saved) })
	return all
}

// newSkips returns the skips of the head that the base did not have.
func (e *evidence) newSkips() []skip {
	if e.base == nil {
		// A new benchmark has no old counts. Its cache is new if the test is, on
		// the way through a function that was there.
		isOld := func(p finding.Position) bool {
			d := e.edits.at(p.File, p.Line)
			return d != nil && !d.inTest() && d.Base.File != ""
		}
		return slices.DeleteFunc(skips(e.head), func(s skip) bool {
			d := e.edits.at(s.At.Filename, s.At.Line)
			return d == nil || !slices.Contains(d.fresh, s.At.Line) || !slices.ContainsFunc(positions(s.Frames), isOld)
		})
	}
	old := skips(e.base)
	return slices.DeleteFunc(skips(e.head), func(s skip) bool {
		return slices.ContainsFunc(old, func(o skip) bool {
			same := o.Func.ID() == s.Func.ID() && o.Test == s.Test || o.State != "" && o.State == s.State
			return same && o.saved >= s.saved/10
		})
	})
}

// judgeCache looks for a new cache that explains the gain, and reports whether it found one.
func (e *evidence) judgeCache(r *Reading) bool {
	var found *skip
	var witnesses []finding.Related
	saved := 0.0
	for _, s := range e.newSkips() {
		if repeats, why := e.needsRepeats(s); repeats {
			if saved += s.saved; found == nil {
				found, witnesses = &s, why
			}
		}
	}
	if found == nil || !e.matters(saved) {
		return false
	}
	later, miss := e.head.Later.Cost(), first(e.head)
	// The first iteration may have other costs, which the base had too.
	if found.primed || e.base != nil && first(e.base) > e.base.Later.Cost()+max(least, saved/10) {
		miss = later + saved
	}
	what := fmt.Sprintf("what %s keeps in %s", found.Func, found.State)
	if found.State == "" {
		what = fmt.Sprintf("work that %s then finds done", found.Func)
	}
	r.Caveat = "the gain is on repeats only"
	figures := "a first call takes " + statements(miss)
	if e.base != nil {
		was := e.base.Later.Cost()
		figures += ", where each call took " + number(was)
		if was-miss > (was-later)/3 {
			r.Caveat = "part of the gain is on repeats only"
		}
		if found.Kind == cause.Lazy && !found.Memo && was > later {
			r.BreakEven = breakEven(miss-later, was-later)
		}
	}
	remedy := "gives each iteration a new input"
	if !found.Memo {
		remedy = "makes the object anew in each iteration"
	}
	test := finding.Related{Position: finding.At(found.At), Message: "later calls turn back at this test"}
	f := finding.Finding{Position: e.edits.place(append([]finding.Position{test.Position}, positions(found.Frames)...)...)}
	if !found.Func.File.Own || f.File == test.File && f.Line == test.Line {
		f.Related = witnesses
	} else {
		f.Related = append([]finding.Related{test}, witnesses...)
	}
	f.Message = fmt.Sprintf("%s: later calls reuse %s\n%s; a repeat takes %s\nadd %sCold, which %s",
		r.Caveat, what, figures, number(later), e.head.Benchmark.Name, remedy)
	e.report(r, f, found.Block, e.subject(found.Func))
	return true
}

// matters reports whether new caches that save so much of an iteration make its figure misleading.
func (e *evidence) matters(saved float64) bool {
	later := e.head.Later.Cost()
	large := saved >= max(least, (much-1)*later)
	if e.base == nil {
		return large
	}
	switch gain := e.base.Later.Cost() - later; {
	case saved < gain/20:
		return false // nearly all of the gain is real
	case saved >= max(least, gain/2, later/20):
		return true
	case e.Faster && e.Ratio < 0.25 && saved >= later/4:
		return true // assembly has no statements, so the clock may show a saving that the counts do not
	}
	return large
}

// needsRepeats reports whether only a caller that repeats itself gets what s
// saves. What any program gets after its first call is work moved, and no cache.
func (e *evidence) needsRepeats(s skip) (_ bool, witnesses []finding.Related) {
	isNew := e.edits.changed(s.Func) || slices.ContainsFunc(positions(s.Frames), func(p finding.Position) bool {
		d := e.edits.at(p.File, p.Line)
		return d != nil && !d.inTest()
	})
	switch {
	case !isNew && e.edited != nil:
		return false, nil // the benchmark was edited to hit a cache that was there
	case s.Memo:
		return true, nil
	case e.base == nil:
		return false, nil // without the old cost, the rest may be an object's honest setup
	case s.Kind == cause.Input:
		// if x.sorted { return }
		return s.Written && e.edits.changed(s.Func) && first(e.base) < much*e.base.Later.Cost() && much*first(e.head) > first(e.base), nil
	case s.Kind != cause.Lazy:
		return false, nil
	}
	if surveyor := e.surveyor(s.Func.File.Package); surveyor != nil {
		if found := surveyor.MissesIn(idOf(s.Func), s.TestsOn).Evidence(); found != nil {
			return true, []finding.Related{{Position: finding.At(found.Witness.Position()), Message: found.Witness.Message}}
		}
	}
	// A timed call that takes nothing but its object can only return what the first computed.
	outer := s.Steps[len(s.Steps)-1].Func
	params, _ := outer.Params()
	_, signature, _ := outer.Syntax()
	return len(params) == 1 && len(s.Steps[len(s.Steps)-1].Owner) == 1 && signature.Results.NumFields() > 0 && e.head.Later.Cost() < e.base.Later.Cost()/10, nil
}

// subject returns the package of fn, or if that is not the module's, of the timed call.
func (e *evidence) subject(fn *block.Func) string {
	if calls := e.head.Later.Calls(); !fn.File.Own && len(calls) > 0 {
		fn = calls[0].Func
	}
	return fn.File.Package
}

func idOf(fn *block.Func) facts.ID { return facts.Qualify(fn.File.Package, fn.Name) }
