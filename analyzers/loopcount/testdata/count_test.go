package shop

import (
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"
)

func BenchmarkOnce(b *testing.B) { // want `the work is the same whatever b.N is`
	Fib(20)
}

func thousand(b *testing.B, op func(int) string) {
	b.Helper()
	b.ResetTimer()
	for i := range 1000 {
		op(i)
	}
}

func BenchmarkFixedInHelper(b *testing.B) { // want `the work is the same whatever b.N is`
	thousand(b, Label)
}

func BenchmarkOwnWorkOnly(b *testing.B) { // want `the work is the same whatever b.N is`
	m := map[int]int{}
	for i := range 1000 {
		m[i] = i
	}
}

func BenchmarkTableWithoutLoop(b *testing.B) {
	for _, n := range []int{10, 20} {
		b.Run(Label(n), func(b *testing.B) { Fib(n) }) // want `the work is the same whatever b.N is`
	}
}

func BenchmarkLoopRoundRun(b *testing.B) {
	for range b.N {
		b.Run("fib", func(*testing.B) { Fib(9) }) // want `the work is the same whatever b.N is`
	}
}

func BenchmarkOnlyLogsN(b *testing.B) { // want `the work is the same whatever b.N is`
	b.Logf("%d iterations", b.N)
	Fib(20)
}

func BenchmarkOwnMetric(b *testing.B) {
	start := time.Now()
	Fib(20)
	b.ReportMetric(float64(time.Since(start)), "ns/op")
}

func BenchmarkPrintsRate(b *testing.B) {
	start := time.Now()
	Fib(20)
	fmt.Printf("%.0f a second\n", 1/time.Since(start).Seconds())
}

func BenchmarkLogsElapsed(b *testing.B) {
	start := time.Now()
	Fib(20)
	b.Logf("took %v", time.Since(start))
}

func BenchmarkLogsHeap(b *testing.B) {
	Fib(20)
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.Log(stats.HeapInuse)
}

func BenchmarkLogsChild(b *testing.B) {
	out, _ := exec.Command("go", "test", "-bench=.", "./generated").Output()
	b.Logf("%s", out)
}

func BenchmarkPrintsResult(b *testing.B) { // want `the work is the same whatever b.N is`
	fmt.Printf("%d\n", Fib(20))
}

func BenchmarkLongCountdown(b *testing.B) {
	const n = 10_000_000
	for i := n - 1; i >= 0; i-- {
		_ = fmt.Sprint(i)
	}
}

func BenchmarkShortCountdown(b *testing.B) { // want `the work is the same whatever b.N is`
	for i := 1000; i > 0; i-- {
		_ = fmt.Sprint(i)
	}
}

func BenchmarkSkipped(b *testing.B) {
	b.Skip("too slow")
	Fib(50)
}

func BenchmarkEmpty(b *testing.B) {}

type harness struct{ b *testing.B }

func (h harness) run(op func()) {
	for range h.b.N {
		op()
	}
}

func BenchmarkHarness(b *testing.B) { harness{b}.run(func() { Fib(9) }) }

func BenchmarkCountdown(b *testing.B) {
	for left := b.N; left > 0; left-- {
		Fib(9)
	}
}

func BenchmarkAssigned(b *testing.B) {
	b.N = 100 // want `b.N is assigned`
	for range b.N {
		Fib(9)
	}
}

func limit(b *testing.B, most int) {
	if b.N > most {
		b.N = most // want `b.N is assigned`
	}
}

func BenchmarkAssignedInHelper(b *testing.B) {
	limit(b, 100)
	for range b.N {
		Fib(9)
	}
}

func BenchmarkResultIsNoB(b *testing.B) {
	var r testing.BenchmarkResult
	for b.Loop() {
		r.N = Fib(9)
	}
}

func fibs(n int) {
	for range n {
		Fib(9)
	}
}

func BenchmarkBorrowedThroughHelper(b *testing.B) {
	b.Run("fib", func(*testing.B) { borrowedFibs(b) })
	b.Run("own", func(b *testing.B) { fibs(b.N) })
}

func borrowedFibs(b *testing.B) {
	for range b.N { // want `takes its count from the enclosing benchmark`
		Fib(9)
	}
}

func BenchmarkBorrowedCopy(b *testing.B) {
	n := b.N
	b.Run("fib", func(b *testing.B) {
		for range n { // want `takes its count from the enclosing benchmark`
			Fib(9)
		}
	})
}

func BenchmarkNested(b *testing.B) {
	for range b.N {
		for j := 0; j < b.N; j++ { // want `b.N iterations for each one of the loop around it`
			Fib(9)
		}
	}
}

func nestedFibs(b *testing.B) {
	for range b.N { // want `b.N iterations for each one of the loop around it`
		Fib(9)
	}
}

func BenchmarkNestedInHelper(b *testing.B) {
	for range b.N {
		nestedFibs(b)
	}
}

func BenchmarkBatches(b *testing.B) {
	for done := 0; done < b.N; done += 100 {
		for i := done; i < min(done+100, b.N); i++ {
			Label(i)
		}
	}
}

