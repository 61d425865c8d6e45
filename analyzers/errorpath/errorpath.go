package errorpath

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/rehearse"
)

//go:embed doc.go
var doc string

// Analyzer reports benchmarks that time a failure or a miss by accident.
var Analyzer = &analysis.Analyzer{
	Name:     "errorpath",
	Doc:      check.Doc(doc, "errorpath"),
	Requires: check.Requires(rehearse.Analyzer),
	Run:      run,
}

// meant holds the words by which a name says that the call is to come to nothing.
var meant = []string{
	"bad", "broken", "corrupt", "corrupted", "err", "error", "errors", "fail", "failed", "failing", "fails", "failure",
	"garbage", "illegal", "invalid", "malformed", "overflow", "reject", "rejected", "rejection", "rejects", "truncated", "wrong",
	"absent", "empty", "false", "miss", "misses", "missing", "mismatch", "negative", "nil", "no", "non", "none", "nonexistent",
	"not", "notfound", "nomatch", "unknown", "unmatched", "worst", "404",
	"below", "closed", "denied", "disabled", "dropped", "fast path", "filtered", "full", "ignored", "inactive", "muted",
	"noop", "nop", "off", "silent", "skip", "skipped", "suppressed",
}

// enough is how many iterations it takes to judge calls whose arguments vary.
const enough = 256

// A suspect is a timed call, with what it did in rehearsal.
type suspect struct {
	*rehearse.Series
	call  *model.Call
	cases []*rehearse.Series // of every sub-benchmark that makes the call
}

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	stage := pass.ResultOf[rehearse.Analyzer].(*rehearse.Stage)
	for l := range p.TimedLoops() {
		// A benchmark with metrics of its own may be counting the misses.
		if fault.Says(l.Benchmark.Name, meant...) || check.Calls(l.Benchmark, "ReportMetric") {
			continue
		}
		calls := slices.DeleteFunc(slices.Clone(l.Calls), func(c *model.Call) bool {
			return !c.Timed || !check.IsWork(c) || c.Conditional || c.Callee == nil || namesFailure(c.Expr)
		})
		if len(calls) == 0 {
			continue
		}
		series := stage.Series(l)
		for _, c := range calls {
			checked := p.Tested(c) || triedFirst(p, c)
			cases := slices.DeleteFunc(slices.Clone(series), func(s *rehearse.Series) bool {
				return s.First[0].Expr != c.Expr || fault.Says(s.Benchmark, meant...)
			})
			for _, s := range cases {
				switch {
				case s.UsedUp() || s.Iterations < enough && !s.Repeats():
				case checked:
					check.Flag(p, l.Benchmark, suspect{s, c, cases}, turnedAway)
				default:
					check.Flag(p, l.Benchmark, suspect{s, c, cases}, fails, misses, turnedAway)
				}
			}
			if check.Flag(p, l.Benchmark, c, hollow); !checked && !handlesMiss(p, l) {
				check.Flag(p, l.Benchmark, c, evicted)
			}
		}
	}
	return nil, nil
}

// triedFirst reports whether the setup makes the same call and tests its result,
// so that the author knows what it does.
func triedFirst(p *check.Pass, c *model.Call) bool {
	for b := c.Loop.Benchmark; b != nil; b = b.Parent {
		if slices.ContainsFunc(b.Calls, func(other *model.Call) bool {
			return other.Loop == nil && other.Callee == c.Callee && types.ExprString(other.Expr) == types.ExprString(c.Expr) && p.Tested(other)
		}) {
			return true
		}
	}
	return false
}

// handlesMiss reports whether l may do something about a miss, as a read-through cache does.
func handlesMiss(p *check.Pass, l *model.Loop) bool {
	return slices.ContainsFunc(l.Calls, func(c *model.Call) bool { return c.Conditional && p.Production(c.Callee) })
}

// namesFailure reports whether an argument's name or text says that it is meant to fail.
func namesFailure(call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		return fault.Says(types.ExprString(arg), "absent", "bad", "corrupt", "garbage", "invalid", "malformed", "miss", "misses", "missing", "nonexistent", "not found", "unknown")
	})
}

func (s suspect) where() string {
	if s.Benchmark == s.call.Loop.Benchmark.Name {
		return ""
	}
	return " of " + s.Benchmark
}

func (s suspect) share(holds func(*rehearse.Call) bool) string {
	if slices.ContainsFunc(s.Last, func(c *rehearse.Call) bool { return !holds(c) }) {
		return "most iterations" + s.where()
	}
	return "every iteration" + s.where()
}

