package judge

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// failingCall finds a benchmark that spends its iterations in a call that always
// returns an error or misses, which nothing looks at.
func (j *judge) failingCall() *flaw {
	if j.Loop == nil || j.Loop.Iterations() < 2 {
		return nil
	}
	for _, e := range j.Failures {
		if e.Caller.Block == nil || !alwaysFails(j.Trace, e) || !j.spentIn(e.Caller) {
			continue
		}
		if e.Status != 0 {
			if f := j.refusedRequest(e); f != nil {
				return f
			}
			continue
		}
		if !j.isFailure(e) || j.meant(e) {
			continue
		}
		fn := e.Block.Func
		what := fmt.Sprintf("an error from %s: %q", fn, e.Text)
		if e.Miss {
			what = "a miss in " + fn.String()
		}
		f := &flaw{check: errorpath, at: lineOf(e.Caller.Block.File(), e.Caller.Line),
			related: []finding.Related{pointAtFunc(fn, "the function that fails")}}
		params, _ := fn.Params()
		switch {
		case isTurn(j.Trace, e.Caller.Block):
			f.message = "every call of this kind ends in " + what
		case j.First.Ran(e.Block):
			f.message = "every iteration ends in " + what
		case j.Loop.Start.Ran(e.Block) && j.Calls[len(j.Calls)-1].Untimed > 2*j.Calls[0].Untimed:
			f.check, f.message = loopcount, "once b.N is large, the iterations end in "+what
		case e.Miss && len(params) > 1 && j.shape().varies:
			f.message = "nearly every iteration ends in " + what
		default:
			f.check, f.message = carryover, "the first iteration succeeds, and later ones end in "+what
		}
		f.message += fmt.Sprintf("\n%s of later calls failed; %s", human.Percent(failureRate(fn, j.Later)), Contrast(j.Trace))
		return f
	}
	return nil
}

// isTurn reports whether b is one of the operations that the loop of t takes in turn.
//
//	if i%2 == 0 { c.Set(key, i) } else { c.Get(key) }
func isTurn(t *collect.Trace, b *block.Block) bool {
	const least, most = 0.1, 0.95
	return b.Kind == block.Branch && t.Loop != nil && b.Follows(t.Loop.Body) && least <= t.Later.Runs[b] && t.Later.Runs[b] <= most
}

// alwaysFails reports whether each later iteration of t that makes the call has the failure, and no call succeeds.
func alwaysFails(t *collect.Trace, e collect.Failure) bool {
	least := 0.999
	if isTurn(t, e.Caller.Block) {
		return t.Later.Rate(e.Block, e.Caller.Block) >= least && failureRate(e.Block.Func, t.Later) >= least
	}
	if e.Miss {
		least = 0.95 // a store that is too small for b.N keys still has the last few
	}
	return t.Later.Runs[e.Block] >= least && failureRate(e.Block.Func, t.Later) >= least
}

// isFailure reports whether what a function returned means that it did not do its job.
func (j *judge) isFailure(e collect.Failure) bool {
	fn := e.Block.Func
	if !e.Miss {
		return !makesErrors(fn) && (e.Text != "EOF" || !j.First.Ran(e.Block))
	}
	if !reportsPresence(fn) {
		return false
	}
	// A lookup takes a key, changes nothing, and follows a setup that has filled the object.
	// A search is none, since it does its whole work whether or not it finds.
	params, paramTypes := fn.Params()
	keys := len(params) - 1
	if keys > 0 && block.LastName(paramTypes[1]) == "Context" {
		keys--
	}
	fillers, inTurn := j.Setup.Funcs(), isTurn(j.Trace, e.Caller.Block)
	if inTurn {
		fillers = append(fillers, j.calledByTests(j.Later)...)
	}
	filled := slices.ContainsFunc(fillers, func(other *block.Func) bool {
		return other != fn && other.Method() && other.Receiver() == fn.Receiver() && other.File.Package == fn.File.Package
	})
	const longSearch = 64 // trips; a tree or a probe takes fewer
	isLong := func(b *block.Block) bool {
		return b.Kind == block.LoopBody && !b.File().Test && min(j.Later.Rate(b, b.Parent), j.Later.Rate(b, fn.Entry())) >= longSearch
	}
	searches := slices.ContainsFunc(j.Later.Paths, func(p work.Path) bool {
		return passes(p, fn) && slices.ContainsFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && slices.ContainsFunc(f.Block.Chain(), isLong) })
	})
	// One that stores says by false or nil that there was nothing to replace.
	stores := fault.Says(fn.Base(), "add", "insert", "put", "set", "store", "swap", "replace", "upsert", "push", "append", "create", "register")
	return fn.Method() && filled && !searches && !stores && (keys == 1 && (inTurn || j.Later.Stores() == 0) || keys == 0 && !j.First.Ran(e.Block))
}

