package judge

import (
	"fmt"
	"math"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// An Omission says what a benchmark leaves out of its figure. That is a fact,
// and no fault: whether it matters depends on how the code is used.
type Omission struct {
	Timed      *block.Func
	Statements float64 // of an iteration

	Built     *block.Func // what setup calls in the same package; nil if nothing
	BuiltCost float64
	FirstCost float64 // what the first iteration does beyond later ones
}

// LeftOut returns what t leaves out. It reports false if that is less than an iteration.
func LeftOut(t *collect.Trace) (Omission, bool) {
	calls := t.Later.Calls()
	// A loop that works in batches may do no more for a few more iterations, which leaves the work of one unknown.
	if len(calls) == 0 || !calls[0].Func.File.Own || t.Later.Statements < 1 {
		return Omission{}, false
	}
	o := Omission{Timed: calls[0].Func, Statements: t.Later.Statements}
	if t.First.Statements >= 2*o.Statements {
		o.FirstCost = t.First.Statements - o.Statements
	}
	if build, ok := builtFor(o.Timed, t); ok {
		o.Built, o.BuiltCost = build.Func, build.Statements
	}
	return o, o.Uses() >= 1
}

// builtFor returns the dearest call that setup makes in the package of timed, and that is not timed too.
func builtFor(timed *block.Func, t *collect.Trace) (work.Call, bool) {
	for _, call := range t.Setup.Calls() {
		entry := call.Func.Entry()
		if call.Func.File.Package == timed.File.Package && !t.Later.Ran(entry) && call.Statements >= t.Later.Statements {
			return call, true
		}
	}
	return work.Call{}, false
}

// Uses returns the number of operations whose work equals what is left out.
func (o Omission) Uses() float64 { return (o.BuiltCost + o.FirstCost) / o.Statements }

// String says, for instance, "times Match, 480 statements; leaves out Compile, 61,000: fair only past 130 uses".
func (o Omission) String() string {
	var parts []string
	if o.Built != nil {
		parts = append(parts, o.Built.Name+", "+roughly(o.BuiltCost))
	}
	if o.FirstCost > 0 {
		parts = append(parts, "the first call, "+roughly(o.FirstCost))
	}
	return fmt.Sprintf("times %s, %s; leaves out %s: fair only past %s",
		o.Timed.Name, statements(o.Statements), strings.Join(parts, ", and "), human.Plural(int(twoDigits(math.Ceil(o.Uses()))), "use"))
}

// roughly formats a figure that rests on samples, with two significant digits.
func roughly(x float64) string { return human.Number(twoDigits(x)) }

func twoDigits(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x))-1)
	return math.Round(math.Round(x/unit)*unit*1000) / 1000
}
