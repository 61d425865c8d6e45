package work

import (
	"sync/atomic"
	"testing"
)

func BenchmarkSort(b *testing.B)   { run(b, Sorts()) }
func BenchmarkJSON(b *testing.B)   { run(b, JSONs()) }
func BenchmarkRegexp(b *testing.B) { run(b, Regexps()) }
func BenchmarkMap(b *testing.B)    { run(b, Maps()) }

func BenchmarkParallel(b *testing.B) {
	task := Parallel()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			task.Run()
		}
	})
	hideAllocations(b)
}

func BenchmarkNap(b *testing.B) {
	for b.Loop() {
		Nap()
	}
}

func BenchmarkLock(b *testing.B) {
	var workers atomic.Int32
	b.RunParallel(func(pb *testing.PB) {
		task := Sorts()[0]
		for worker := int(workers.Add(1)); pb.Next(); {
			Guarded(worker, task)
		}
	})
	hideAllocations(b)
}

func BenchmarkWalk(b *testing.B) {
	table := make([]int32, 8<<20)
	for i := 0; i < len(table); i += 1024 {
		table[i] = 1 // gives each page memory of its own
	}
	for at := 0; b.Loop(); {
		at = Walk(table, at)
	}
}

// hideAllocations keeps them from giving a change away, since times are on trial.
func hideAllocations(b *testing.B) {
	b.ReportMetric(0, "allocs/op")
	b.ReportMetric(0, "B/op")
}

func run(b *testing.B, tasks []Task) {
	for _, task := range tasks {
		b.Run(task.Name, func(b *testing.B) {
			for b.Loop() {
				task.Run()
			}
			hideAllocations(b)
		})
	}
}