// reportsPresence reports whether a false from fn can mean that it found nothing.
// A name for that result may say that it means something else.
//
//	func (t *Table) Find(name string) (col *Column, legacy bool)
func reportsPresence(fn *block.Func) bool {
	_, typ, _ := fn.Syntax()
	last := typ.Results.List[len(typ.Results.List)-1]
	if block.LastName(last.Type) != "bool" || len(last.Names) == 0 {
		return true
	}
	name := last.Names[len(last.Names)-1].Name
	return len(name) <= len("ok") || fault.Says(name, "ok", "found", "exist", "exists", "existed", "present", "hit", "has", "loaded", "matched", "valid", "success")
}

// makesErrors reports whether an error is the product of fn, rather than its failure.
//
//	func Wrap(err error) error      func NewError(code int) error { return &Error{code} }      func (s *S) Err() error { return s.err }
func makesErrors(fn *block.Func) bool {
	if _, named := (fault.Benchmark{Name: fn.Base()}).Promises(fault.Failure); named {
		return true
	}
	_, params := fn.Params()
	if slices.ContainsFunc(params, func(t ast.Expr) bool { return strings.HasSuffix(types.ExprString(t), "error") }) {
		return true
	}
	_, _, body := fn.Syntax()
	for n := range ast.Preorder(body) {
		if ret, ok := n.(*ast.ReturnStmt); ok && (len(ret.Results) != 1 || !isErrorValue(ret.Results[0])) {
			return false
		}
	}
	return true
}

// isErrorValue reports whether e makes an error, or is a field that holds one.
func isErrorValue(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.UnaryExpr, *ast.CompositeLit, *ast.SelectorExpr:
		return true
	case *ast.CallExpr:
		name := types.ExprString(e.Fun)
		return name == "fmt.Errorf" || strings.HasPrefix(name, "errors.")
	}
	return false
}

// spentIn reports whether most of an iteration's work outside test code is done in a call.
// Of operations that are taken in turn, each is an iteration of its own.
func (j *judge) spentIn(call work.Frame) bool {
	in, all := 0.0, 0.0
	for _, p := range j.Later.Paths {
		if _, _, inArm := cutAt(p, call.Block); p.Frames[len(p.Frames)-1].InTest() || !inArm && isTurn(j.Trace, call.Block) {
			continue
		}
		all += p.Statements
		if j.isPeer(call.Block.Func, p) {
			continue // how often it fails is up to the scheduler
		}
		if slices.ContainsFunc(p.Frames, sameLine(call)) {
			in += p.Statements
		}
	}
	return 2*in >= all
}

// isPeer reports whether fn, on the path p, is a goroutine of the benchmark's that runs beside its loop.
func (j *judge) isPeer(fn *block.Func, p work.Path) bool {
	return fn.File.Test && fn.Lit && j.Loop.Body != nil && !passes(p, j.Loop.Body.Func)
}

