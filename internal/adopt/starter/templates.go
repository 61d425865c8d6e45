package starter

import "text/template"

// trial runs calls until one works. Each is made as often as the test will make
// it, since one that registers something works only once.
var trial = template.Must(template.New("").Parse(`package perf

import (
	"fmt"
	"os"
	"testing"
	"time"
{{range .Std}}	{{.}}
{{end}}{{range .Own}}	{{.}}
{{end}})

var calls = []func() bool{
{{range .Data}}	func() bool {
		{{.Assigned}}
		{{if .Has "result"}}_ = result{{end}}
		return {{if .Has "err"}}err == nil{{else}}true{{end}}
	},
{{end}}}

func TestTrial(*testing.T) {
	for i, call := range calls {
		fmt.Printf("\nperfvet tries %d\n", i)
		timer := time.AfterFunc(2*time.Second, func() { os.Exit(1) })
		if works(call) {
			fmt.Printf("\nperfvet takes %d\n", i)
			return
		}
		timer.Stop()
	}
}

func works(call func() bool) bool {
	defer func() { _ = recover() }() // a sample argument may well be out of range
	for range 16 {
		if !call() {
			return false
		}
	}
	return true
}
`))

var test = template.Must(template.New("").Parse(`// Package perf holds the performance tests of the module above. It is a module
// of its own, so that they add nothing to that one's requirements.
package perf

import (
	"testing"
{{range .Std}}	{{.}}
{{end}}
	"github.com/perfvet/perfvet/perftest"
{{range .Own}}	{{.}}
{{end}})
{{with .Data}}{{if .Name}}
// scenario is a start: make it do what your users do, on input like theirs.
// All of it is timed, apart from what runs in s.Setup.
func scenario(s *perftest.S) {
	for range s.Steps(8) {
		s.Phase("call", func() {
			{{.Assigned}}
			{{- if .Has "err"}}
			if err != nil {
				s.Fatal(err)
			}
			{{- end}}
			{{- if .Has "result"}}
			perftest.Keep(result)
			{{- end}}
		})
	}
}

// Test{{.Name}} checks the path taken, and prints times and allocations under -v.
// To hold one of those, add a check such as perftest.Allocs().AtMost(1000).
func Test{{.Name}}(t *testing.T) {
	perftest.Run(t, scenario, perftest.Takes({{.Func}}))
}

// Benchmark{{.Name}} is what perfvet compare measures.
func Benchmark{{.Name}}(b *testing.B) { perftest.Run(b, scenario) }
{{else}}
// scenario is to do what your users do, on input like theirs.
// All of it is timed, apart from what runs in s.Setup.
func scenario(s *perftest.S) {
	for range s.Steps(8) {
		s.Phase("call", func() {})
	}
}

func TestScenario(t *testing.T) {
	t.Skip("the scenario calls nothing yet")
	perftest.Run(t, scenario, perftest.Allocs().AtMost(1000))
}
{{end}}{{end}}`))
