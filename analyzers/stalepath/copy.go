package stalepath

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// The thresholds for a copy.
const (
	minFeatures   = 10   // in the copy
	minOfCopy     = 0.7  // the share of the copy's features that the original has
	minOfOrigin   = 0.45 // and the other way round
	minAnchors    = 3    // distinct names and literals in common, unless the names match
	minUnanchored = 30   // features in common, if only the names match
)

// driftedCopy finds test code that r times, and that is a copy of a production function.
func (k catalogue) driftedCopy(s *suite.Suite, r *trace.Region) *trace.Suspicion {
	tried := map[*facts.Func]bool{}
	for _, c := range r.Calls {
		if c.Callee == nil || !c.Callee.Test || tried[c.Callee] || c.InProduction() {
			continue
		}
		tried[c.Callee] = true
		if c.ID.IsLiteral() {
			if f := k.original(s, r, k.features(s, c.Callee), ""); f != nil && borrowsOnly(s, r, f) {
				return copied(r, nil, "the timed code is a copy", f)
			}
		} else if f := k.original(s, r, k.features(s, c.Callee), c.ID.Name()); f != nil && doesOwnWork(r, c) && !delegates(s, c.Callee) {
			found := copied(r, c, c.ID.Short()+" is a test file's copy", f)
			found.Excuse = twinExcuse(s, c.Callee)
			return found
		}
	}
	if r.Shape == nil {
		return nil
	}
	body := featuresOf(s, r.Func, r.Func.Blocks[r.Shape.Head:r.Shape.End])
	if f := k.original(s, r, body, ""); f != nil && borrowsOnly(s, r, f) {
		return copied(r, nil, "the timed code is a copy", f)
	}
	return nil
}

// borrowsOnly reports whether all that r calls of production is unexported helpers of f.
func borrowsOnly(s *suite.Suite, r *trace.Region, f *facts.Func) bool {
	helpers := callees(s, f)
	return !slices.ContainsFunc(r.Subjects(), func(c *trace.Call) bool {
		return c.ID.Exported() || isNamedFor(r, c.ID) || !slices.Contains(helpers, c.Callee)
	})
}

// doesOwnWork tells a copy, which may share helpers with its original, from a
// helper of the benchmark or an adapter round production code.
func doesOwnWork(r *trace.Region, c *trace.Call) bool {
	return !slices.ContainsFunc(r.Subjects(), func(subject *trace.Call) bool {
		return !c.Contains(subject.Point) && !subject.Constructs() || isNamedFor(r, subject.ID)
	})
}

// delegates reports whether f leaves all its loops to production, so that changes there do show.
func delegates(s *suite.Suite, f *facts.Func) bool {
	return len(f.Loops) == 0 && slices.ContainsFunc(callees(s, f), func(g *facts.Func) bool {
		return !g.Test && s.Production.Cost(g) >= production.CostLoop
	})
}

func copied(r *trace.Region, c *trace.Call, what string, f *facts.Func) *trace.Suspicion {
	return &trace.Suspicion{
		Call:      c,
		Fault:     fmt.Sprintf("%s of %s, so changes to production do not show", what, f.ID.Short()),
		Remedy:    fmt.Sprintf("time %s itself", f.ID.Short()),
		Witnesses: []trace.Witness{trace.Declaration(f, "production runs this instead")},
		ExcusedBy: func(other *trace.Region) bool {
			return other.Times(f.ID) || isRival(r, other) && other.Shape != r.Shape && (c == nil || !other.Times(c.ID))
		},
	}
}

// isRival reports whether two benchmarks are named as entries in one contest:
// they are rows of one parent, or all but the last of several words are the same.
func isRival(a, b *trace.Region) bool {
	x, y := fault.Words(a.Name), fault.Words(b.Name)
	return fault.Rows(a.Name, b.Name) || len(x) > 3 && len(x) == len(y) && a.Name != b.Name && slices.Equal(x[:len(x)-1], y[:len(y)-1])
}

