package judge

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// No workload uses every feature of a program. A benchmark misleads only if it
// seems to stand for the job, so this file finds those that say which way they time.

// aboutFeature reports whether the benchmark is openly one of the way beyond f, which the workload happens not to take.
func (j *judge) aboutFeature(f fault.Fork, instead alternative, counts work.Counts) bool {
	fn, ways := f.Block.Func, instead.entries(counts)
	whole := f.Block.Kind == block.Entry
	named := whole && j.namesFunc(fn, ways)
	timed := j.calls[0].Func
	qualified := named || len(j.ownWords(j.Name)) > 0 && (j.namedFor(timed) || j.namedForType(timed))
	// A sub-benchmark, or a benchmark whose name tells it apart, is one side of a comparison.
	row := j.sibling(func(t *collect.Trace) bool {
		paired := named || t.Benchmark == j.Benchmark || qualified && t.Later.Ran(timed.Entry())
		passesBy := instead.block == nil && t.Later.Ran(f.From) && !t.Later.Ran(f.Block)
		return paired && (passesBy || slices.ContainsFunc(ways, t.Later.Ran))
	})
	const mostForJob = 1 // as in EncodeOrder; AppendCompressFlate describes one case
	switch {
	case row != nil:
		j.excuse("%s times the way that production goes", row.Name)
	case qualified && chosenByData(f.Block, instead.block):
		j.excuse("it is named for a kind of input that the workload does not give to %s", fn)
	case !whole && (j.namesArm(f, ways) || len(j.ownWords(j.Benchmark.Name)) > mostForJob):
		j.excuse("it is named for a part of %s that the workload does not use", fn)
	case whole && j.oneOfMany(fn, named, counts):
		j.excuse("it times %s, one of many that a user may choose", fn)
	case instead.block != nil && j.namesPackage(fn.File.Package, instead.block.File().Package):
		j.excuse("it is a benchmark of package %s, which a user may choose over %s", path.Base(fn.File.Package), path.Base(instead.block.File().Package))
	default:
		return false
	}
	return true
}

// namedForType reports whether the benchmark's name holds that of the type whose method fn is.
func (j *judge) namedForType(fn *block.Func) bool {
	return fn.Method() && fault.Says(j.Name, strings.Join(fault.Words(fn.Receiver()), " "))
}

// oneOfMany reports whether fn has so many peers that they are a choice of features.
func (j *judge) oneOfMany(fn *block.Func, named bool, counts work.Counts) bool {
	var peers int
	if fn.Lit {
		// A compiler to closures has one for each type and kind of operand.
		peers = len(seenFuncs(counts, func(other *block.Func) bool { return other.Lit && other.Outer == fn.Outer }))
	} else {
		peers = len(peersOf(fn, counts))
	}
	return peers >= manyInAll || named && peers >= manyInProduction
}

// namesPackage reports whether the benchmark's name or place tells the package that it times from a rival,
// whose own benchmarks are no siblings to compare with.
func (j *judge) namesPackage(own, rival string) bool {
	says := func(pkg string) bool { return strings.Contains(strings.ToLower(j.Name), path.Base(pkg)) }
	return own != rival && (says(own) || own == j.pkg.Path) && !says(rival)
}

// namesFunc reports whether the benchmark's name has a word that tells fn from production's ways.
func (j *judge) namesFunc(fn *block.Func, ways []*block.Block) bool {
	// Methods that stand in for each other share a name.
	return slices.ContainsFunc(fault.Words(cmp.Or(fn.Receiver(), fn.Base())), func(word string) bool {
		return fault.Says(j.Name, word) && !saidBy(ways, word)
	})
}

func saidBy(ways []*block.Block, word string) bool {
	return slices.ContainsFunc(ways, func(way *block.Block) bool { return way.Kind == block.Entry && fault.Says(way.Func.Name, word) })
}

// namesArm reports whether the benchmark's name has a word, beyond those of the timed
// function and of production's ways, for what selects the arm at f or for what it calls.
func (j *judge) namesArm(f fault.Fork, ways []*block.Block) bool {
	var names []string
	for _, e := range selectors(f.Block) {
		names = append(names, types.ExprString(e))
	}
	for _, p := range j.Later.Paths {
		_, beyond, _ := cutAt(p, f.Block)
		for _, frame := range beyond {
			if inProduction(frame) {
				names = append(names, frame.Block.Func.Name)
			}
		}
	}
	return slices.ContainsFunc(fault.Words(strings.Join(names, " ")), func(word string) bool {
		return len(word) > 2 && saysWord(j.Name, word) && !saysWord(j.name.Timed, word) && !saidBy(ways, word)
	})
}

// ownWords returns what a name says beyond the timed function, its package and a size.
func (j *judge) ownWords(name string) []string {
	job := j.calls[0].Func.String() + " benchmark parallel"
	return slices.DeleteFunc(fault.Words(name), func(word string) bool {
		return len(word) <= 2 || saysWord(job, word) || fault.Benchmark{Name: word}.Sized()
	})
}

// chosenByData reports whether a test of the input, and no setting or table, picks one of the arms.
func chosenByData(arms ...*block.Block) bool {
	return slices.ContainsFunc(arms, func(arm *block.Block) bool { return arm != nil && arm.Kind != block.Entry && !testsSetting(arm) })
}

// saysWord reports whether name holds word, in the singular or the plural.
func saysWord(name, word string) bool {
	return fault.Says(name, word, strings.TrimSuffix(word, "s"), word+"s")
}

// selectors returns the cases that lead to b, or the condition if b runs when what that tests is there.
//
//	case copyHeader: b      if r.Tracing { b }      if r.FadeIn <= 0 { return }; b
func selectors(b *block.Block) []ast.Expr {
	begins := func(stmts []ast.Stmt) bool { return len(stmts) > 0 && stmts[0] == b.Syntax()[0] }
	for n := range ast.Preorder(b.Guard()) {
		switch n := n.(type) {
		case *ast.CaseClause:
			if begins(n.Body) {
				return n.List
			}
		case *ast.IfStmt:
			if begins(n.Body.List) != testsAbsence(n.Cond) && (begins(n.Body.List) || n == b.Guard()) {
				return []ast.Expr{n.Cond}
			}
		}
	}
	return nil
}

// testsAbsence reports whether cond holds when something is off, nil or zero.
func testsAbsence(cond ast.Expr) bool {
	switch e := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		return e.Op == token.NOT
	case *ast.BinaryExpr:
		return (e.Op == token.EQL || e.Op == token.LEQ) && isNothing(e.Y)
	}
	return false
}