// meant reports whether the benchmark's author knows that the call fails.
func (j *judge) meant(e collect.Failure) bool {
	if j.declares(fault.Failure) || !j.First.Ran(e.Block) && j.declares(fault.Settled) {
		return true
	}
	_, sub, _ := strings.Cut(j.Name, "/")
	// The comment on a table speaks of only some rows.
	if phrase, ok := (fault.Benchmark{Name: j.summary(), Timed: j.name.Timed}).Promises(fault.Failure); ok && sub == "" {
		j.excuse("its doc comment says %q", phrase)
		return true
	}
	quoted := func(w string) bool {
		return len(w) > 3 && slices.ContainsFunc(fault.Words(e.Text), func(said string) bool { return strings.HasPrefix(said, w) })
	}
	// Nobody gives a negative number by mistake.
	if slices.ContainsFunc(fault.Words(sub), quoted) || quoted(strings.ToLower(sub)) || strings.HasPrefix(sub, "-") && strings.Contains(e.Text, sub) {
		j.excuse("its name quotes the error")
		return true
	}
	if fault.Says(e.Text, "limit", "exceeded", "exceeds") && fault.Says(j.Name, "bounded", "capped", "limited", "limit", "oversized") {
		j.excuse("its name speaks of the limit that it runs into")
		return true
	}
	if other := j.sibling(func(t *collect.Trace) bool {
		return fault.Negates(t.Name, j.Name, e.Block.Func.Base()) && t.Later.Ran(e.Block.Parent) && !t.Later.Ran(e.Block)
	}); other != nil {
		j.excuse("%s succeeds, and its name says the opposite", other.Name)
		return true
	}
	call, heeded := callOn(e.Caller, e.Block.Func)
	namesFailure := func(name string) bool {
		_, ok := fault.Benchmark{Name: name}.Promises(fault.Failure)
		return ok
	}
	switch {
	case heeded, j.First.Ran(e.Block) && j.Setup.Ran(e.Block) && !e.Miss:
		j.excuse("it looks at the failure of %s", e.Block.Func)
	case call != nil && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		text, isLiteral := arg.(*ast.BasicLit)
		return mentions(arg, namesFailure) || isLiteral && namesFailure(text.Value)
	}):
		j.excuse("the name of its input says that %s fails", e.Block.Func)
	case !e.Miss && j.fixtureFails():
		j.excuse("its own fixture makes the error")
	case !e.Miss && slices.ContainsFunc(j.Later.Blocks(), probesMachine):
		j.excuse("it looks for a program or a file that this machine may lack")
	case j.Calls[0].Reruns > 0:
		j.excuse("it runs its loop several times, and the counts are of one run")
	case j.inMixedTable(e):
		j.excuse("it is one of several failing rows in a table whose others succeed")
	case !e.Miss && j.inTableOfBadInputs(e):
		j.excuse("each row of its table describes an input that fails")
	default:
		return false
	}
	return true
}

// fixtureFails reports whether later iterations call a function of the test files that only returns an error.
func (j *judge) fixtureFails() bool {
	return slices.ContainsFunc(j.Later.Funcs(), func(fn *block.Func) bool {
		if !fn.File.Test || len(fn.Blocks) != 1 || len(fn.Entry().Syntax()) != 1 {
			return false
		}
		ret, ok := fn.Entry().Syntax()[0].(*ast.ReturnStmt)
		made := results(fn)
		return ok && len(ret.Results) > 0 && block.LastName(made[len(made)-1]) == "error" && isErrorValue(ret.Results[len(ret.Results)-1])
	})
}

// probesMachine reports whether b is production code that looks for something which is installed.
//
//	exec.LookPath("git")      os.Stat("/run/agent.sock")
func probesMachine(b *block.Block) bool {
	return !b.File().Test && slices.ContainsFunc(callsIn(b), func(call *ast.CallExpr) bool {
		name := types.ExprString(call.Fun)
		if !strings.HasPrefix(name, "os.") || len(call.Args) == 0 {
			return name == "exec.LookPath"
		}
		file, isLiteral := call.Args[0].(*ast.BasicLit)
		return isLiteral && strings.HasPrefix(file.Value[1:], "/")
	})
}

