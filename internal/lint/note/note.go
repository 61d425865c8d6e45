// Package note lets a check say why it kept quiet, for perfvet -v.
package note

import (
	"fmt"

	"golang.org/x/tools/go/analysis"
)

// A Note is a reason for which a check reported nothing on a benchmark.
type Note struct {
	Benchmark string // in full, as in "BenchmarkGet/small"
	Check     string
	Kind      Kind
	Reason    string
}

// A Kind tells a judgement from the lack of one.
type Kind string

// The kinds of note, as they are printed.
const (
	KindExcused Kind = "excused" // it looks faulty, and something explains that
	KindGaveUp  Kind = "gave up" // the check could not tell
)

// Sink is the key under which a driver that wants notes puts a func(Note) in
// [analysis.Pass.ResultOf]. It never runs, so other drivers collect none.
var Sink = &analysis.Analyzer{Name: "note"}

// Excused notes that pass would have reported the benchmark but for a reason.
func Excused(pass *analysis.Pass, benchmark, format string, args ...any) {
	add(pass, benchmark, KindExcused, format, args)
}

// GaveUp notes that pass could not judge the benchmark.
func GaveUp(pass *analysis.Pass, benchmark, format string, args ...any) {
	add(pass, benchmark, KindGaveUp, format, args)
}

func add(pass *analysis.Pass, benchmark string, kind Kind, format string, args []any) {
	if sink, ok := pass.ResultOf[Sink].(func(Note)); ok {
		sink(Note{benchmark, pass.Analyzer.Name, kind, fmt.Sprintf(format, args...)})
	}
}
