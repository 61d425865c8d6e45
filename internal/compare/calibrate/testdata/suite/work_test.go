package work

import "testing"

func BenchmarkSort(b *testing.B)   { run(b, Sorts()) }
func BenchmarkJSON(b *testing.B)   { run(b, JSONs()) }
func BenchmarkRegexp(b *testing.B) { run(b, Regexps()) }

func run(b *testing.B, tasks []Task) {
	for _, task := range tasks {
		b.Run(task.Name, func(b *testing.B) {
			for b.Loop() {
				task.Run()
			}
			// Allocations would give the change away, and times are on trial.
			b.ReportMetric(0, "allocs/op")
			b.ReportMetric(0, "B/op")
		})
	}
}