func BenchmarkEachWorkerDoesAll(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) { // want `the workers never call pb.Next`
		Fib(9)
	})
}

func BenchmarkNInsideNext(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			for range b.N { // want `b.N iterations for each one of the loop around it`
				Fib(9)
			}
		}
	})
}

func BenchmarkNextOnce(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		if pb.Next() { // want `Next is asked only once`
			Fib(9)
		}
	})
}

func BenchmarkParallelInLoop(b *testing.B) {
	for range b.N {
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() { // want `b.N iterations for each one of the loop around it`
				Fib(9)
			}
		})
	}
}

func BenchmarkSharedOut(b *testing.B) {
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() { fibs(b.N / 4) })
	}
	wg.Wait()
}

func BenchmarkTenth(b *testing.B) {
	for i := 0; i < b.N/10; i++ { // want `the reported time is 10 times too small`
		Fib(9)
	}
}

func BenchmarkTenAtOnce(b *testing.B) {
	for range b.N / 10 {
		Fib(10)
	}
}

func BenchmarkTenInALoop(b *testing.B) {
	for range b.N / 10 {
		for range 10 {
			Fib(9)
		}
	}
}

func BenchmarkPairs(b *testing.B) {
	for range b.N / 2 {
		Fib(8)
		Fib(9)
	}
}

func BenchmarkNamedBatch(b *testing.B) {
	const batch = 64
	for range b.N / batch {
		Fib(9)
	}
}

func BenchmarkListAtOnce(b *testing.B) {
	list := []int{3, 1, 2, 0}
	for range b.N / 8 {
		total(list, list)
	}
}

func total(x, y []int) int { return Fib(len(x) + len(y)) }

func BenchmarkNamedByCount(b *testing.B) {
	name := fmt.Sprintf("run-%d", b.N)
	for b.Loop() {
		Fib(len(name))
	}
}

func BenchmarkReadEarly(b *testing.B) {
	labels := make([]string, b.N) // want `b.N is not the number of iterations until b.Loop has ended`
	for i := 0; b.Loop(); i++ {
		labels[i%len(labels)] = Label(i)
	}
}

func BenchmarkReadAfter(b *testing.B) {
	total := 0
	for b.Loop() {
		total += Fib(9)
	}
	b.ReportMetric(float64(total)/float64(b.N), "fib/op")
}

func BenchmarkBreaks(b *testing.B) {
	for range b.N {
		Fib(9)
		break // want `the loop ends on its first pass`
	}
}

func BenchmarkStopsAtEndOfInput(b *testing.B) {
	inputs := []int{5, 6, 7}
	for i := 0; i < b.N; i++ { // want `the loop stops at len\(inputs\) iterations`
		if i >= len(inputs) {
			break
		}
		Fib(inputs[i])
	}
}

func BenchmarkCapped(b *testing.B) {
	for range min(b.N, 1000) { // want `the loop stops at 1000 iterations`
		Fib(9)
	}
}

func BenchmarkCappedByIf(b *testing.B) {
	n := b.N
	if n > 500 {
		n = 500
	}
	for range n { // want `the loop stops at 500 iterations`
		Fib(9)
	}
}

func BenchmarkCappedInCondition(b *testing.B) {
	inputs := []int{5, 6, 7}
	for i := 0; i < b.N && i < len(inputs); i++ { // want `the loop stops at len\(inputs\) iterations`
		Fib(inputs[i])
	}
}

func BenchmarkWrapsRound(b *testing.B) {
	inputs := []int{5, 6, 7}
	for i := range b.N {
		Fib(inputs[i%len(inputs)])
	}
}

func BenchmarkNeverEntered(b *testing.B) {
	for i := 0; i > b.N; i++ { // want `the loop's condition is false from the start`
		Fib(9)
	}
}

func BenchmarkCounterReused(b *testing.B) {
	for i := 0; i < b.N; i++ {
		for j := 0; j < 8; i++ { // never ends, which needs no linter
			j += Fib(2)
		}
	}
}

func BenchmarkBorrowedWorkers(b *testing.B) {
	b.Run("fib", func(*testing.B) {
		b.RunParallel(func(pb *testing.PB) { // want `the workers take their count from the enclosing benchmark`
			for pb.Next() {
				Fib(9)
			}
		})
	})
}

// One pass takes over a second, so b.N stays 1.
func BenchmarkOneLongPass(b *testing.B) {
	entries := 16 << 20
	m := map[int]string{}
	for i := range entries {
		m[i] = Label(i)
	}
}

func BenchmarkBreaksOutOfSwitch(b *testing.B) {
	for i := range b.N {
		switch {
		case i >= 10:
			break
		}
		Fib(9)
	}
}

func BenchmarkCappedExperiment(b *testing.B) {
	sum := 0
	for range min(b.N, 100) {
		sum += Fib(9)
	}
	b.Logf("ratio %.1f", float64(sum)/100)
}
