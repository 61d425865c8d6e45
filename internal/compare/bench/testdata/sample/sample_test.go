package sample

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"testing"
	"time"
)

func BenchmarkLate(b *testing.B) {
	time.Sleep(100 * time.Millisecond)
	if err := os.WriteFile(os.Getenv("READY"), nil, 0o666); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
	}
}

func BenchmarkEarly(b *testing.B) {
	for b.Loop() {
		if _, err := os.Stat(os.Getenv("READY")); err != nil {
			b.Fatal("timed before the other side was ready")
		}
	}
	b.ReportMetric(float64(runtime.NumCPU()), "processors")
	b.ReportMetric(float64(runtime.GOMAXPROCS(0)), "procs")
	status, _ := os.ReadFile("/proc/thread-self/status")
	if regexp.MustCompile(`Cpus_allowed_list:\s+\d+\n`).Match(status) {
		b.ReportMetric(1, "allowed")
	}
}

func BenchmarkToggles(b *testing.B) {
	for range b.N {
		b.StopTimer()
		b.StartTimer()
		spin(1e6)
	}
}

func BenchmarkDelegates(b *testing.B) {
	for b.Loop() {
		done := make(chan bool)
		go func() { spin(2e7); close(done) }()
		<-done
	}
}

func BenchmarkHangs(b *testing.B) { time.Sleep(time.Hour) }

var _, _ = os.Open("early")

func BenchmarkStarts(b *testing.B) { exec.Command("/bin/sh", "-c", ":").Run() }

func BenchmarkCrashes(b *testing.B) { panic("no") }

// Each times the same work, and does much more that is not to be counted.
func BenchmarkCounted(b *testing.B) {
	const work, more = 1e5, 1e6
	b.Run("Loop", func(b *testing.B) {
		spin(more)
		for b.Loop() {
			spin(work)
		}
		spin(more)
	})
	b.Run("N", func(b *testing.B) {
		spin(more)
		b.StopTimer()
		b.ResetTimer()
		b.StartTimer()
		for range b.N {
			spin(work)
		}
	})
	b.Run("Paused", func(b *testing.B) {
		for range b.N {
			spin(work / 2)
			b.StopTimer()
			spin(work)
			b.StartTimer()
			spin(work / 2)
		}
	})
	b.Run("Parallel", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				spin(work)
			}
		})
	})
	b.Run("TimedSetup", func(b *testing.B) {
		spin(more)
		for range b.N {
			spin(work)
		}
	})
}

// The two meet the same cache of types, which the first is too short to fill.
func BenchmarkSwitches(b *testing.B) {
	for _, name := range []string{"Few", "Many"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				switch value.(type) {
				case interface{ Close() error }, interface{ Len() int }, interface{ Error() string }:
					b.Fatal("it has no methods")
				}
				value = new([4]*int)
			}
		})
	}
}

var value any = new([4]*int)

var sink int

//go:noinline
func spin(n int) {
	for i := range n {
		sink += i
	}
}