func fails(p *check.Pass, s suspect) *check.Fault {
	failed := func(c *rehearse.Call) bool { return c.Outcome == rehearse.Failed }
	c := s.Mostly(failed)
	// A function that returns nothing but an error may be there to make one.
	if c == nil || c.Callee.Signature().Results().Len() == 1 && !canSucceed(p, c.Callee) || expectsErrors(p, s.call) {
		return nil
	}
	cause := ""
	if c.Error != "" {
		cause = fmt.Sprintf(" (%.80q)", c.Error)
	}
	return check.Faultf(c.Expr, "%s fails on %s%s and the error is dropped, so only the failure is timed; mend the input, and call b.Fatal on an error", p.Name(c.Callee), s.share(failed), cause).
		Because(c.Exit, "it returns here")
}

// expectsErrors reports whether c takes its input from a table whose rows say if they fail.
func expectsErrors(p *check.Pass, c *model.Call) bool {
	return slices.ContainsFunc(p.Operands(c), func(e ast.Expr) bool {
		row := p.Root(e)
		if p.Ranged(row) == nil {
			return false
		}
		fields, ok := row.Type().Underlying().(*types.Struct)
		return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool {
			return fault.Says(field.Name(), "err", "error", "fail", "fails", "ok", "valid", "invalid")
		})
	})
}

// canSucceed reports whether fn, whose only result is an error, checks or does
// something, rather than build or pass on an error.
func canSucceed(p *check.Pass, fn *types.Func) bool {
	src := p.Source.Func(fn)
	if src == nil {
		return fn.Pkg() != nil && fn.Pkg().Path() != "errors" && fn.Pkg().Path() != "fmt"
	}
	if slices.ContainsFunc(src.Inputs(), func(v *types.Var) bool { return check.HasMethod(v.Type(), "Error") }) {
		return false
	}
	returns := 0
	for n := range ast.Preorder(src.Decl.Body) {
		if _, ok := n.(*ast.ReturnStmt); ok {
			returns++
		}
	}
	return returns > 1 || !fault.Says(fn.Name(), "new", "err", "error", "errorf")
}

func misses(p *check.Pass, s suspect) *check.Fault {
	missed := func(c *rehearse.Call) bool {
		// A lone false is an answer as good as true, unless the setup filled the map for it.
		looksUp := c.Outcome == rehearse.Refused || fault.Says(c.Callee.Name(), "find", "get", "lookup", "match", "search")
		return c.Empty && looksUp && p.Production(c.Callee) || c.Outcome != rehearse.Succeeded && c.Miss != nil && c.Miss.Filled.IsValid()
	}
	// A table with a hit among its cases means its misses too.
	hits := func(other *rehearse.Series) bool { return other.Mostly(missed) == nil }
	c := s.Mostly(missed)
	if c == nil || handlesMiss(p, s.call.Loop) || slices.ContainsFunc(s.cases, hits) {
		return nil
	}
	f := check.Faultf(c.Expr, "%s finds nothing on %s and the result is not checked, so the miss is what is timed; ask for what the setup stored, and call b.Fatal on a miss", p.Name(c.Callee), s.share(missed))
	if c.Miss == nil {
		return f.Because(c.Exit, "it returns here")
	}
	return f.Because(c.Miss.Lookup, "the key is not in this map, which has %d", c.Miss.Keys).Because(c.Miss.Filled, "the setup stores its keys here")
}

// turnedAway matches a call that has no result but an error, and always leaves by a guard:
//
//	func (l *Logger) Debug(msg string) {
//		if l.level > Debug {
//			return
//		}
//		l.write(msg)
//	}
func turnedAway(p *check.Pass, s suspect) *check.Fault {
	first := s.First[0]
	if !p.Production(first.Callee) || !rehearse.Procedure(first.Callee.Signature()) || first.Change() == rehearse.Rewritten {
		return nil
	}
	if !first.Guard.IsValid() || slices.ContainsFunc(s.Last, func(c *rehearse.Call) bool { return c.Guard != first.Guard }) {
		return nil
	}
	// A function that returns only an error may be a test with a fast way to pass.
	if sig := first.Callee.Signature(); sig.Results().Len() > 0 && (sig.Recv() == nil || fault.Says(first.Callee.Name(), "check", "validate", "verify", "err")) {
		return nil
	}
	// One step of several may well have nothing to do.
	if !check.NamedFor(s.call.Loop.Benchmark, first.Callee) && slices.ContainsFunc(s.call.Loop.Calls, func(c *model.Call) bool {
		return c.Timed && p.Production(c.Callee) && c.Callee != first.Callee && !check.Within(c.Expr.Pos(), first.Expr)
	}) {
		return nil
	}
	// The setup's own call may be what has made later ones needless.
	for _, c := range s.call.Loop.Benchmark.Calls {
		if c.Callee == s.call.Callee && c.Loop == nil {
			return nil
		}
	}
	return check.Faultf(first.Expr, "%s is turned away by a guard on every iteration%s, so none of its work is timed; set it up to pass, or name the benchmark for the disabled case", p.Name(first.Callee), s.where()).
		Because(first.Guard, "this guard stops it")
}