// original returns the live function of the package under test that dup is a copy of, or nil.
func (k catalogue) original(s *suite.Suite, r *trace.Region, dup features, name string) (best *facts.Func) {
	if dup.total < minFeatures {
		return nil
	}
	bestShare := minOfOrigin
	for _, f := range s.Production.Package(s.Path).Package.Funcs {
		if f.ID.IsLiteral() || f.Init {
			continue
		}
		orig := k.features(s, f)
		if float64(orig.total) < minOfCopy*float64(dup.total) || float64(dup.total) < minOfOrigin*float64(orig.total) {
			continue // too far apart in size
		}
		common, anchors := dup.common(orig)
		share := float64(common) / float64(orig.total)
		if share <= bestShare || float64(common) < minOfCopy*float64(dup.total) || !s.Production.Live(f.ID) || dup.drives(orig, f.Package) {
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

// A feature is an instruction or a constant, apart from its position and its operands.
type feature struct {
	op   facts.Op
	tok  uint8
	name facts.ID
	n    int64
}

// isAnchor reports whether unrelated code is unlikely to have f.
func (f feature) isAnchor() bool {
	isIdiom := f.op == facts.Builtin || f.op == facts.Select && f.name.Package() == "reflect" // as in unsafe conversions
	return !isIdiom && (f.name != "" || f.n > 2)
}

// features counts the features of some code.
type features struct {
	counts map[feature]int
	total  int
}

// A catalogue remembers the features of the functions that one pass has looked at.
type catalogue map[*facts.Func]features

func (k catalogue) features(s *suite.Suite, f *facts.Func) features {
	if _, done := k[f]; !done {
		k[f] = featuresOf(s, f, f.Blocks)
	}
	return k[f]
}

func featuresOf(s *suite.Suite, f *facts.Func, blocks []facts.Block) features {
	fs := features{counts: map[feature]int{}}
	fs.add(s, f, blocks)
	return fs
}

func (fs *features) add(s *suite.Suite, f *facts.Func, blocks []facts.Block) {
	count := func(x feature) {
		fs.counts[x]++
		fs.total++
	}
	for _, block := range blocks {
		for _, in := range f.Code[block.From:block.To] {
			switch {
			case in.Pos == 0 || in.Name.Package() == "testing":
				continue // SSA's own, or the benchmark's
			case in.Op == facts.Closure && in.Name.IsLiteral():
				literal := s.Func(in.Name)
				fs.add(s, literal, literal.Blocks)
			case in.Op == facts.Select, in.Op == facts.Builtin, in.IsCall():
				count(feature{op: in.Op, name: in.Name})
			case in.Op == facts.Binary, in.Op == facts.Unary, in.Op == facts.Index, in.Op == facts.Slice, in.Op == facts.Make, in.Op == facts.Convert:
				count(feature{op: in.Op, tok: in.Tok})
			case in.Op == facts.Phi, in.Op == facts.If, in.Op == facts.Return:
				count(feature{op: in.Op})
			}
			for _, ref := range in.Args {
				if arg := f.Code[ref]; arg.Op == facts.Const && arg.Kind.Scalar() || arg.Op == facts.Global {
					count(feature{op: arg.Op, name: arg.Name, n: arg.Int})
				}
			}
		}
	}
}

// sharesName reports whether two pieces of code use the same field, variable or
// function of pkg, or the same magic number.
func (fs features) sharesName(other features, pkg string) bool {
	for f := range fs.counts {
		if other.counts[f] > 0 && (f.op != facts.Const && f.name.Package() == pkg || f.n > magic) {
			return true
		}
	}
	return false
}

// drives reports whether fs calls a method of one of pkg's interfaces that other does
// not. That call is then what is timed, and what the two share only makes its input.
func (fs features) drives(other features, pkg string) bool {
	for f := range fs.counts {
		if f.op == facts.Invoke && f.name.Package() == pkg && other.counts[f] == 0 {
			return true
		}
	}
	return false
}

// magic is the size past which two pieces of code do not share a number by chance.
const magic = 1 << 16

// common returns how many features two pieces of code share, and how many distinct anchors.
func (fs features) common(other features) (count, anchors int) {
	for f, n := range fs.counts {
		count += min(n, other.counts[f])
		if other.counts[f] == 0 || !f.isAnchor() {
			continue
		}
		anchors++
		if f.n > magic {
			anchors++
		}
	}
	return count, anchors
}
