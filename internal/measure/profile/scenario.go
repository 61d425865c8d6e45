package profile

import (
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/run/funcname"
)

// PhaseLabel is the label of a scenario's CPU samples. Its value is the name of
// a phase, or one of the others here.
const (
	PhaseLabel = "phase"
	NoPhase    = "(no phase)"
	Setup      = "(setup)"
	Harness    = "(harness)"
)

// ScenarioCPU parses a CPU profile of a scenario and drops setup and the harness.
// A goroutine keeps the label of the part that started it, so if workers
// outlived setup their samples are kept: they are doing the phases' work.
func ScenarioCPU(data []byte, setupWorkers bool) (*Profile, error) {
	p, err := pprof.ParseData(data)
	if err != nil {
		return nil, err
	}
	var kept, unlabelled []*pprof.Sample
	var labelled, measured int64
	for _, s := range p.Sample {
		if len(s.Label[PhaseLabel]) == 0 {
			unlabelled = append(unlabelled, s)
			continue
		}
		labelled += s.Value[count]
		if slices.ContainsFunc(Stack(s), bookkeeping) {
			continue
		}
		switch s.Label[PhaseLabel][0] {
		case Harness:
			continue
		case Setup:
			if !setupWorkers || slices.ContainsFunc(Stack(s), inHarness) {
				continue
			}
			s.Label[PhaseLabel] = []string{NoPhase}
		}
		measured += s.Value[count]
		kept = append(kept, s)
	}
	// The collector and older goroutines have no label. They serve setup too,
	// so they are kept in proportion.
	var owed int64
	for _, s := range unlabelled {
		if labelled == 0 {
			break
		}
		owed += s.Value[count] * measured
		if n := owed / labelled; n > 0 {
			owed -= n * labelled
			s.Value[count], s.Value[weight] = n, n*p.Period
			kept = append(kept, s)
		}
	}
	p.Sample = kept
	return p.Compact(), nil
}

// bookkeeping reports whether f is the harness's work at the edge of a phase.
func bookkeeping(f *pprof.Function) bool {
	return strings.HasSuffix(f.Name, "episode.(*labeller).move")
}

// ScenarioAllocs parses an allocation profile of a scenario and drops the
// strays that the runtime records at start-up and when profiling is switched.
func ScenarioAllocs(data []byte) (*Profile, error) {
	p, err := pprof.ParseData(data)
	if err != nil {
		return nil, err
	}
	p.Sample = slices.DeleteFunc(p.Sample, func(s *pprof.Sample) bool {
		stack := Stack(s)
		leaf := slices.IndexFunc(stack, func(f *pprof.Function) bool { return !funcname.InRuntime(f.Name) })
		has := func(suffix string) bool {
			return slices.ContainsFunc(stack, func(f *pprof.Function) bool { return strings.HasSuffix(f.Name, suffix) })
		}
		return leaf < 0 || inHarness(stack[leaf]) || has("runtime.doInit") || has("episode.(*Recorder).Setup")
	})
	return p.Compact(), nil
}
