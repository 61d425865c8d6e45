package stalepath

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// oldPipeline finds live stages that r chains by hand, where production has one
// function for the job that no longer goes through them.
func oldPipeline(p *program.Program, r *trace.Region) *trace.Suspicion {
	stages := chain(r)
	pkg := p.Production.Package(p.Path)
	if len(stages) < 2 || pkg == nil || slices.ContainsFunc(stages, func(c *trace.Call) bool { return isNamedFor(r, c.ID) }) {
		return nil
	}
	first, last := stages[0], stages[len(stages)-1]
	for _, f := range pkg.Funcs {
		if !p.Reach().Live(f.ID) || !isNamedFor(r, f.ID) || r.Times(f.ID) || !spans(f, first.Callee, last.Callee) {
			continue
		}
		reached := uses(p, f, func(g *summary.Func) bool { return g.Package == f.Package })
		i := slices.IndexFunc(stages, func(c *trace.Call) bool { return !slices.Contains(reached, c.Callee) })
		if i < 0 {
			continue
		}
		var names []string
		for _, c := range stages {
			names = append(names, c.ID.Short())
		}
		return &trace.Suspicion{
			Call: first,
			Message: fmt.Sprintf("%s are chained by hand, but production's %s does not go through %s; time %s",
				strings.Join(names, ", "), f.ID.Short(), names[i], f.ID.Short()),
			Witnesses: []trace.Witness{trace.Declaration(f, "production does the job here")},
			ExcusedBy: func(other *trace.Region) bool { return other.Times(f.ID) },
		}
	}
	return nil
}

// chain returns r's costly subjects, if each one feeds the next.
func chain(r *trace.Region) []*trace.Call {
	stages := slices.DeleteFunc(r.Subjects(), func(c *trace.Call) bool { return c.Cost == 0 || isConstructor(c) })
	for i := 1; i < len(stages); i++ {
		if !feeds(stages[i-1], stages[i]) {
			return nil
		}
	}
	return stages
}

// spans reports whether f takes something that first takes, and returns what last returns.
func spans(f, first, last *summary.Func) bool {
	takes := slices.ContainsFunc(first.Signature.Params(), func(t string) bool { return slices.Contains(f.Signature.Params(), t) })
	return takes && len(f.Signature.Results()) > 0 && len(last.Signature.Results()) > 0 && f.Signature.Results()[0] == last.Signature.Results()[0]
}

// The thresholds for a copy.
const (
	minFeatures   = 10   // in the copy
	minOfCopy     = 0.7  // the share of the copy's features that the original has
	minOfOrigin   = 0.45 // and the other way round
	minAnchors    = 3    // distinct names and literals in common, unless the names match
	minUnanchored = 30   // features in common, if only the names match
)

// driftedCopy finds test code that r times, and that is a copy of a production function.
func (k catalogue) driftedCopy(p *program.Program, r *trace.Region) *trace.Suspicion {
	pkg := p.Production.Package(p.Path)
	if pkg == nil {
		return nil
	}
	tried := map[*summary.Func]bool{}
	for _, c := range r.Calls {
		if c.Callee == nil || !c.Callee.Test || tried[c.Callee] || c.Scope.InProduction() {
			continue
		}
		tried[c.Callee] = true
		if f := k.original(p, pkg, r, c.Callee.Body, c.ID.Name()); f != nil && doesOwnWork(r, c) && !isTwin(p, c.Callee) {
			return copied(c, c.ID.Short()+" is a test file's copy", f)
		}
	}
	inline := r.Literals
	if r.Loop == r.Scope {
		inline = append(slices.Clip(inline), r.Site)
	}
	for _, code := range inline {
		if f := k.original(p, pkg, r, code.Node.Kids[1], ""); f != nil && borrowsOnly(p, r, f) {
			return copied(nil, "the timed code is a copy", f)
		}
	}
	return nil
}

// borrowsOnly reports whether all that r calls of production is unexported helpers of f.
func borrowsOnly(p *program.Program, r *trace.Region, f *summary.Func) bool {
	helpers := callees(p, f)
	return !slices.ContainsFunc(r.Subjects(), func(c *trace.Call) bool {
		return c.ID.Exported() || isNamedFor(r, c.ID) || !slices.Contains(helpers, c.Callee)
	})
}

