package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/instrument"
	"github.com/perfvet/perfvet/internal/model"
)

// failureWords are those by which a name says that a failure is the subject.
var failureWords = strings.Fields(`err errs error errors errorf fail fails failed failure failing reject rejected
	invalid illegal bad wrong malformed corrupt corrupted broken garbage truncated incomplete mismatch unsupported
	miss missing absent unknown nonexistent notfound no not non none without empty nil negative overflow too exceeded
	cancel canceled cancelled timeout expired closed full denied forbidden unauthorized duplicate conflict eof`)

// errorPath finds a benchmark that spends its iterations in a call that always
// returns an error, which nothing looks at.
func (t *trace) errorPath() (fault, bool) {
	if t.cold == nil || len(t.long.Windows) < 2 || model.Says(t.name, failureWords...) {
		return fault{}, false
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
		entry, caller, callee := f.Base+b.Parent, t.locate(e.Caller), instrument.Dotted(b.Func)
		switch {
		case counts[e.Block] < n || counts[e.Block] < counts[entry]:
			continue // some iteration does not fail, or some call succeeds
		case e.Text == "EOF" && t.failedFirst(e) || caller.file == nil || t.benchmark.careful[line{caller.file.Path, caller.Line}]:
			continue
		case makesErrors(f, b.Parent, callee) || t.namesError(e) || !t.spentIn(e.Caller):
			continue
		}
		found := fault{
			check: errorpath, at: caller.position(),
			message: fmt.Sprintf("every iteration ends in an error from %s: %q\nno call succeeded; %s", shortName(callee), clip(e.Text), t.contrast()),
			related: []finding.Related{{Position: finding.Position{File: f.Path, Line: b.Line}, Message: "the function that fails"}},
		}
		if !t.failedFirst(e) {
			found.check = carryover
			found.message = fmt.Sprintf("%s succeeds in the first iteration, and later ones end in an error: %q\n%s",
				shortName(callee), clip(e.Text), t.contrast())
		}
		return found, true
	}
	return fault{}, false
}

// failedFirst reports whether the very first iteration had the error too.
func (t *trace) failedFirst(e probe.Error) bool {
	return slices.ContainsFunc(t.cold.Windows[0].Counts, func(c probe.Count) bool { return c.Block == e.Block })
}

// makesErrors reports whether an error is the product of the function that
// starts with the given block, rather than its failure.
func makesErrors(f *instrument.File, entry int, name string) bool {
	short := shortName(name)
	straight := f.Blocks[entry+1].Kind == instrument.Failure
	return model.Says(short, "err", "error", "errors", "errorf", "wrap", "wrapf", "unwrap", "cause") ||
		straight && model.Says(short, "new", "with", "join", "as", "to", "from")
}

// namesError reports whether the name of a sub-benchmark quotes the error.
func (t *trace) namesError(e probe.Error) bool {
	_, sub, _ := strings.Cut(t.name, "/")
	return slices.ContainsFunc(model.Words(sub), func(w string) bool { return len(w) > 3 && model.Says(e.Text, w) })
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
