package review

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"math"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/usage"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A hoist is work that is done once for an object, and was done in each call.
type hoist struct {
	into    *block.Func  // what does it now
	paid    *block.Block // that a cold benchmark would run
	objects float64      // how many times the benchmark pays
	at      []finding.Position

	use  *block.Func
	uses *usage.Uses // by production, of one object; nil if not bounded
}

// judgeHoist looks for work that has left the timer, and reports whether it found some.
func (e *evidence) judgeHoist(r *Reading) bool {
	gain := e.base.Later.Cost() - e.head.Later.Cost()
	inSetup := e.before(e.head) - e.before(e.base)
	inFirst := first(e.head) - first(e.base) + gain
	moved := inSetup + inFirst
	if gain < e.base.Later.Cost()/20 || moved < max(least, gain/2) {
		return false
	}
	h, where := e.builder(), "setup"
	switch {
	case inFirst > inSetup:
		h, where = e.lazily(), "the first call"
	case e.start(e.head) > inSetup/2:
		h, where = nil, "the start of the process"
	case h != nil:
		where = h.into.String()
	case e.edited != nil:
		return false // the new benchmark's own setup is longer
	}
	r.BreakEven = breakEven(moved, gain)
	even := "it breaks even after " + human.Plural(r.BreakEven, "operation")
	r.Caveat = cmp.Or(r.Caveat, even)
	figures := fmt.Sprintf("an operation saves %s of %s, and %s gains %s: %s", statements(gain), number(e.base.Later.Cost()), where, number(moved), even)
	if h == nil || !e.codeChanged() || !h.loses(moved, gain, e.head) {
		r.Notes = append(r.Notes, fmt.Sprintf("work has moved out of the timer, into %s\n%s", where, figures))
		return true
	}
	often := "once"
	if h.uses.Most > 1 {
		often = "at most " + human.Plural(h.uses.Most, "time")
	}
	e.report(r, finding.Finding{
		Position: e.edits.place(h.at...),
		Message: fmt.Sprintf("work has moved out of the timer, into %s, and production uses each object %s\n%s\nadd %sCold, which makes the object anew in each iteration",
			where, often, figures, e.head.Benchmark.Name),
		Related: []finding.Related{{Position: finding.At(h.uses.Witness.Position()), Message: h.uses.Witness.Message}},
	}, h.paid, e.subject(h.use))
	if r.Findings == nil {
		r.Notes = append(r.Notes, figures)
	}
	return true
}

// breakEven returns how many operations, each with this gain, repay a cost. Work
// that is only moved differs by a few statements, which are no reason for a second one.
func breakEven(cost, gain float64) int { return max(1, int(math.Ceil(cost/gain-0.05))) }

// loses reports whether production drops each object before it has repaid the work that moved.
func (h *hoist) loses(moved, gain float64, t *collect.Trace) bool {
	if h.uses == nil {
		return false
	}
	repaid := float64(h.uses.Most) * gain / t.Later.Runs[h.use.Entry()]
	if h.uses.Shorthand {
		return 1.05*repaid < moved/h.objects // the library's users gain, so a tie is not enough
	}
	return 0.9*repaid <= moved/h.objects
}

// builder returns the hoist into that call of the setup which has grown most, or nil if none has.
func (e *evidence) builder() *hoist {
	old := map[string]float64{}
	for _, call := range e.base.Setup.Plus(e.base.Paused).Calls() {
		old[call.Func.ID()] = call.Statements
	}
	var h *hoist
	setup, most := e.head.Setup.Plus(e.head.Paused), 0.0
	for _, call := range setup.Calls() {
		grown := call.Statements - old[call.Func.ID()]
		if grown > most && call.Func.File.Own && (e.outside() != nil || e.edited != nil || e.edits.changesValues(false)) {
			h, most = &hoist{into: call.Func, paid: call.Func.Entry(), objects: max(1, setup.Runs[call.Func.Entry()])}, grown
		}
	}
	if h == nil {
		return nil
	}
	heaviest := 0.0
	for _, p := range setup.Paths {
		if p.Statements > heaviest && slices.ContainsFunc(p.Frames, func(f work.Frame) bool { return f.Block != nil && f.Block.Func == h.into }) {
			h.at, heaviest = positions(p.Frames), p.Statements
			slices.Reverse(h.at) // the constructor's own line comes before those of its new helpers
		}
	}
	if calls := e.head.Later.Calls(); len(calls) > 0 && calls[0].Func.File.Own {
		h.use = calls[0].Func
		_, params := h.use.Params()
		for operand, param := range params {
			if h.uses == nil && handles(h.into, param) {
				h.uses = e.count("", h.use, operand)
			}
		}
		if h.uses == nil && len(params) > 0 { // it may be returned as an interface
			h.uses = e.count(idOf(h.into), h.use, 0)
		}
	}
	return h
}

// handles reports whether fn returns a value of a named type, or is a method of it.
func handles(fn *block.Func, typ ast.Expr) bool {
	name := block.LastName(typ)
	if name == "" || types.Universe.Lookup(name) != nil {
		return false
	}
	_, signature, _ := fn.Syntax()
	return fn.Receiver() == name || signature.Results.NumFields() > 0 && block.LastName(signature.Results.List[0].Type) == name
}

// lazily returns the hoist into the first call on an object, or nil if it is the first of the process.
func (e *evidence) lazily() *hoist {
	all := e.newSkips()
	if len(all) == 0 || all[0].Kind != cause.Lazy {
		return nil
	}
	s := all[0]
	step := s.Steps[len(s.Steps)-1]
	h := &hoist{into: s.Func, paid: s.Block, objects: 1, use: step.Func, at: append([]finding.Position{finding.At(s.At)}, positions(s.Frames)...)}
	if len(step.Owner) == 1 && step.Func.File.Own && !step.Func.Lit {
		h.uses = e.count("", step.Func, step.Owner[0])
	}
	return h
}

func (e *evidence) count(build facts.ID, use *block.Func, operand int) *usage.Uses {
	if surveyor := e.surveyor(use.File.Package); surveyor != nil {
		if uses, ok := surveyor.Count(build, idOf(use), operand); ok {
			return &uses
		}
	}
	return nil
}
