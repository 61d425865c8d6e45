// Package probe runs inside an audited test binary, and records what one
// benchmark does there.
//
// Its source is compiled into that binary, where every counted package imports
// it. It can therefore import nothing but runtime, sync and sync/atomic, and
// package testing hands it what else it needs. The audit itself imports it
// for the types that the two exchange, and for the source.
package probe

import "embed"

// Source holds the files that are compiled into an audited binary.
//
//go:embed count.go record.go session.go wire.go
var Source embed.FS

// Testing is the file that connects package testing to the probe.
//
//go:embed testing.go.txt
var Testing []byte

// Prologues holds the statements by which functions of package testing call
// into [Testing].
var Prologues = map[string]string{
	"testing.(*B).Run":            "f = perfvetWrap(f); defer perfvetLeave(b)",
	"testing.(*B).StartTimer":     "if perfvetStartTimer(b) { return }",
	"testing.(*B).StopTimer":      "if perfvetStopTimer(b) { return }",
	"testing.(*B).ResetTimer":     "if perfvetResetTimer(b) { return }",
	"testing.(*B).SetParallelism": "if b == perfvet.b { return }",
	"testing.(*B).Loop":           "if b == perfvet.b { return perfvetLoop(b) }",
	"testing.(*PB).Next":          "perfvetNext()",
}
