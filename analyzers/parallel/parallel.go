package parallel

import (
	_ "embed"
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/model"
)

//go:embed doc.go
var doc string

// Analyzer reports unsynchronised state that RunParallel workers share.
var Analyzer = &analysis.Analyzer{
	Name:     "parallel",
	Doc:      check.Doc(doc, "parallel"),
	Requires: check.Requires(),
	Run:      run,
}

const remedy = "give each worker its own"

func run(pass *analysis.Pass) (any, error) {
	p := check.New(pass)
	for l := range p.TimedLoops() {
		if l.Kind == model.Parallel && l.Worker != nil {
			check.Flag(p, l.Benchmark, newWorker(p, l), sharedWrite, sharedOperand)
		}
	}
	return nil, nil
}

func sharedWrite(p *check.Pass, w *worker) *check.Fault {
	for _, n := range w.order {
		for _, place := range effect.Places(p.TypesInfo, n) {
			_, elements := n.(*ast.CallExpr)
			if id, ok := place.(*ast.Ident); ok && !elements && w.own(p.Root(id)) {
				continue // the worker's own variable, whatever it points to
			}
			v := w.shared(p, place, w.unguarded[n])
			if v == nil {
				continue
			}
			// Each worker's last result goes to a sink, and a lost one does no harm.
			if !w.inLoop(n) && (v.Kind() == types.PackageVar || !accumulates(p, n, v)) {
				continue
			}
			return check.Faultf(n, "every RunParallel worker writes %s with no lock, which is a data race and makes them contend; %s", types.ExprString(place), remedy).
				Because(v.Pos(), "%s is shared by the workers", v.Name())
		}
	}
	return nil
}

// accumulates reports whether the assignment n to v builds on v's old value.
func accumulates(p *check.Pass, n ast.Node, v *types.Var) bool {
	assign, ok := n.(*ast.AssignStmt)
	return !ok || assign.Tok != token.ASSIGN || p.Mentions(assign.Rhs[0], v)
}

// sharedOperand matches a call that changes something shared.
func sharedOperand(p *check.Pass, w *worker) *check.Fault {
	for _, c := range w.calls {
		if w.unguarded[c.Expr] != c.Frame || !check.IsWork(c) || c.Callee == nil {
			continue
		}
		for i, operand := range p.Operands(c) {
			v := w.shared(p, operand, c.Frame)
			if v == nil {
				continue
			}
			if pos, ok := changes(p, c, i); ok {
				return check.Faultf(c.Expr, "every RunParallel worker changes %s through %s with no lock, which is a data race; %s", types.ExprString(operand), p.Name(p.Concrete(c)), remedy).
					Because(v.Pos(), "%s is shared by the workers", v.Name()).
					Because(pos, "it is written here")
			}
		}
	}
	return nil
}

func changes(p *check.Pass, c *model.Call, i int) (token.Pos, bool) {
	t := p.TypesInfo.TypeOf(p.Operands(c)[i])
	param := p.InputType(c, i)
	if p.IsReceiver(c, i) && effect.Mutator(t, c.Callee.Name()) {
		return token.NoPos, true
	}
	// A function that asks for a reader or a writer will use it, but a method's
	// receiver may have a lock for the purpose.
	if param != nil && types.IsInterface(param) && c.Callee.Signature().Recv() == nil && !strings.HasPrefix(c.Callee.Name(), "New") {
		for _, method := range []string{"Read", "Write"} {
			if check.HasMethod(param, method) && effect.Mutator(t, method) {
				return token.NoPos, true
			}
		}
	}
	return effect.Races(p.Source, p.Concrete(c), i)
}
