package judge

import (
	"go/ast"
	"go/doc"
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

func lineOf(f *block.File, line int) finding.Position {
	return finding.Position{File: f.Path, Line: line}
}

func pointAt(f *block.File, line int, message string) finding.Related {
	return finding.Related{Position: lineOf(f, line), Message: message}
}

func pointAtFunc(fn *block.Func, message string) finding.Related {
	return finding.Related{Position: finding.Position{File: fn.File.Path, Line: fn.Line, Column: fn.Column}, Message: message}
}

func inTestFile(b *block.Block) bool { return b != nil && strings.HasSuffix(b.File().Path, "_test.go") }

// callSite returns the line of a test file from which frames first reach other
// code, or else the position of the loop.
func (j *judge) callSite(frames []work.Frame) finding.Position {
	if i := work.Subject(frames); i >= 0 {
		frames = frames[:i]
	}
	for _, f := range slices.Backward(frames) {
		if inTestFile(f.Block) {
			return lineOf(f.Block.File(), f.Line)
		}
	}
	return j.loopSite()
}

// timedSite returns the line of the timed call that leads to fn or, failing that, of the heaviest.
func (j *judge) timedSite(fn *block.Func) finding.Position {
	for _, p := range j.Later.Paths {
		if passes(p, fn) {
			return j.callSite(p.Frames)
		}
	}
	if len(j.calls) > 0 {
		return j.callSite(j.calls[0].Frames)
	}
	return j.loopSite()
}

// passes reports whether p goes through fn.
func passes(p work.Path, fn *block.Func) bool {
	return slices.ContainsFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func == fn })
}

// loopSite returns the position of the timed loop if that is in a test file,
// and otherwise that of the benchmark.
func (j *judge) loopSite() finding.Position {
	if j.Loop == nil || !inTestFile(j.Loop.Body) {
		return j.Benchmark.Position
	}
	return lineOf(j.Loop.Body.File(), j.Loop.Body.GuardLine)
}

// A loopShape is what the source says about the timed loop.
type loopShape struct {
	usesIndex bool
	wraps     bool // its test code takes a remainder, so that its input may cycle
	varies    bool // its test code may give each iteration another input
}

func (j *judge) shape() (s loopShape) {
	if j.Loop == nil || j.Loop.Body == nil {
		return loopShape{varies: true}
	}
	var index ast.Expr
	var body *ast.BlockStmt
	switch loop := j.Loop.Body.Guard().(type) {
	case *ast.RangeStmt:
		index, body, s.varies = loop.Key, loop.Body, loop.Value != nil
	case *ast.ForStmt:
		body = loop.Body
		if post, ok := loop.Post.(*ast.IncDecStmt); ok {
			index = post.X
		}
	}
	for n := range ast.Preorder(body) {
		id, ok := n.(*ast.Ident)
		s.usesIndex = s.usesIndex || ok && index != nil && id.Name != "_" && id.Name == block.LastName(index)
	}
	for b := range j.Later.Runs {
		s.varies = s.varies || strings.Contains(b.File().Package, "rand")
		if !b.File().Test {
			continue
		}
		for _, stmt := range b.Syntax() {
			_, counts := stmt.(*ast.IncDecStmt)
			s.varies = s.varies || counts
		}
		b.Inspect(func(n ast.Node) bool {
			e, ok := n.(*ast.BinaryExpr)
			s.wraps = s.wraps || ok && (e.Op == token.REM || e.Op == token.AND)
			return true
		})
	}
	s.varies = s.varies || s.usesIndex
	return s
}

// drawsAtRandom reports whether the loop's own code asks for random numbers.
func (j *judge) drawsAtRandom() bool {
	return slices.ContainsFunc(j.calledByTests(j.Later), func(fn *block.Func) bool { return fn.File.Name == "rand" })
}

// mentions reports whether n, which may be nil, holds an identifier for which match holds.
func mentions(n ast.Node, match func(name string) bool) bool {
	if n == nil {
		return false
	}
	for inner := range ast.Preorder(n) {
		if id, ok := inner.(*ast.Ident); ok && match(id.Name) {
			return true
		}
	}
	return false
}

// callsIn returns the calls that b makes.
func callsIn(b *block.Block) (calls []*ast.CallExpr) {
	b.Inspect(func(n ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok {
			calls = append(calls, call)
		}
		return true
	})
	return calls
}

// results returns the types of fn's results.
func results(fn *block.Func) (types []ast.Expr) {
	if _, typ, _ := fn.Syntax(); typ.Results != nil {
		for _, field := range typ.Results.List {
			types = append(types, slices.Repeat([]ast.Expr{field.Type}, max(1, len(field.Names)))...)
		}
	}
	return types
}

func hasLoop(fn *block.Func) bool {
	return slices.ContainsFunc(fn.Blocks, func(b *block.Block) bool { return b.Kind == block.LoopBody })
}

// declAt returns the declaration of the function that holds a line, or nil.
func declAt(file *block.File, line int) *ast.FuncDecl {
	for _, decl := range file.Syntax().Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && file.Position(fn.Pos()).Line <= line && line <= file.Position(fn.End()).Line {
			return fn
		}
	}
	return nil
}

// comments returns the comments on and in the benchmark, and the function that holds its loop.
func (j *judge) comments() string {
	var text strings.Builder
	add := func(file *block.File, line int) {
		decl := declAt(file, line)
		for _, group := range file.Syntax().Comments {
			if decl != nil && (group == decl.Doc || decl.Pos() < group.Pos() && group.End() < decl.End()) {
				text.WriteString(group.Text())
			}
		}
	}
	add(j.Benchmark.File, j.Benchmark.Position.Line)
	if j.Loop != nil && inTestFile(j.Loop.Body) {
		add(j.Loop.Body.File(), j.Loop.Body.GuardLine)
	}
	return text.String()
}

// summary returns what the first sentence of the benchmark's doc comment says of it, after its name.
// A comment that does not begin with that name may be about anything.
func (j *judge) summary() string {
	sentence := new(doc.Package).Synopsis(declAt(j.Benchmark.File, j.Benchmark.Position.Line).Doc.Text())
	if said, ok := strings.CutPrefix(sentence, j.Benchmark.Name+" "); ok {
		return said
	}
	return ""
}

// sameLine matches the frames that are making the same call as frame.
func sameLine(frame work.Frame) func(work.Frame) bool {
	return func(f work.Frame) bool { return f.Block == frame.Block && f.Line == frame.Line }
}

func sourceOf(file *block.File, n ast.Node) string {
	return string(file.Text[file.Position(n.Pos()).Offset:file.Position(n.End()).Offset])
}

// cutAt splits p round its first frame that is in b, or that is reached by way of b.
func cutAt(p work.Path, b *block.Block) (before, beyond []work.Frame, found bool) {
	at := slices.IndexFunc(p.Frames, func(f work.Frame) bool { return f.Block.Follows(b) })
	if at < 0 {
		return nil, nil, false
	}
	return p.Frames[:at], p.Frames[at+1:], true
}
