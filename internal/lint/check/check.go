// Package check holds what the checks on a benchmark's own code share.
package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/note"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// Doc returns the help text in a check's doc.go: the package comment from the
// line "NAME: summary" on, without the name.
func Doc(file, name string) string {
	_, comment, _ := strings.Cut(file, "\n// "+name+": ")
	comment, _, _ = strings.Cut(comment, "\npackage ")
	return strings.NewReplacer("\n// ", "\n", "\n//", "\n").Replace(comment)
}

// A Pass is an analysis pass with the package's benchmarks, and the facts about what they call.
type Pass struct {
	*analysis.Pass
	*model.Model
	Suite   *suite.Suite
	SSA     *ssa.Package // of the test files
	Effects *effect.Index

	reported map[reported]bool
}

type reported struct {
	top *ast.FuncDecl
	at  ast.Node
}

// Requires returns the analyzers that [New] needs.
func Requires() []*analysis.Analyzer { return []*analysis.Analyzer{model.Analyzer, suite.Analyzer} }

// New extends the pass of an analyzer that has [Requires].
func New(pass *analysis.Pass) *Pass {
	p := &Pass{
		Pass:     pass,
		Model:    pass.ResultOf[model.Analyzer].(*model.Model),
		Suite:    pass.ResultOf[suite.Analyzer].(*suite.Suite),
		reported: map[reported]bool{},
	}
	p.Effects = effect.NewIndex(pass.TypesInfo, func(fn *types.Func) *effect.Func {
		if f := p.Suite.Func(facts.FuncID(fn)); f != nil {
			return f.Effect
		}
		return nil
	})
	for _, tests := range p.Suite.Tests {
		if tests.Path == pass.Pkg.Path() {
			p.SSA = tests.SSA()
		}
	}
	return p
}

// Named returns b as its name is judged. timed names the function in question, or is "".
func (p *Pass) Named(b *model.Benchmark, timed string) fault.Benchmark {
	named := fault.Benchmark{Name: b.Name, Timed: timed}
	for other := range p.All() {
		named.Siblings = append(named.Siblings, other.Name)
	}
	// The package's internal and external tests are passes of their own.
	for f := range p.Suite.Entries("Benchmark") {
		named.Siblings = append(named.Siblings, f.ID.Name())
	}
	return named
}

// Analyzer returns a check that calls judge for each benchmark and
// sub-benchmark. doc is the text of its doc.go.
func Analyzer(name, doc string, judge func(*Pass, *model.Benchmark)) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:     name,
		Doc:      Doc(doc, name),
		Requires: Requires(),
		Run: func(pass *analysis.Pass) (any, error) {
			p := New(pass)
			for b := range p.All() {
				if p.judges(b) {
					judge(p, b)
				}
			}
			return nil, nil
		},
	}
}

// judges reports whether there is anything of b to judge, and notes what is out of sight.
func (p *Pass) judges(b *model.Benchmark) bool {
	isScenario := slices.ContainsFunc(p.Scenarios, func(s *model.Benchmark) bool { return s.Decl == b.Decl })
	switch {
	case b.Generated:
		note.Excused(p.Pass, b.Name, "it is generated")
		return false
	case b.Rerun:
		return false // it is judged under its own name
	case b.Frame == nil:
		note.GaveUp(p.Pass, b.Name, "the function that b.Run is given could not be found")
		return false
	case len(b.Loops)+len(b.Subs) == 0 && !isScenario:
		note.GaveUp(p.Pass, b.Name, "no loop over b.N, b.Loop or pb.Next was found in the test code")
	}
	return true
}

// Production reports whether fn is code under test: outside test files, and in
// the package that is tested or elsewhere in its module.
func (p *Pass) Production(fn *types.Func) bool {
	if fn == nil || fn.Pkg() == nil || p.InTest(fn.Pos()) {
		return false
	}
	return fn.Pkg().Path() == p.Suite.Path || p.Suite.Func(facts.FuncID(fn)) != nil
}

// Callee returns the name of what c calls, as a reader would write it: Parse, Set.Match or json.Marshal.
func (p *Pass) Callee(c *model.Call) string {
	fn := p.Concrete(c)
	switch {
	case fn == nil:
		return types.ExprString(c.Expr.Fun)
	case fn.Signature().Recv() != nil:
		recv := effect.TypeName(fn.Signature().Recv().Type())
		return strings.TrimPrefix(recv[strings.LastIndex(recv, ".")+1:]+"."+fn.Name(), ".")
	case fn.Pkg() != p.Pkg && fn.Pkg().Path() != p.Suite.Path:
		return fn.Pkg().Name() + "." + fn.Name()
	}
	return fn.Name()
}

// NamedFor reports whether b's name holds that of c's callee as whole words,
// which makes the call the benchmark's subject.
func NamedFor(b *model.Benchmark, c *model.Call) bool {
	return c.Callee != nil && Names(b, c.Callee.Name())
}

// Names reports whether b's name holds that of a function or package as whole words.
func Names(b *model.Benchmark, name string) bool {
	return fault.Says(b.Name, strings.Join(fault.Words(name), " "))
}
