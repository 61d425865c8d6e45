// Package results defines what perftest keeps under PERFTEST_OUT, and what
// perfvet compare keeps under -o: one text file a package, in Go's benchmark
// format, to which every run appends.
//
//	goos: linux
//	goarch: amd64
//	pkg: example.com/filter
//	cpu: AMD EPYC
//	BenchmarkRules-2  120  2012000 ns/op  2630000 cold-ns/op  19000 steady-ns/op ...
//	# perftest {"version":1,"name":"BenchmarkRules-2",...}
//
// A test TestRules is kept as BenchmarkTestRules, the arms of a comparison as
// .../arm=base and .../arm=variant, and the sizes of a series as .../n=256.
// Whatever is not a number follows its line as a [Note], which benchstat skips.
// The start time and the commit are in the note too: as configuration lines
// they would stop benchstat from comparing two runs.
package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// Version is the version of the note format.
const Version = 1

const notePrefix = "# perftest "

// A Record is one benchmark line and its note.
type Record struct {
	Iterations int
	Values     []Value
	Note
}

// A Value is one figure of a benchmark line.
type Value struct {
	Value float64
	Unit  string
}

// A Note holds what a benchmark line cannot.
type Note struct {
	Version int       `json:"version"`
	Name    string    `json:"name"`             // the line's first field, such as BenchmarkRules/n=8-2
	Started time.Time `json:"started,omitzero"` // when the test binary started
	Commit  string    `json:"commit,omitempty"` // 12 hex digits
	Build   string    `json:"build,omitempty"`  // 12 hex digits of the SHA-256 of the test binary
	Rerun   string    `json:"rerun,omitempty"`  // a shell command that repeats the measurement

	Phases      []Phase      `json:"phases,omitempty"`   // in the order in which they first ran
	Checks      []Check      `json:"checks,omitempty"`   // those on a whole comparison or series are on its last record
	Shapes      []Shape      `json:"shapes,omitempty"`   // most FLOPs first
	Profiles    []string     `json:"profiles,omitempty"` // relative to the file's folder, with forward slashes
	Predictions []Prediction `json:"predictions,omitempty"`
	Rooflines   []Roofline   `json:"rooflines,omitempty"`
}

// A Phase names a part of an episode; [PhaseUnit] gives its units.
type Phase struct {
	Name      string `json:"name"`
	Reference bool   `json:"reference,omitempty"` // outside the episode's total
	Path      string `json:"path,omitempty"`      // ACTIVE or STALE, where SamePath gave evidence
}

// A Verdict is the outcome of a check.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// A Check is one judged limit.
type Check struct {
	Check   string  `json:"check"` // as declared: Overhead().AtMost(0.05)
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"` // one line: the value, its interval if any, and the limit
}

// A Shape is the tally of one size of matrix product in one episode.
type Shape struct {
	Kind  string `json:"kind"`
	M     int    `json:"m"`
	N     int    `json:"n"`
	K     int    `json:"k"`
	Calls uint64 `json:"calls"`
	FLOPs uint64 `json:"flops"`
}

// A Prediction holds a model against measurement.
type Prediction struct {
	Metric string  `json:"metric"`           // as declared: Time().Warm()
	Unit   string  `json:"unit"`             // of the points: ns, B, calls, ...
	Factor float64 `json:"factor"`           // the largest allowed ratio, either way
	Fitted float64 `json:"fitted,omitempty"` // the fitted constant, already in Predicted
	Points []Point `json:"points"`
}

// A Point is one size of a [Prediction].
type Point struct {
	N         int     `json:"n"`
	Predicted float64 `json:"predicted"`
	Measured  float64 `json:"measured"`
}

// A Roofline places an episode or a phase under a machine's ceilings.
type Roofline struct {
	Phase     string  `json:"phase,omitempty"`
	Peak      float64 `json:"peak"`      // FLOP/s
	Bandwidth float64 `json:"bandwidth"` // B/s
	Intensity float64 `json:"intensity"` // FLOP/B
	Achieved  float64 `json:"achieved"`  // FLOP/s
}

// Ceiling returns the most FLOP/s that the machine allows at this intensity.
func (r Roofline) Ceiling() float64 { return min(r.Peak, r.Intensity*r.Bandwidth) }

// Bound returns "compute bound" or "memory bound".
func (r Roofline) Bound() string {
	if r.Intensity*r.Bandwidth < r.Peak {
		return "memory bound"
	}
	return "compute bound"
}

// ParseNote reads one line of a results file. ok is false if it is not a note.
func ParseNote(line []byte) (n Note, ok bool, err error) {
	text, ok := bytes.CutPrefix(line, []byte(notePrefix))
	if !ok {
		return Note{}, false, nil
	}
	if err := json.Unmarshal(text, &n); err != nil {
		return Note{}, true, fmt.Errorf("unreadable perftest note: %w", err)
	}
	if n.Version < 1 || n.Version > Version {
		return Note{}, true, fmt.Errorf("perftest note has version %d, and this perfvet reads up to %d", n.Version, Version)
	}
	return n, true, nil
}
