// Package cpuprofile makes CPU profiles for tests.
package cpuprofile

import (
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"
)

// Of returns a profile with so many samples of each stack. A stack is written
// outermost first, with a space between its frames. A frame is the name of a
// function, with "@" and its file if that matters.
func Of(stacks map[string]int64) *pprof.Profile {
	cpu := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}
	p := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: 1e7}
	for stack, n := range stacks {
		sample := &pprof.Sample{Value: []int64{n, n * p.Period}}
		for _, frame := range slices.Backward(strings.Fields(stack)) {
			id := uint64(len(p.Function) + 1)
			name, file, _ := strings.Cut(frame, "@")
			fn := &pprof.Function{ID: id, Name: name, Filename: file}
			loc := &pprof.Location{ID: id, Line: []pprof.Line{{Function: fn}}}
			p.Function, p.Location, sample.Location = append(p.Function, fn), append(p.Location, loc), append(sample.Location, loc)
		}
		p.Sample = append(p.Sample, sample)
	}
	return p
}
