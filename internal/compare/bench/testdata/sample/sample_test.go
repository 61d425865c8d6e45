package sample

import (
	"os"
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

var sink int

func spin(n int) {
	for i := range n {
		sink += i
	}
}
