package timer

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// unawaited matches a loop that starts goroutines in a benchmark that waits for
// nothing, or not until the timer has stopped.
func unawaited(p *check.Pass, b *model.Benchmark) *check.Fault {
	var started ast.Stmt
	for _, l := range b.Loops {
		for _, stmt := range l.Body.List {
			_, starts := stmt.(*ast.GoStmt)
			if l.Timed && (starts || slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return isCall(stmt, c) && waitGroup(c) == "Go" })) {
				started = stmt
			}
		}
	}
	if started == nil || fault.Says(b.Name, "go", "goroutine", "goroutines", "spawn") {
		return nil
	}
	var late *model.Call
	counting := map[ast.Node]bool{}
	for _, c := range b.Calls {
		switch method := waitGroup(c); {
		case method == "Wait" && !c.Timed && !c.Deferred:
			late, counting[c.Expr] = c, true
		case method != "" && method != "Wait":
			counting[c.Expr] = true
		case check.IsWork(c) && !check.Within(c.Expr.Pos(), started) && (c.Loop != nil || c.Expr.Pos() > started.Pos() || c.Deferred):
			return nil // it may be what waits
		}
	}
	for n := range check.Whole(b) {
		if effect.Synchronises(p.TypesInfo, n) && !counting[n] {
			return nil
		}
	}
	if late != nil {
		return check.Faultf(started, "the benchmark waits for these goroutines only once the timer has stopped, so only starting them is sure to be timed; wait with the timer on, or use RunParallel").
			Because(late.Expr.Pos(), "it waits here")
	}
	return check.Faultf(started, "nothing waits for these goroutines, so only starting them is timed; wait for them, or use RunParallel")
}

// waitGroup returns the name of the method of sync.WaitGroup that c calls, or "".
func waitGroup(c *model.Call) string {
	if c.Callee == nil || !strings.HasPrefix(c.Callee.FullName(), "(*sync.WaitGroup).") {
		return ""
	}
	return c.Callee.Name()
}

// buffering holds the standard writers that keep their last work for Close or Flush.
var buffering = []string{
	"archive/zip.NewWriter", "bufio.NewWriter", "bufio.NewWriterSize", "compress/flate.NewWriter", "compress/gzip.NewWriter",
	"compress/gzip.NewWriterLevel", "compress/lzw.NewWriter", "compress/zlib.NewWriter", "compress/zlib.NewWriterLevel",
	"encoding/csv.NewWriter", "text/tabwriter.NewWriter",
}

// unflushed matches a writer that each iteration makes, writes to and drops,
// although closing it is part of the work.
func unflushed(p *check.Pass, l *model.Loop) *check.Fault {
	for _, create := range l.Calls {
		results := p.Results(create)
		if !create.Timed || create.Callee == nil || len(results) == 0 || !check.Fresh(l, results[0]) || !onlyWritten(p, l, results[0], nil) {
			continue
		}
		if pos, ok := finishes(p, create.Callee); ok {
			return check.Faultf(create.Expr, "%s is never closed or flushed, so the work that it puts off until then is not timed; finish it in each iteration", results[0].Name()).
				Because(pos, "the rest of the work is done here")
		}
	}
	return nil
}

// abandoned matches a compressor that each iteration resets and writes to, but never finishes.
func abandoned(p *check.Pass, l *model.Loop) *check.Fault {
	for _, reset := range l.Calls {
		if !reset.Timed || reset.Conditional || reset.Callee == nil || reset.Callee.Name() != "Reset" || !p.IsReceiver(reset, 0) {
			continue
		}
		w := p.Variable(p.Operands(reset)[0])
		if w == nil || !slices.Contains([]string{"compress/flate.Writer", "compress/gzip.Writer", "compress/zlib.Writer"}, source.TypeName(w.Type())) {
			continue
		}
		if !check.NamedFor(l.Benchmark, reset.Callee) && onlyWritten(p, l, w, p.Operands(reset)[0]) {
			return check.Faultf(reset.Expr, "%s is reset without being closed or flushed, so the work that it puts off until then is not timed; finish it in each iteration", w.Name())
		}
	}
	return nil
}

// onlyWritten reports whether the loop writes to w, and does nothing else
// with it but for the mention except.
func onlyWritten(p *check.Pass, l *model.Loop, w *types.Var, except ast.Expr) bool {
	writes := map[ast.Node]bool{}
	for _, c := range l.Calls {
		for i, operand := range p.Operands(c) {
			t := p.InputType(c, i)
			// What the loop's function defers runs after b.Loop has stopped the timer.
			writes[operand] = c.Deferred && c.Frame == l.Frame && l.Kind == model.BLoop ||
				t == nil && c.Callee != nil && feedsWriter(l, c.Callee) ||
				t != nil && types.IsInterface(t) && check.HasMethod(t, "Write") && !check.HasMethod(t, "Close", "Flush")
		}
	}
	written := false
	for n := range check.Iteration(l) {
		if id, ok := n.(*ast.Ident); ok && id != except && p.TypesInfo.Uses[id] == w {
			if written = true; !writes[id] {
				return false
			}
		}
	}
	return written
}

// feedsWriter reports whether a method hands data to its receiver. Adding to a
// batch is a subject of its own, if the benchmark is named for it.
func feedsWriter(l *model.Loop, method *types.Func) bool {
	return strings.HasPrefix(method.Name(), "Write") ||
		fault.Says(method.Name(), "add", "append", "encode", "put") && !check.NamedFor(l.Benchmark, method)
}

// finishes reports whether what constructor returns has a method such as Close that writes.
func finishes(p *check.Pass, constructor *types.Func) (token.Pos, bool) {
	src := p.Source.Func(constructor)
	if src == nil {
		return token.NoPos, slices.Contains(buffering, constructor.FullName())
	}
	for n := range ast.Preorder(src.Decl.Body) {
		ret, ok := n.(*ast.ReturnStmt)
		if !ok || len(ret.Results) == 0 {
			continue
		}
		for _, name := range []string{"Close", "Flush", "Commit", "Finish"} {
			obj, _, _ := types.LookupFieldOrMethod(src.Info.TypeOf(ret.Results[0]), true, nil, name)
			method, _ := obj.(*types.Func)
			if pos := writeIn(p, method); pos.IsValid() {
				return pos, true
			}
		}
	}
	return token.NoPos, false
}

func writeIn(p *check.Pass, fn *types.Func) token.Pos {
	src := p.Source.Func(fn)
	if src == nil {
		return token.NoPos
	}
	for n := range ast.Preorder(src.Decl.Body) {
		if call, ok := n.(*ast.CallExpr); ok {
			if callee := typeutil.Callee(src.Info, call); callee != nil && fault.Says(callee.Name(), "write", "flush", "fprintf") {
				return call.Pos()
			}
		}
	}
	return token.NoPos
}
