package stalepath

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/lint/trace"
)

// deadArm finds a branch that r's constants always decide one way, and
// production's the other.
func deadArm(p *program.Program, r *trace.Region) *trace.Suspicion {
	for _, b := range r.Trace.Branches {
		if b.Scope.Region != r || b.Scope.Unlikely || b.Cond.Source() == nil {
			continue
		}
		outcome, decided := p.Reach().Always(b.Node)
		entry := r.Entry(b.Scope)
		if !decided || outcome == b.Outcome || entry == nil || !isFixed(b, r) || !matters(p, b) {
			continue
		}
		return &trace.Suspicion{
			Call: entry,
			Message: fmt.Sprintf("%s is timed in a mode that production does not use: in %s, %s here and never in production; pass what production passes",
				entry.ID.Short(), b.Func.ID.Short(), is(b)),
			Witnesses: []trace.Witness{
				b.Witness("in production, %s", always(b.Site, outcome)),
				b.Cond.Source().Witness("the benchmark chooses otherwise here"),
			},
			ExcusedBy: func(other *trace.Region) bool { return takesOtherArm(other, b) },
		}
	}
	return nil
}

func is(b *trace.Branch) string {
	return fmt.Sprintf("%s is %t", b.Func.Format(b.Node.Kids[0]), b.Outcome)
}

// isFixed reports whether b comes out the same way every time that r reaches it.
func isFixed(b *trace.Branch, r *trace.Region) bool {
	for loop := range b.Scope.Loops() {
		if r.Contains(loop) && b.Cond.Varies(loop) {
			return false
		}
	}
	return true
}

// matters reports whether b chooses between ways of doing the work. Checks of
// arguments, defaults, and shortcuts for trivial sizes do not.
func matters(p *program.Program, b *trace.Branch) bool {
	taken, other := b.Node.Arm(b.Outcome), b.Node.Arm(!b.Outcome)
	if b.Node.ArmFails(true) || b.Node.ArmFails(false) {
		return false
	}
	if isSwitch(b.Node.Kids[0]) {
		return works(p, taken) || works(p, other) || taken.Leaves()
	}
	// With a size or a pointer, each side must have its own work.
	return (works(p, taken) || other.Leaves()) && (works(p, other) || taken.Leaves()) && (works(p, taken) || works(p, other)) &&
		(!other.Leaves() || works(p, other))
}

// isSwitch reports whether cond tests flags and enumerations only.
func isSwitch(cond *summary.Node) bool {
	for n := range cond.All() {
		ordered := n.Op == summary.Binary && n.Token().Precedence() == token.EQL.Precedence() && n.Token() != token.EQL && n.Token() != token.NEQ
		if ordered || n.Op == summary.Zero || n.Op == summary.Builtin {
			return false
		}
	}
	return true
}

// works reports whether a statement calls, loops or changes a collection.
func works(p *program.Program, stmt *summary.Node) bool {
	for n := range stmt.All() {
		if n.Op == summary.Builtin && slices.Contains([]summary.ID{"append", "clear", "copy", "delete", "make"}, n.ID) ||
			n.Op == summary.Call && p.Func(n.ID) != nil && n.ID.Package() == p.Path {
			return true
		}
	}
	return p.Cost(stmt) > 0
}

// takesOtherArm reports whether r may go the way that b did not.
func takesOtherArm(r *trace.Region, b *trace.Branch) bool {
	decided := false
	for _, other := range r.Trace.Branches {
		if other.Node == b.Node && other.Scope.Region == r {
			if decided = true; other.Outcome != b.Outcome {
				return true
			}
		}
	}
	if decided {
		return false
	}
	for n := range b.Node.Arm(!b.Outcome).All() {
		if n.Op == summary.Call && slices.ContainsFunc(r.Subjects(), func(c *trace.Call) bool { return c.ID == n.ID }) {
			return true
		}
	}
	return r.Times(b.Func.ID)
}

