// Package model describes the benchmarks of one package: their sub-benchmarks,
// their loops, and which of their steps run with the timer on.
//
// The model follows the package's test code through helpers, closures, tables
// of functions, method values and aliases. It stops at production code.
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
	"golang.org/x/tools/go/ast/inspector"

	"github.com/perfvet/perfvet/internal/fault"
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
	funcs map[ast.Node]inspector.Cursor // declarations and literals
	decls map[*types.Func]*ast.FuncDecl
	defs  map[*types.Var]definition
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

	// These are in order of execution, and leave out what Subs do.
	Loops []*Loop // timed or not
	Steps []*Step
	Calls []*Call

	Generated bool // its file is marked "Code generated ... DO NOT EDIT."
	Rerun     bool // it is a top-level benchmark that another passes to b.Run, or lies under one
	Opaque    bool // b reaches code that cannot be followed, which may hold loops or work the timer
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
	*Step // the statement, as the loop begins

	Kind      LoopKind
	Benchmark *Benchmark
	Stmt      ast.Stmt // *ast.ForStmt or *ast.RangeStmt
	Body      *ast.BlockStmt
	Index     *types.Var // the counter or range key, if any
	Outer     *Loop      // the Loop that holds this one, if any
	Steps     []*Step    // those of one iteration, in order
	Calls     []*Call    // likewise

	Borrowed bool // the count is the b.N of an enclosing benchmark
	Running  bool // the timer is on when the loop begins
	Timed    bool // some of the loop counts towards the result

	model   *Model
	changed map[*types.Var]bool
}

// A Step is a piece of test code as one benchmark reaches it: a statement, a
// call, a receive or a use of b.N.
type Step struct {
	Cursor inspector.Cursor
	Order  int // its index among the benchmark's steps
	Frame  *Frame
	Loop   *Loop  // the innermost Loop that holds it, if any
	Repeat *Step  // the innermost loop statement of any sort that holds it, if any
	Worker *Frame // the function given to RunParallel, if it is inside one
	Tests  []Test // the branches that lead to it from the start of Loop, or of the benchmark

	Timed       bool // the timer is on, and is not reset afterwards
	Conditional bool // it has Tests and, in a Loop, they may differ between iterations
	Deferred    bool // it is reached by defer or go
}

// A Test is a branch of an if, switch or select statement.
type Test struct {
	Branch inspector.Cursor // the block or clause
	On     []ast.Expr       // what decides it; nil in a select or a type switch
	Frame  *Frame
}

// A Call is a step that calls a function. Conversions and built-ins do not.
type Call struct {
	*Step
	Expr *ast.CallExpr

	// Callee is the generic origin of the function or interface method called.
	// It is nil for a function literal and for an unknown function value. A call
	// through a table appears once for each function in the table.
	Callee   *types.Func
	Operands []ast.Expr // the receiver of a method or method value, then the arguments
	Into     *Frame     // the callee's frame, if it is test code; its steps follow
}

// A Frame is one activation of a function of the test code.
type Frame struct {
	Node     ast.Node // *ast.FuncDecl or *ast.FuncLit
	Body     *ast.BlockStmt
	Cursor   inspector.Cursor // of Body
	Call     *ast.CallExpr    // nil for a top-level benchmark
	Caller   *Frame
	Callback bool // Call hands it to other code, which is taken to call it once

	outer *Frame // where a function literal was written
	args  map[*types.Var]operand
	bench map[*types.Var]*Benchmark
}

