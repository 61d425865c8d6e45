package errorpath

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/check"
	"github.com/perfvet/perfvet/internal/model"
	"github.com/perfvet/perfvet/internal/rehearse"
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

// A suspect is a timed call whose result the benchmark does not look at.
type suspect struct {
	*rehearse.Series
	call *model.Call
}

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	stage := pass.ResultOf[rehearse.Analyzer].(*rehearse.Stage)
	for l := range p.TimedLoops() {
		unchecked := map[*ast.CallExpr]*model.Call{}
		for _, c := range l.Calls {
			if c.Timed && check.IsWork(c) && !c.Conditional && !p.Tested(c) && !namesFailure(c.Expr) {
				unchecked[c.Expr] = c
			}
		}
		// A benchmark with metrics of its own may be counting the misses.
		if len(unchecked) == 0 || model.Says(l.Benchmark.Name, meant...) || check.Calls(l.Benchmark, "ReportMetric") {
			continue
		}
		for _, s := range stage.Series(l) {
			c := unchecked[s.First[0].Expr]
			if c == nil || model.Says(s.Benchmark, meant...) || s.UsedUp() || s.Iterations < enough && !s.Repeats() {
				continue
			}
			check.Flag(p, l.Benchmark, suspect{s, c}, fails, misses, turnedAway)
		}
	}
	return nil, nil
}

// namesFailure reports whether an argument's name or text says that it is meant to fail.
func namesFailure(call *ast.CallExpr) bool {
	return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		return model.Says(types.ExprString(arg), "absent", "bad", "corrupt", "garbage", "invalid", "malformed", "miss", "misses", "missing", "nonexistent", "not found", "unknown")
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
	if c == nil || c.Callee.Signature().Results().Len() == 1 && !canSucceed(p, c.Callee) {
		return nil
	}
	cause := ""
	if c.Error != "" {
		cause = fmt.Sprintf(" (%.80q)", c.Error)
	}
	return check.Faultf(c.Expr, "%s fails on %s%s and the error is dropped, so only the failure is timed; mend the input, and call b.Fatal on an error", p.Name(c.Callee), s.share(failed), cause).
		Because(c.Exit, "it returns here")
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
	return returns > 1 || !model.Says(fn.Name(), "new", "err", "error", "errorf")
}

func misses(p *check.Pass, s suspect) *check.Fault {
	missed := func(c *rehearse.Call) bool {
		// A lone false is an answer as good as true, unless the setup filled the map for it.
		return c.Outcome == rehearse.Refused && c.Callee.Signature().Results().Len() > 1 && p.Production(c.Callee) ||
			c.Outcome != rehearse.Succeeded && c.Miss != nil && c.Miss.Filled.IsValid()
	}
	c := s.Mostly(missed)
	if c == nil {
		return nil
	}
	f := check.Faultf(c.Expr, "%s finds nothing on %s and the result is not checked, so the miss is what is timed; ask for what the setup stored, and call b.Fatal on a miss", p.Name(c.Callee), s.share(missed))
	if c.Miss == nil {
		return f.Because(c.Exit, "it returns here")
	}
	return f.Because(c.Miss.Lookup, "the key is not in this map, which has %d", c.Miss.Keys).Because(c.Miss.Filled, "the setup stores its keys here")
}

// turnedAway matches a call that has no result and always leaves by a guard:
//
//	func (l *Logger) Debug(msg string) {
//		if l.level > Debug {
//			return
//		}
//		l.write(msg)
//	}
func turnedAway(p *check.Pass, s suspect) *check.Fault {
	first := s.First[0]
	if !p.Production(first.Callee) || first.Callee.Signature().Results().Len() > 0 || first.Change() == rehearse.Rewritten {
		return nil
	}
	if !first.Guard.IsValid() || slices.ContainsFunc(s.Last, func(c *rehearse.Call) bool { return c.Guard != first.Guard }) {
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
