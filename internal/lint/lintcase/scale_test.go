//go:build calibrate

package lintcase

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/lint/driver"
	"github.com/perfvet/perfvet/internal/run/clock"
)

// BenchmarkScale lints a module of the cases, and one of ten times as many, and
// reports the ratio of their CPU times without the go command's.
// It takes minutes, and so has a build tag.
func BenchmarkScale(b *testing.B) {
	cases := Read(b, casesDir)
	seconds := func(n int) float64 {
		dir := unpack(b, copies(cases, n)) // a new folder, of which nothing is cached
		var watch clock.Stopwatch
		watch.Start()
		_, err := driver.Run(b.Context(), driver.Config{Dir: dir, Patterns: []string{"./..."}, Analyzers: analyzers.All()})
		require.NoError(b, err)
		return watch.Stop().CPU.Seconds()
	}
	for b.Loop() {
		one, ten := seconds(2), seconds(20)
		b.ReportMetric(one, "small-cpu-s")
		b.ReportMetric(ten, "large-cpu-s")
		b.ReportMetric(ten/one, "ratio")
	}
}

func copies(cases []*Case, n int) []*Case {
	var all []*Case
	for i := range n {
		for _, c := range cases {
			all = append(all, c.copyAs(fmt.Sprint(c.Name, "x", i)))
		}
	}
	return all
}
