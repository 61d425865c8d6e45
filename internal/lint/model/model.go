// Package model describes the benchmarks of one package: their sub-benchmarks,
// their loops, and which calls run with the timer on. Every check reads it.
//
// The model follows the package's test code through helpers, closures, tables
// of functions, method values and aliases. It stops at production code, which
// package summary describes.
package model

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// Analyzer computes the [*Model] of a package. It reports nothing.
var Analyzer = &analysis.Analyzer{
	Name:       "benchmodel",
	Doc:        "find benchmarks, their loops and their timed regions",
	ResultType: reflect.TypeFor[*Model](),
	Run: func(pass *analysis.Pass) (any, error) {
		return New(pass.Fset, pass.Files, pass.TypesInfo), nil
	},
}

// A Model holds the benchmarks of one package, in source order.
type Model struct {
	Benchmarks []*Benchmark // the top-level Benchmark functions
	Scenarios  []*Benchmark // the tests and benchmarks that hand a scenario to perftest

	fset  *token.FileSet
	info  *types.Info
	decls map[*types.Func]*ast.FuncDecl
	defs  map[*types.Var]*definition
}

// A Benchmark is a top-level benchmark or one b.Run call. A b.Run call in a
// loop is one Benchmark, unless the loop supplies the function to run.
type Benchmark struct {
	Name   string        // as go test prints it, with * for a part that is not constant
	Decl   *ast.FuncDecl // the top-level function
	Run    *ast.CallExpr // the b.Run call; nil at top level
	Frame  *Frame        // the function that receives b; nil if it could not be found
	Parent *Benchmark
	Subs   []*Benchmark
	Loops  []*Loop // timed or not, in order of execution
	Calls  []*Call // in order of execution, without those of Subs

	// Opaque says that b reaches code that the model cannot follow, which may
	// hold further loops or work the timer.
	Opaque bool
}

// A LoopKind says how a loop learns its number of iterations.
type LoopKind int

// The kinds of loop.
const (
	BLoop    LoopKind = iota // for b.Loop()
	BN                       // bounded by b.N, a value derived from it, or a slice of that length
	Parallel                 // for pb.Next()
)

// A Loop is a loop whose number of iterations the testing package chooses.
type Loop struct {
	Kind      LoopKind
	Benchmark *Benchmark
	Stmt      ast.Stmt // *ast.ForStmt or *ast.RangeStmt
	Body      *ast.BlockStmt
	Frame     *Frame
	Index     *types.Var // the counter or range key, if any
	Outer     *Loop      // the Loop that holds this one, if any
	Worker    *Frame     // the function given to RunParallel, if the loop is inside one
	Calls     []*Call    // those of one iteration, in order

	Borrowed bool // the count is the b.N of an enclosing benchmark
	Running  bool // the timer is on when the loop begins
	Timed    bool // some of the loop counts towards the result

	model   *Model
	changed map[*types.Var]bool
}

// A Call is a call made by test code. Conversions and built-ins are not calls.
type Call struct {
	Expr  *ast.CallExpr
	Frame *Frame
	Loop  *Loop // the innermost Loop that holds the call, if any

	// Callee is the generic origin of the function or interface method called.
	// It is nil for a function literal and for an unknown function value. A call
	// through a table appears once for each function in the table.
	Callee *types.Func
	// Into is the frame of the callee if that is test code. Its calls follow.
	Into *Frame

	Timed       bool // the timer is on, and is not reset afterwards
	Conditional bool // under an if, switch or select within Loop, or within the benchmark
	Deferred    bool // made by defer or go
}

// A Frame is one activation of a function of the test code.
type Frame struct {
	Node   ast.Node // *ast.FuncDecl or *ast.FuncLit
	Body   *ast.BlockStmt
	Call   *ast.CallExpr // nil for a top-level benchmark
	Caller *Frame

	outer *Frame // where a function literal was written
	args  map[*types.Var]operand
	bench map[*types.Var]*Benchmark
}

// New returns the model of a type-checked package.
func New(fset *token.FileSet, files []*ast.File, info *types.Info) *Model {
	m := &Model{
		fset:  fset,
		info:  info,
		decls: map[*types.Func]*ast.FuncDecl{},
		defs:  map[*types.Var]*definition{},
	}
	var tests []*ast.FuncDecl
	for _, file := range files {
		isTest := m.InTest(file.Pos())
		if isTest {
			m.indexDefinitions(file)
		}
		for _, d := range file.Decls {
			decl, ok := d.(*ast.FuncDecl)
			if !ok || decl.Body == nil {
				continue
			}
			if fn, ok := info.Defs[decl.Name].(*types.Func); ok {
				m.decls[fn] = decl
			}
			if isTest && decl.Recv == nil {
				tests = append(tests, decl)
			}
		}
	}
	for _, decl := range tests {
		isBenchmark := m.isEntry(decl, "Benchmark", "B")
		if isBenchmark {
			m.Benchmarks = append(m.Benchmarks, m.walkBenchmark(decl))
		}
		if (isBenchmark || m.isEntry(decl, "Test", "T")) && m.runsScenario(decl, map[*ast.FuncDecl]bool{}) {
			m.Scenarios = append(m.Scenarios, &Benchmark{Name: decl.Name.Name, Decl: decl})
		}
	}
	return m
}

// All yields every benchmark and sub-benchmark, parents first.
func (m *Model) All() iter.Seq[*Benchmark] {
	return func(yield func(*Benchmark) bool) {
		for _, top := range m.Benchmarks {
			if !top.visit(yield) {
				return
			}
		}
	}
}

// TimedLoops yields the timed loops of every benchmark. A loop in a shared
// helper is yielded once for each benchmark that runs it.
func (m *Model) TimedLoops() iter.Seq[*Loop] {
	return func(yield func(*Loop) bool) {
		for b := range m.All() {
			for _, l := range b.Loops {
				if l.Timed && !yield(l) {
					return
				}
			}
		}
	}
}

// Decl returns the declaration of fn, if this package holds it and it has a body.
func (m *Model) Decl(fn *types.Func) *ast.FuncDecl {
	if fn == nil {
		return nil
	}
	return m.decls[fn.Origin()]
}

// InTest reports whether pos is in a _test.go file.
func (m *Model) InTest(pos token.Pos) bool {
	file := m.fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}

func (b *Benchmark) visit(yield func(*Benchmark) bool) bool {
	if !yield(b) {
		return false
	}
	for _, sub := range b.Subs {
		if !sub.visit(yield) {
			return false
		}
	}
	return true
}

// Pos returns the position of the benchmark's name, or of its b.Run call.
func (b *Benchmark) Pos() token.Pos {
	if b.Run != nil {
		return b.Run.Pos()
	}
	return b.Decl.Name.Pos()
}

// Siblings returns the other sub-benchmarks of b's parent.
func (b *Benchmark) Siblings() []*Benchmark {
	if b.Parent == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.Parent.Subs), func(s *Benchmark) bool { return s == b })
}

// Report reports d as a finding about b. The benchmark's name travels as the
// diagnostic's category, since d may lie in a shared helper.
func (b *Benchmark) Report(pass *analysis.Pass, d analysis.Diagnostic) {
	d.Category = b.Name
	d.URL = pass.Analyzer.URL
	pass.Report(d)
}

// Testing returns the name of the method of testing.B, testing.PB or
// testing.TB that c calls, or "".
func (c *Call) Testing() string {
	if fn := c.Callee; fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "testing" && fn.Signature().Recv() != nil {
		return fn.Name()
	}
	return ""
}
