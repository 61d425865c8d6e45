package audit

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/instrument"
)

// The methods by which the standard library's finite sources give up their
// bytes. Once the source is empty a read fails, and a write returns early.
var (
	sourceReads  = []string{"bytes.(*Buffer).Read", "bytes.(*Reader).Read", "strings.(*Reader).Read", "os.(*File).Read"}
	sourceWrites = []string{"bytes.(*Buffer).WriteTo", "bytes.(*Reader).WriteTo", "strings.(*Reader).WriteTo"}
)

// drainedSource finds a benchmark whose first iteration gets bytes from a reader
// and whose later ones get none. Copying or hashing those bytes takes few
// statements however many there are, so [trace.skippedWork] may not see it.
func (t *trace) drainedSource() (flaw, bool) {
	if t.cold == nil || len(t.long.Windows) < 3 || fault.Says(t.name, settledWords...) {
		return flaw{}, false
	}
	first, later := t.cold.Windows[:1], tail(t.long)
	if _, peak := typical(later); first[0].Work <= peak {
		return flaw{}, false
	}
	for _, c := range first[0].Counts {
		f, b := t.runner.binary.Block(c.Block)
		read := slices.Contains(sourceReads, b.Func)
		if b.Kind != instrument.Entry || !read && !slices.Contains(sourceWrites, b.Func) {
			continue
		}
		before, after := t.use(first, b.Func), t.use(later, b.Func)
		empty := after.blocks < before.blocks
		if read {
			empty = before.failures < before.calls && after.failures == after.calls
		}
		if empty && after.calls >= iterations(t.long)-later[0].First {
			return flaw{
				check: carryover, at: t.loopSite(),
				message: fmt.Sprintf("the first iteration drains a reader, and later ones find it empty\n"+
					"none of %s later calls got a byte; %s", number(after.calls), t.contrast()),
				related: []finding.Related{{Position: finding.Position{File: f.Path, Line: b.Line}, Message: "they part in " + instrument.Dotted(b.Func)}},
			}, true
		}
	}
	return flaw{}, false
}

// A use is what some iterations did in one function.
type use struct {
	calls, failures int
	blocks          int // distinct ones entered
}

func (t *trace) use(windows []probe.Window, function string) (u use) {
	seen := map[int]bool{}
	for _, w := range windows {
		for _, c := range w.Counts {
			switch _, b := t.runner.binary.Block(c.Block); {
			case b.Func != function:
			case b.Kind == instrument.Failure:
				u.failures += c.N
			case b.Kind == instrument.Entry:
				u.calls += c.N
			default:
				seen[c.Block] = true
			}
		}
	}
	u.blocks = len(seen)
	return u
}