// deadEntry finds an implementation that r picks from a table, by a key that
// production never uses.
func deadEntry(p *program.Program, r *trace.Region) *trace.Suspicion {
	avoided := func(l *trace.Lookup) bool {
		return l.Key.Constant() != nil && p.Reach().Avoids(l.Node, l.Key.Constant())
	}
	for _, l := range r.Trace.Lookups {
		entry := r.Entry(l.Scope)
		if entry == nil || l.Scope.Region != r || l.Key.Source() == nil || !avoided(l) {
			continue
		}
		picked := fmt.Sprintf("%s[%s]", l.Func.Format(l.Node.Kids[0]), l.Func.Format(l.Key.Constant()))
		return &trace.Suspicion{
			Call:    entry,
			Message: fmt.Sprintf("%s is timed with %s, which production never picks; pass what production passes", entry.ID.Short(), picked),
			Witnesses: []trace.Witness{
				l.Witness("production always has another key here"),
				l.Key.Source().Witness("the benchmark chooses otherwise here"),
			},
			ExcusedBy: func(other *trace.Region) bool {
				return slices.ContainsFunc(other.Trace.Lookups, func(o *trace.Lookup) bool { return o.Node == l.Node && o.Scope.Region == other && !avoided(o) })
			},
		}
	}
	return nil
}

// maxCallers is the most callers that barredSize will trace.
const maxCallers = 4

// barredSize finds a direct call with a constant or a size that every caller in
// production sends elsewhere.
func barredSize(p *program.Program, r *trace.Region) *trace.Suspicion {
	for _, c := range r.Subjects() {
		gate := barrier(p, r, c)
		if gate == nil {
			continue
		}
		return &trace.Suspicion{
			Call: c,
			Message: fmt.Sprintf("%s is timed on input that production never gives it: %s would find that %s, and go the other way; time %s, or use input that reaches %s",
				c.ID.Short(), gate.Func.ID.Short(), is(gate), gate.Func.ID.Short(), c.ID.Short()),
			Witnesses: []trace.Witness{gate.Witness("production keeps such input from %s here", c.ID.Short())},
			// Timing both sides of a threshold is how one is tuned.
			ExcusedBy: func(other *trace.Region) bool {
				return slices.ContainsFunc(other.Subjects(), func(o *trace.Call) bool {
					if o.ID == c.ID {
						return barrier(p, other, o) == nil
					}
					return o.ID == gate.Func.ID || o.Cost > 0 && slices.Contains(callees(p, gate.Func), o.Callee)
				})
			},
		}
	}
	return nil
}

// barrier returns the branch that would keep production from making the call c, or nil.
func barrier(p *program.Program, r *trace.Region, c *trace.Call) *trace.Branch {
	callers := p.Reach().Callers(c.ID)
	if len(callers) > maxCallers || p.Reach().Entry(c.ID) || c.Cost < summary.CostLoop {
		return nil
	}
	var gate *trace.Branch
	for _, site := range callers {
		given, reassigned := map[int]*trace.Value{}, site.Func.Reassigned()
		for i, arg := range site.Node.Kids[:min(len(site.Node.Kids), len(c.Args))] {
			isParam := arg.Op == summary.Local && int(arg.Int) < site.Func.Params && !reassigned[arg.Int]
			if isParam && c.Args[i].Source() != nil && !c.Args[i].Varies(r.Scope) {
				given[int(arg.Int)] = c.Args[i]
			}
		}
		if len(given) == 0 {
			return nil
		}
		t := trace.Production(p, site.Func, nil, given)
		if slices.ContainsFunc(t.Calls, func(made *trace.Call) bool { return made.Node == site.Node }) {
			return nil
		}
		i := slices.IndexFunc(t.Branches, func(b *trace.Branch) bool { return b.Func == site.Func && b.Cond.Source() != nil && matters(p, b) })
		if i < 0 {
			return nil
		}
		gate = t.Branches[i]
	}
	return gate
}

// starvedCache finds a cache that never fills because of what a stub returns.
func starvedCache(_ *program.Program, r *trace.Region) *trace.Suspicion {
	for _, m := range r.Trace.Memos {
		entry := r.Entry(m.Scope)
		if m.Stub == nil || entry == nil || m.Scope.Region != r || fault.Says(r.Label, "cold", "miss", "uncached", "no cache") {
			continue
		}
		return &trace.Suspicion{
			Call: entry,
			Message: fmt.Sprintf("%s is timed only on misses: the constant that %s returns keeps %s from filling, as it does in production; return what production's implementation returns",
				entry.ID.Short(), m.Stub.ID.Short(), m.Name().Short()),
			Witnesses: []trace.Witness{m.Witness("production goes on to hit here"), trace.Declaration(m.Stub, "the stub is declared here")},
			ExcusedBy: func(other *trace.Region) bool {
				return slices.ContainsFunc(other.Trace.Memos, func(o *trace.Memo) bool { return o.Same(m) && o.Stub == nil && other.Entry(o.Scope) != nil })
			},
		}
	}
	return nil
}