// doesOwnWork tells a copy, which may share helpers with its original, from a
// helper of the benchmark or an adapter round production code.
func doesOwnWork(r *trace.Region, c *trace.Call) bool {
	return !slices.ContainsFunc(r.Subjects(), func(s *trace.Call) bool {
		return !c.Contains(s.Scope) && !isConstructor(s) || isNamedFor(r, s.ID)
	})
}

func copied(c *trace.Call, what string, f *summary.Func) *trace.Suspicion {
	return &trace.Suspicion{
		Call:      c,
		Message:   fmt.Sprintf("%s of %s, so changes to production do not show; time %s itself", what, f.ID.Short(), f.ID.Short()),
		Witnesses: []trace.Witness{trace.Declaration(f, "production runs this instead")},
		ExcusedBy: func(other *trace.Region) bool { return other.Times(f.ID) },
	}
}

// original returns the live function of pkg that body is a copy of, or nil.
func (k catalogue) original(p *program.Program, pkg *summary.Package, r *trace.Region, body *summary.Node, name string) *summary.Func {
	dup := k.features(body)
	if dup.total < minFeatures {
		return nil
	}
	var best *summary.Func
	bestShare := minOfOrigin
	for _, f := range pkg.Funcs {
		orig := k.features(f.Body)
		if float64(orig.total) < minOfCopy*float64(dup.total) || float64(dup.total) < minOfOrigin*float64(orig.total) {
			continue // too far apart in size
		}
		common, anchors := dup.common(orig)
		share := float64(common) / float64(orig.total)
		if share <= bestShare || float64(common) < minOfCopy*float64(dup.total) || !p.Reach().Live(f.ID) {
			continue
		}
		named := sharesWord(f.ID.Name(), name) || isNamedFor(r, f.ID)
		isMarked := anchors >= minAnchors || named && (anchors > 0 || common >= minUnanchored)
		if isMarked && (named || dup.sharesName(orig, f.Package)) {
			best, bestShare = f, share
		}
	}
	return best
}

// A feature is a node of some code, apart from the names of local variables.
type feature struct {
	op  summary.Op
	tok uint8
	id  summary.ID
	num int64
}

// isAnchor reports whether unrelated code is unlikely to have f.
func (f feature) isAnchor() bool {
	return f.op != summary.Builtin && (f.id != "" || f.num > 2)
}

// features counts the features of some code.
type features struct {
	counts map[feature]int
	total  int
	names  map[summary.ID]bool // the fields, constants and functions that it uses
}

// A catalogue remembers the features of the code that one pass has looked at.
type catalogue map[*summary.Node]features

func (k catalogue) features(body *summary.Node) features {
	if _, done := k[body]; !done {
		k[body] = featuresOf(body)
	}
	return k[body]
}

func featuresOf(body *summary.Node) features {
	fs := features{counts: map[feature]int{}, names: map[summary.ID]bool{}}
	for n := range body.All() {
		f := feature{op: n.Op, tok: n.Tok, id: n.ID}
		switch n.Op {
		case summary.None, summary.Block, summary.Local, summary.Copy, summary.Box, summary.List, summary.Zero, summary.Unknown:
			continue
		case summary.Const:
			if f.num = n.Int; n.Kind != summary.KindString && n.Int > 2 {
				f.id = "" // a copy may spell out a named constant
			}
		}
		fs.counts[f]++
		fs.names[n.ID] = true
		fs.total++
	}
	return fs
}

// sharesName reports whether two pieces of code use the same field, constant or function of pkg.
func (fs features) sharesName(other features, pkg string) bool {
	for id := range fs.names {
		if other.names[id] && id.Package() == pkg {
			return true
		}
	}
	return false
}

// common returns how many features two pieces of code share, and how many distinct anchors.
func (fs features) common(other features) (count, anchors int) {
	for f, n := range fs.counts {
		if count += min(n, other.counts[f]); other.counts[f] > 0 && f.isAnchor() {
			anchors++
			if f.num > 1<<16 {
				anchors++ // a magic number
			}
		}
	}
	return count, anchors
}
