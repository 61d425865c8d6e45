// Package probe runs inside an audited test binary, and records what one
// benchmark and its sub-benchmarks do there.
//
// Its source is compiled into that binary, where every counted package imports
// it. It can therefore import nothing but runtime, sync and unsafe, and package
// testing hands it what else it needs. The audit itself imports it for the
// types that the two exchange, and for the source.
package probe

import (
	"embed"
	"io/fs"

	"github.com/perfvet/perfvet/internal/run/hook"
	"github.com/perfvet/perfvet/internal/run/instrument"
)

// source holds the files that are compiled into an audited binary. This one is not among them.
//
//go:embed budget.go count.go flush.go loop.go record.go session.go tally.go wire.go
var source embed.FS

//go:embed testing.go.txt
var testingSource []byte

// Hook adds the probe to a build, and connects package testing to it.
var Hook = hook.Hook{
	Source:   testingSource,
	Packages: map[string]fs.FS{instrument.ProbePath: source},
	Replace:  map[string]string{"runtime.GC()": "perfvetGC()"},
	Prologues: map[string]string{
		"testing.(*B).Run":            "f = perfvetWrap(b, f)",
		"testing.(*B).StartTimer":     "if b == perfvet.b { perfvet.session.SetTimer(true); return }",
		"testing.(*B).StopTimer":      "if b == perfvet.b { perfvet.session.SetTimer(false); return }",
		"testing.(*B).ResetTimer":     "if b == perfvet.b { perfvet.session.ResetTimer(); return }",
		"testing.(*B).ReportMetric":   "if b == perfvet.b { perfvet.session.Reported() }",
		"testing.(*B).SetBytes":       "if b == perfvet.b { perfvet.session.Claim(int(n)) }",
		"testing.(*B).SetParallelism": "if b == perfvet.b { return }",
		"testing.(*B).Loop":           "if b == perfvet.b { return perfvetLoop(b) }",
		"testing.(*PB).Next":          "if perfvet.b != nil { return perfvetNext(pb) }",
	},
}
