package stats

import (
	"math"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// A Look is what the clock has shown of a ratio so far.
type Look struct {
	Verdict  results.Verdict // Pass or Fail only once it is shown, at the full confidence
	Estimate float64
	Error    float64 // the standard error of the estimate's logarithm
	Samples  int     // independent ones
}

// A Basis is the measure that decided a verdict. Its text is part of the JSON output.
type Basis string

// The measures.
const (
	ByInstructions Basis = "instructions"
	ByTime         Basis = "time"
	ByAllocations  Basis = "allocations"
	ByCalls        Basis = "calls" // to a mark or function, in a perftest benchmark
)

// The samples that the clock gets before instructions decide.
const (
	ShortLook = 3 // before a pass
	longLook  = 5 // before a failure, since a false one costs more trust

	// After this many, an estimate within its error of the limit leans neither way.
	patientLook = 8
)

// Weigh is the rule for whether a ratio of costs is at most limit, given the
// verdict on its instructions and a look at its time.
//
//   - What the clock has shown stands: time is what users feel.
//   - Otherwise instructions decide, once the clock has had a short look. While
//     it leans the other way it goes on, since a sleep, a lock or a cache miss
//     adds no instructions, and some instructions take no time.
//
// instructions is Inconclusive where they are not counted, unsteady or too near
// the limit. last says that the clock will get no more samples. The verdict is
// Inconclusive, with no basis, while the clock is to go on or if neither can tell.
func Weigh(limit float64, instructions results.Verdict, clock Look, last bool) (results.Verdict, Basis) {
	switch {
	case clock.Verdict == instructions && instructions != results.Inconclusive:
		return instructions, ByInstructions
	case clock.Verdict == results.Pass, clock.Verdict == results.Fail:
		return clock.Verdict, ByTime
	case instructions != results.Pass && instructions != results.Fail:
		return results.Inconclusive, ""
	}
	against, fewest := math.Log(clock.Estimate/limit), ShortLook // how far the clock leans from the instructions
	if instructions == results.Fail {
		against, fewest = -against, longLook
	}
	// A clock that cannot tell the limit from no change will not settle it soon.
	var slack float64
	if coarse := clock.Error > math.Abs(math.Log(limit)); clock.Samples >= patientLook || coarse && clock.Samples >= longLook {
		slack = clock.Error
	}
	switch {
	case clock.Samples >= fewest && against <= slack:
		return instructions, ByInstructions
	case !last:
		return results.Inconclusive, ""
	case instructions == results.Pass && (clock.Samples == 0 || against > 3*clock.Error):
		// The clock never looked, or was cut off on its way to showing a regression.
		return results.Inconclusive, ""
	}
	return instructions, ByInstructions
}

// Far is the factor by which a time must be past its limit to be beyond the
// noise of a busy machine.
const Far = 1.15

// Judge says whether the whole interval is at most limit, or all of it above.
func (i Interval) Judge(limit float64) results.Verdict {
	switch {
	case i.Low > limit:
		return results.Fail
	case i.High <= limit:
		return results.Pass
	}
	return results.Inconclusive
}
