// Package episode runs one call of a scenario and records it, phase by phase,
// as plain values.
package episode

import (
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/perftest/mark"
)

// A Mode says what is recorded. Each excludes the others, so that counting
// never slows a timed episode.
type Mode byte

// The modes.
const (
	Plain        Mode = iota // nothing; references run
	Time                     // Elapsed, Cost and CPU
	Count                    // calls, allocations, shapes and peak memory
	Repeat                   // Steady, and the Elapsed of references
	CPUProfile               // Profile, labelled by phase, and CPU
	AllocProfile             // Profile
	Instructions             // nothing, but Valgrind counts
)

// An Episode is the record of one call of a scenario. Times are in nanoseconds.
type Episode struct {
	Parts []Part // what ran outside any phase, and then the phases as they first ran
	Setup Part   // for the first episode, also the marks hit before it
	Steps int

	PeakRSS int64             `json:",omitempty"`
	Shapes  []mark.ShapeCount `json:",omitempty"`
	Traces  []Trace           `json:",omitempty"`
	Origins []mark.Origin     `json:",omitempty"`

	// Unfinished names the function that started a goroutine in measured code
	// which was still at work when counting had to end.
	Unfinished string `json:",omitempty"`
	// Lingered is how long goroutines went on working after the scenario returned.
	Lingered  time.Duration `json:",omitempty"`
	SetupTime time.Duration `json:",omitempty"` // of a timed episode

	// With thousands of runs, reading a meter for each would take too long. Then
	// the allocations of the parts are Lumped: right only in sum and, if
	// WithSetup, not even so.
	Lumped, WithSetup bool `json:",omitempty"`

	Profile      []byte `json:",omitempty"`
	SetupWorkers bool   `json:",omitempty"` // goroutines started in Setup outlived it
}

// A Part is one phase, over all its runs in an episode.
type Part struct {
	Name       string             `json:",omitempty"`
	Reference  bool               `json:",omitempty"`
	Runs       int                `json:",omitempty"` // of a phase or of setup
	SteadyRuns int                `json:",omitempty"`
	Amounts    map[string]float64 `json:",omitempty"`

	Elapsed []float64 `json:",omitempty"` // by position: first what is outside steps, then groups of steps
	Cost    []float64 `json:",omitempty"` // the same, with the work of other threads
	CPU     float64   `json:",omitempty"`
	Steady  float64   `json:",omitempty"`

	Allocs uint64  `json:",omitempty"`
	Bytes  uint64  `json:",omitempty"`
	Calls  []Calls `json:",omitempty"` // in the order of first calls
}

// A Target is a mark, or else a function by its counter in a counting build.
type Target struct {
	Mark string `json:",omitempty"`
	Func int    `json:",omitempty"` // the counter's number plus one
}

// Calls is how often a target ran.
type Calls struct {
	Target
	N int64
}

// A Trace says when and from where some of a watched target's calls came.
type Trace struct {
	Calls
	Phase string
	Step  int            // -1 outside steps
	From  string         // empty for calls past the first ten thousand
	Stack []symtab.Place // likewise; innermost first, without the harness
}

// A Selection is the parts of an episode that a metric covers.
type Selection []Part

// In selects one phase or, for "", the whole episode less its references.
func (e *Episode) In(phase string) Selection {
	var sel Selection
	for _, p := range e.Parts {
		if phase == "" && !p.Reference || phase != "" && p.Name == phase {
			sel = append(sel, p)
		}
	}
	return sel
}

// Tells reports whether the episode knows the allocations of what [Episode.In] selects.
func (e *Episode) Tells(phase string) bool { return !e.WithSetup && (phase == "" || !e.Lumped) }

// Phases returns the named parts.
func (e *Episode) Phases() []Part { return e.Parts[1:] }

// Sum adds up one figure of the parts.
func (s Selection) Sum(figure func(Part) float64) (sum float64) {
	for _, p := range s {
		sum += figure(p)
	}
	return sum
}

// Time returns the elapsed time.
func (s Selection) Time() float64 {
	return s.Sum(func(p Part) (t float64) {
		for _, x := range p.Elapsed {
			t += x
		}
		return t
	})
}

// Elapsed returns the elapsed time at each position where anything ran.
func (s Selection) Elapsed() []float64 {
	return s.byPosition(func(p Part) []float64 { return p.Elapsed })
}

// Cost is like Elapsed, with the work of other threads.
func (s Selection) Cost() []float64 { return s.byPosition(func(p Part) []float64 { return p.Cost }) }

func (s Selection) byPosition(times func(Part) []float64) []float64 {
	sums := make([]float64, maxPositions)
	for _, p := range s {
		for i, t := range times(p) {
			sums[i] += t
		}
	}
	if sums = slices.DeleteFunc(sums, func(t float64) bool { return t == 0 }); len(sums) == 0 {
		return []float64{1} // shorter than the clock's tick
	}
	return sums
}

// CPU returns the CPU time of all threads.
func (s Selection) CPU() float64 { return s.Sum(func(p Part) float64 { return p.CPU }) }

// Steady returns the settled time of the steady phases.
func (s Selection) Steady() float64 { return s.Sum(func(p Part) float64 { return p.Steady }) }

// SteadyRuns returns how many times Steady was called.
func (s Selection) SteadyRuns() int {
	return int(s.Sum(func(p Part) float64 { return float64(p.SteadyRuns) }))
}

// Allocs returns the number of allocations.
func (s Selection) Allocs() float64 { return s.Sum(func(p Part) float64 { return float64(p.Allocs) }) }

// Bytes returns the bytes allocated.
func (s Selection) Bytes() float64 { return s.Sum(func(p Part) float64 { return float64(p.Bytes) }) }

// Amount returns the sum added under unit.
func (s Selection) Amount(unit string) float64 {
	return s.Sum(func(p Part) float64 { return p.Amounts[unit] })
}

// Units returns the units under which anything was added, sorted.
func (s Selection) Units() []string {
	var units []string
	for _, p := range s {
		for u := range p.Amounts {
			units = append(units, u)
		}
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// Calls returns how often t ran.
func (s Selection) Calls(t Target) (n int64) {
	for _, p := range s {
		for _, c := range p.Calls {
			if c.Target == t {
				n += c.N
			}
		}
	}
	return n
}

// Targets returns all that ran, each once.
func (s Selection) Targets() []Target {
	var targets []Target
	seen := map[Target]bool{}
	for _, p := range s {
		for _, c := range p.Calls {
			if !seen[c.Target] {
				seen[c.Target] = true
				targets = append(targets, c.Target)
			}
		}
	}
	return targets
}
