package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/instrument"
)

// failureWords are those by which a name says that a failure is the subject.
var failureWords = strings.Fields(`err errs error errors errorf fail fails failed failure failing reject rejected
	invalid illegal bad wrong malformed corrupt corrupted broken garbage truncated incomplete mismatch unsupported
	miss missing absent unknown nonexistent notfound no not non none without empty nil negative overflow too exceeded
	cancel canceled cancelled timeout expired closed full denied forbidden unauthorized duplicate conflict eof`)

// errorPath finds a benchmark that spends its iterations in a call that always
// returns an error or misses, which nothing looks at.
func (t *trace) errorPath() (flaw, bool) {
	if t.cold == nil || len(t.long.Windows) < 2 || fault.Says(t.name, failureWords...) {
		return flaw{}, false
	}
	counts, n := map[int]int{}, 0
	for _, w := range tail(t.long) {
		n += w.Len
		for _, c := range w.Counts {
			counts[c.Block] += c.N
		}
	}
	for _, e := range t.Errors {
		f, b := t.runner.binary.Block(e.Block)
		failures, calls := counts[e.Block], counts[f.Base+b.Parent]
		caller, callee := t.locate(e.Caller), shortName(instrument.Dotted(b.Func))
		what := fmt.Sprintf("an error from %s: %q", callee, clip(e.Text))
		if e.Miss {
			// A store that is too small for b.N keys still has the last few.
			if what = "a miss in " + callee; !fault.Says(lastName(callee), lookupWords...) {
				continue
			}
			failures += failures / 20
		}
		switch {
		case failures < n || failures < calls:
			continue // some iteration does not fail, or some call succeeds
		case e.Text == "EOF" && failed(t.cold, e), makesErrors(f, b.Parent, callee) && !e.Miss:
			continue // it is no failure
		case caller.file == nil || t.benchmark.careful[line{caller.file.Path, caller.Line}] || t.namesError(e) || !t.spentIn(e.Caller):
			continue
		}
		found := flaw{check: errorpath, at: caller.position(), related: []finding.Related{{
			Position: finding.Position{File: f.Path, Line: b.Line}, Message: "the function that fails",
		}}}
		switch {
		case failed(t.cold, e):
			found.message = "every iteration ends in " + what
		case failed(t.long, e):
			found.check, found.message = loopcount, "once b.N is large, the iterations end in "+what
		default:
			found.check, found.message = carryover, "the first iteration succeeds, and later ones end in "+what
		}
		found.message += fmt.Sprintf("\n%s of %s later calls failed; %s", number(counts[e.Block]), number(calls), t.contrast())
		return found, true
	}
	return flaw{}, false
}

// mixedTable reports whether l is a row of a table that has both failing and
// succeeding cases, as one shared with a test does. A lone failure is no such thing.
func mixedTable(l leaf, leaves []leaf) bool {
	failing, passing := 0, 0
	for _, row := range leaves {
		switch {
		case row.loop != l.loop || row.Status != Sound:
		case slices.ContainsFunc(row.faults, func(f flaw) bool { return f.check == errorpath }):
			failing++
		default:
			passing++
		}
	}
	return failing > 1 && passing > 0
}

// lookupWords are those by which a function's name says that a false ok is a miss.
// A search is not among them: it does its whole work whether or not it finds.
var lookupWords = []string{"get", "load", "lookup", "find", "fetch", "peek", "pop", "take", "dequeue", "next"}

func lastName(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// failed reports whether the first iteration of l had the failure.
func failed(l *probe.Loop, e probe.Error) bool {
	return slices.ContainsFunc(l.Windows[0].Counts, func(c probe.Count) bool { return c.Block == e.Block })
}

// makesErrors reports whether an error is the product of the function that
// starts with the given block, rather than its failure.
func makesErrors(f *instrument.File, entry int, name string) bool {
	straight := f.Blocks[entry+1].Kind == instrument.Failure
	return fault.Says(name, "err", "error", "errors", "errorf", "wrap", "wrapf", "unwrap", "cause") ||
		straight && fault.Says(name, "new", "with", "join", "as", "to", "from")
}

// namesError reports whether the name of a sub-benchmark quotes the error.
func (t *trace) namesError(e probe.Error) bool {
	_, sub, _ := strings.Cut(t.name, "/")
	return slices.ContainsFunc(fault.Words(sub), func(w string) bool { return len(w) > 3 && fault.Says(e.Text, w) })
}

// spentIn reports whether most of an iteration's work outside test code is done
// in a call on the given line.
func (t *trace) spentIn(call probe.Frame) bool {
	in, all := 0, 0
	for _, s := range t.long.Samples {
		if f, _ := t.runner.binary.Block(s.Block); f.Test {
			continue
		}
		all++
		if slices.ContainsFunc(s.Frames, func(f probe.Frame) bool { return f.File == call.File && f.Line == call.Line }) {
			in++
		}
	}
	return 2*in >= all
}
