// Package suite gives a check its view of the code round the benchmarks: the
// facts about one package's tests, lying over those about production.
//
// Under the module-wide driver, production is the whole module. Under go vet it
// is the package and the module's packages that it imports directly, and their
// whole exported API counts as reached, because their callers cannot be seen.
package suite

import (
	"go/token"
	"iter"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// A Suite is the tests of one package, internal and external, and production.
type Suite struct {
	Path       string // of the package under test
	Production *production.Code
	Tests      []*production.Index
}

// New returns the suite of the package at path.
func New(code *production.Code, path string, tests ...*facts.Package) *Suite {
	s := &Suite{Path: path, Production: code}
	for _, p := range tests {
		s.Tests = append(s.Tests, production.NewIndex(p))
	}
	return s
}

// Func returns the function id of the tests or of production, or nil if it is a library's.
func (s *Suite) Func(id facts.ID) *facts.Func {
	for _, x := range s.Tests {
		if f := x.Funcs[id]; f != nil {
			return f
		}
	}
	if id.Package() == model.Perftest && s.Path != model.Perftest {
		return nil
	}
	return s.Production.Follow(s.Path, id)
}

// packages yields the packages that may declare or assign id: the tests, the
// package under test, and its own.
func (s *Suite) packages(id facts.ID) iter.Seq[*production.Index] {
	all := slices.Clip(s.Tests)
	tested := s.Production.Package(s.Path)
	if tested != nil {
		all = append(all, tested)
	}
	if tested == nil || !tested.Standard {
		if own := s.Production.Package(id.Package()); own != nil {
			all = append(all, own)
		}
	}
	return slices.Values(all)
}

// Assigned reports whether the field or variable id changes after it is initialised.
func (s *Suite) Assigned(id facts.ID) bool {
	for x := range s.packages(id) {
		if x.Assigns(id) || slices.Contains(x.Linked, id) {
			return true
		}
	}
	return false
}

// Method returns the method of type t that has the given name.
func (s *Suite) Method(t facts.ID, name string) (facts.Method, bool) {
	if f := s.Func(t + "." + facts.ID(name)); f != nil {
		return facts.Method{Func: f.ID}, true
	}
	for x := range s.packages(t) {
		if desc := x.Types[t]; desc != nil {
			if i := slices.IndexFunc(desc.Methods, func(m facts.Method) bool { return m.Func.Name() == name }); i >= 0 {
				return desc.Methods[i], true
			}
		}
	}
	return facts.Method{}, false
}

// SoleImplementation returns the only production type of an interface's package
// that declares the interface's method id, or "".
func (s *Suite) SoleImplementation(id facts.ID) (sole facts.ID) {
	for x := range s.packages(id) {
		if x.Path != id.Package() || slices.Contains(s.Tests, x) {
			continue
		}
		if owners := x.Receivers[id.Name()]; len(owners) == 1 {
			return owners[0]
		}
	}
	return ""
}

// Entries yields the functions that go test runs, of the kinds that prefixes
// name, such as "Benchmark".
func (s *Suite) Entries(prefixes ...string) iter.Seq[*facts.Func] {
	return func(yield func(*facts.Func) bool) {
		for _, x := range s.Tests {
			for _, f := range x.Package.Funcs {
				isNamed := func(prefix string) bool { return model.IsEntryName(f.ID.Name(), prefix) }
				takesTester := len(f.Params) == 1 && strings.HasPrefix(f.Params[0], "*testing.") && f.Params[0] != "*testing.M"
				if f.Recv == "" && !f.ID.IsLiteral() && takesTester && slices.ContainsFunc(prefixes, isNamed) && !yield(f) {
					return
				}
			}
		}
	}
}

// Uses returns f and the functions and initialisers that it names, and those
// that they name in turn if follow holds for them. A function's literals count as part of it.
func (s *Suite) Uses(f *facts.Func, follow func(*facts.Func) bool) []*facts.Func {
	found, seen := []*facts.Func{f}, map[facts.ID]bool{f.ID: true}
	for i := 0; i < len(found); i++ {
		user := found[i]
		if i > 0 && !user.ID.IsLiteral() && !follow(user) {
			continue
		}
		for j := range user.Code {
			for id := range user.Names(&user.Code[j]) {
				if seen[id] {
					continue
				}
				if seen[id] = true; s.Func(id) != nil {
					found = append(found, s.Func(id))
				}
			}
		}
	}
	return found
}

// RunsScenario reports whether f, or a helper of it, starts a perftest measurement.
func (s *Suite) RunsScenario(f *facts.Func) bool {
	measures := func(in facts.Instr) bool {
		return in.Op == facts.Call && in.Name.Package() == model.Perftest && slices.Contains([]string{"Run", "Compare", "Scale"}, in.Name.Short())
	}
	if !slices.ContainsFunc(s.Tests, func(x *production.Index) bool { return slices.Contains(x.Imports, model.Perftest) }) {
		return false
	}
	return slices.ContainsFunc(s.Uses(f, IsTest), func(g *facts.Func) bool { return g.Test && slices.ContainsFunc(g.Code, measures) })
}

// IsTest reports whether f is declared in a test file.
func IsTest(f *facts.Func) bool { return f.Test }

// Pos returns the position in pass of a place, which may be in a file that pass does not hold.
func Pos(pass *analysis.Pass, want token.Position) token.Pos {
	for _, syntax := range pass.Files {
		if file := pass.Fset.File(syntax.FileStart); file.Name() == want.Filename && 0 < want.Line && want.Line <= file.LineCount() {
			return file.LineStart(want.Line) + token.Pos(want.Column-1)
		}
	}
	file := pass.Fset.AddFile(want.Filename, -1, 1)
	file.AddLineColumnInfo(0, want.Filename, want.Line, want.Column)
	return file.Pos(0)
}