// inMixedTable reports whether the benchmark is a row of a table that has both failing
// and succeeding cases, as one shared with a test does. A lone error is no such thing.
func (j *judge) inMixedTable(e collect.Failure) bool {
	row := func(fails bool) bool {
		return nil != j.sibling(func(t *collect.Trace) bool {
			// A row that says it fails shows that the others are not meant to.
			_, declared := fault.Benchmark{Name: t.Name, Siblings: j.name.Siblings}.Declares(fault.Failure)
			return !declared && t.Benchmark == j.Benchmark && t.Later.Ran(e.Caller.Block) && t.Later.Ran(e.Block.Parent) && alwaysFails(t, e) == fails
		})
	}
	return row(false) && (e.Miss || row(true))
}

// inTableOfBadInputs reports whether the benchmark is one of several rows that all fail, and
// are each named by a description. Rows of sizes or of formats that all fail share a broken fixture.
func (j *judge) inTableOfBadInputs(e collect.Failure) bool {
	describesFailure := func(t *collect.Trace) bool {
		row := path.Base(t.Name)
		return len(fault.Words(row)) > 1 && !fault.Says(row, "valid", "good", "success") && alwaysFails(t, e)
	}
	isRow := func(t *collect.Trace) bool { return fault.Rows(j.Name, t.Name) }
	isSize := func(t *collect.Trace) bool { return fault.Benchmark{Name: "/" + path.Base(t.Name)}.Sized() }
	allSizes := isSize(j.Trace) && j.sibling(func(t *collect.Trace) bool { return isRow(t) && !isSize(t) }) == nil
	return describesFailure(j.Trace) && j.sibling(isRow) != nil && !allSizes &&
		j.sibling(func(t *collect.Trace) bool { return isRow(t) && !describesFailure(t) }) == nil
}

// callOn returns the call of fn that a frame makes, and whether the caller makes
// use of its last result. A benchmark that does so, and passes, knows that it fails.
func callOn(frame work.Frame, fn *block.Func) (call *ast.CallExpr, heeded bool) {
	file := frame.Block.File()
	_, _, body := frame.Block.Func.Declared().Syntax()
	is := func(e ast.Expr) bool {
		c, ok := e.(*ast.CallExpr)
		if ok && file.Position(c.Lparen).Line == frame.Line && (call == nil || block.LastName(c.Fun) == fn.Base()) {
			call = c
			return true
		}
		return false
	}
	heeded = true
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.ExprStmt:
			if is(n.X) {
				heeded = block.LastName(call.Fun) != fn.Base() && slices.ContainsFunc(call.Args, is)
			}
		case *ast.AssignStmt:
			if len(n.Rhs) == 1 && is(n.Rhs[0]) {
				id, _ := n.Lhs[len(n.Lhs)-1].(*ast.Ident)
				heeded = id != nil && id.Name != "_" && examined(body, id.Name, n.End())
			}
		}
	}
	return call, heeded
}

// examined reports whether body does more with the variable err after pos than
// to assign it, or to pass over the rest of an iteration when it is set.
func examined(body *ast.BlockStmt, err string, pos token.Pos) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			found = found || n.Name == err && n.Pos() > pos
		case *ast.AssignStmt:
			return slices.ContainsFunc(n.Rhs, func(e ast.Expr) bool { _, plain := e.(*ast.Ident); return !plain })
		case *ast.IfStmt:
			if types.ExprString(n.Cond) == err+" != nil" && len(n.Body.List) == 1 && n.Else == nil {
				_, passesOver := n.Body.List[0].(*ast.BranchStmt)
				return !passesOver
			}
		}
		return !found
	})
	return found
}
