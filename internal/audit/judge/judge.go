// Package judge finds faults in what benchmarks ran. It compares the later
// iterations of each with its first, with its setup, with its siblings and with
// production, by [fault.Forks], and reports a difference that nothing explains.
// It runs nothing.
package judge

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/audit/workload"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/text/human"
)

// The checks that an audit reports under.
const (
	warmonly  = "warmonly"
	carryover = "carryover"
	loopcount = "loopcount"
	errorpath = "errorpath"
	stalepath = "stalepath"
	timer     = "timer"
)

// A Package is the evidence about the benchmarks of one package.
type Package struct {
	Path     string
	Traces   []*collect.Trace   // of those that were run, in order
	Names    []string           // of its top-level benchmarks, run or not
	Workload *workload.Workload // nil if there is none
	Source   Source

	names []string // those, and the full names of the traces
}

// Source says what reading the module's production code shows.
type Source interface {
	// Misses looks for code that pays for what a cache saves the benchmark. If
	// there is none, hits says whether production is seen to get the same saving.
	Misses(cause.Cause) (witness *finding.Related, hits bool)
	// BuildsOnce returns the evidence that production calls a constructor just once, or nil.
	BuildsOnce(*block.Func) *finding.Related
}

// A Verdict is the judgement of one benchmark.
type Verdict struct {
	Finding *finding.Finding // nil if no fault was found
	// Doubt says that a longer run, alone in a fresh process, is to decide. That
	// rules out chance, work that recurs only rarely, and the effect of siblings.
	Doubt bool
	// Excuses say why differences that were seen are no fault.
	Excuses []string
	// Unused names the feature that the benchmark times and the workload does not use, if any.
	Unused string
}

// A flaw is a finding that does not yet know its benchmark.
type flaw struct {
	check   string
	at      finding.Position
	message string
	related []finding.Related
}

// A judge judges one trace.
type judge struct {
	*collect.Trace
	pkg     *Package
	name    fault.Benchmark
	calls   []work.Call // what its later iterations call, with the most work first
	excuses []string
	unused  string
}

// Judge judges a trace that has counts. It need not be among p.Traces.
func (p *Package) Judge(t *collect.Trace) Verdict {
	j := p.newJudge(t)
	// Each rule would explain what those after it see, so one slip is reported once.
	rules := []struct {
		find  func() *flaw
		doubt bool
	}{
		{j.assignedCount, false}, {j.untimedLoop, false}, {j.ignoredCount, true}, {j.sizedByCount, true},
		{j.skippedWork, true}, {j.failingCall, true}, {j.drainedSource, true}, {j.growth, true}, {j.addedWork, true},
		{j.idleCall, false}, {j.unusedSetting, false}, {j.twin, false}, {j.unusedSize, false}, {j.copied, false},
		{j.toggledTimer, false}, {j.builtInLoop, false},
		{j.missedInProduction, false}, {j.rebuiltInProduction, false}, {j.stale, false},
	}
	for _, rule := range rules {
		if f := rule.find(); f != nil {
			top, sub, _ := strings.Cut(t.Name, "/")
			return Verdict{Doubt: rule.doubt, Finding: &finding.Finding{
				Check: f.check, Package: p.Path, Benchmark: top, Sub: sub, Position: f.at, Message: f.message, Related: f.related,
			}}
		}
	}
	return Verdict{Doubt: j.rising() || j.stillFilling(), Excuses: j.excuses, Unused: j.unused}
}

func (p *Package) newJudge(t *collect.Trace) *judge {
	if p.names == nil {
		p.names = slices.Clone(p.Names)
		for _, other := range p.Traces {
			if strings.Contains(other.Name, "/") {
				p.names = append(p.names, other.Name)
			}
		}
	}
	j := &judge{Trace: t, pkg: p, name: fault.Benchmark{Name: t.Name, Siblings: p.names}, calls: t.Later.Calls()}
	if len(j.calls) > 0 {
		j.name.Timed = j.calls[0].Func.Name
	}
	return j
}

// excuse notes why a difference is no fault.
func (j *judge) excuse(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(j.excuses, text) {
		j.excuses = append(j.excuses, text)
	}
}

// declares reports whether the benchmark's name declares one of the intents, and notes the excuse.
func (j *judge) declares(intents ...fault.Intent) bool {
	for _, intent := range intents {
		if phrase, ok := j.name.Declares(intent); ok {
			j.excuse("its name says %q", phrase)
			return true
		}
	}
	return false
}

// sibling returns the first other benchmark with counts for which match holds, or nil.
func (j *judge) sibling(match func(*collect.Trace) bool) *collect.Trace {
	for _, other := range j.pkg.Traces {
		same := other.Name == j.Name && other.Benchmark == j.Benchmark
		if !same && other.Status == collect.Counted && match(other) {
			return other
		}
	}
	return nil
}

// earlierSibling is like sibling for those that come first, so that one of a pair is reported.
func (j *judge) earlierSibling(match func(*collect.Trace) bool) *collect.Trace {
	for _, other := range j.pkg.Traces {
		if other.Name == j.Name && other.Benchmark == j.Benchmark {
			break
		}
		if other.Status == collect.Counted && match(other) {
			return other
		}
	}
	return nil
}

// Contrast gives the work of the first iteration of t and of later ones.
func Contrast(t *collect.Trace) string {
	text := fmt.Sprintf("first iteration %s, later ones %s", statements(t.First.Statements), number(t.Later.Statements))
	if t.First.Allocs >= 2*t.Later.Allocs+20 && t.First.Statements < 3*t.Later.Statements {
		text += fmt.Sprintf("; %s allocations, then %s", number(t.First.Allocs), number(t.Later.Allocs))
	}
	return text
}

// number formats a count, or a mean of counts.
func number[T int | float64](x T) string { return human.Number(math.Round(float64(x))) }

func statements[T int | float64](x T) string {
	return human.Plural(int(math.Round(float64(x))), "statement")
}