// New returns the model of a type-checked package.
func New(fset *token.FileSet, files []*ast.File, info *types.Info) *Model {
	m := &Model{
		fset:  fset,
		info:  info,
		funcs: map[ast.Node]inspector.Cursor{},
		decls: map[*types.Func]*ast.FuncDecl{},
		defs:  map[*types.Var]definition{},
	}
	// Outside test files, only a helper that takes a *testing.B is followed.
	files = slices.DeleteFunc(slices.Clone(files), func(f *ast.File) bool {
		isTesting := func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"testing"` }
		return !m.InTest(f.Pos()) && !slices.ContainsFunc(f.Imports, isTesting)
	})
	root := inspector.New(files).Root()
	m.index(root)
	for c := range root.Preorder((*ast.FuncDecl)(nil)) {
		decl := c.Node().(*ast.FuncDecl)
		isBenchmark := m.isEntry(decl, "Benchmark", "B")
		if isBenchmark {
			b := &Benchmark{Name: decl.Name.Name, Decl: decl, Frame: m.frame(decl)}
			b.Generated = fault.IsGenerated(c.Parent().Node().(*ast.File))
			m.walk(b, new(maxCalls))
			m.Benchmarks = append(m.Benchmarks, b)
		}
		if (isBenchmark || m.isEntry(decl, "Test", "T")) && m.runsScenario(decl, map[*ast.FuncDecl]bool{}) {
			m.Scenarios = append(m.Scenarios, &Benchmark{Name: decl.Name.Name, Decl: decl})
		}
	}
	return m
}

// All yields every benchmark and sub-benchmark, parents first.
func (m *Model) All() iter.Seq[*Benchmark] {
	return func(yield func(*Benchmark) bool) { visit(m.Benchmarks, yield) }
}

func visit(benchmarks []*Benchmark, yield func(*Benchmark) bool) bool {
	for _, b := range benchmarks {
		if !yield(b) || !visit(b.Subs, yield) {
			return false
		}
	}
	return true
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

// Find yields the steps whose node is a T.
func Find[T ast.Node](steps []*Step) iter.Seq2[T, *Step] {
	return func(yield func(T, *Step) bool) {
		for _, s := range steps {
			if n, ok := s.Node().(T); ok && !yield(n, s) {
				return
			}
		}
	}
}

// InTest reports whether pos is in a _test.go file.
func (m *Model) InTest(pos token.Pos) bool {
	file := m.fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}

// Pos returns the position of the benchmark's name, or of its b.Run call.
func (b *Benchmark) Pos() token.Pos {
	if b.Run != nil {
		return b.Run.Pos()
	}
	return b.Decl.Name.Pos()
}

// Report reports d as a finding about b. The benchmark's name travels as the
// diagnostic's category, since d may lie in a shared helper.
func (b *Benchmark) Report(pass *analysis.Pass, d analysis.Diagnostic) {
	d.Category = b.Name
	d.URL = pass.Analyzer.URL
	pass.Report(d)
}

// Testing returns the calls that b makes of the named methods of package testing.
func (b *Benchmark) Testing(methods ...string) []*Call {
	return slices.DeleteFunc(slices.Clone(b.Calls), func(c *Call) bool { return !slices.Contains(methods, c.Testing()) })
}

// CallAt returns the call that b's step s is, or nil.
func (b *Benchmark) CallAt(s *Step) *Call {
	if i, ok := slices.BinarySearchFunc(b.Calls, s.Order, func(c *Call, order int) int { return c.Order - order }); ok {
		return b.Calls[i]
	}
	return nil
}

// Node returns the step's syntax.
func (s *Step) Node() ast.Node { return s.Cursor.Node() }

// Testing returns the name of the method of testing.B, testing.PB or
// testing.TB that c calls, or "".
func (c *Call) Testing() string {
	if fn := c.Callee; fn != nil && fn.Pkg() != nil && fn.Pkg().Path() == "testing" && fn.Signature().Recv() != nil {
		return fn.Name()
	}
	return ""
}

// IsWork reports whether c is a call that the model does not follow, outside package testing.
func (c *Call) IsWork() bool { return c.Into == nil && c.Testing() == "" }

// HasReceiver reports whether c's first operand is a receiver.
func (c *Call) HasReceiver() bool { return len(c.Operands) > len(c.Expr.Args) }
