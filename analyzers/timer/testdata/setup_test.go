package shop

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand"
	"strconv"
	"sync"
	"testing"
	"time"
)

func findAll(b *testing.B, size int) {
	x := NewIndex(size) // want `this setup is heavy`
	for range b.N {
		x.Find("7")
	}
}

func BenchmarkHeavyInHelper(b *testing.B) { findAll(b, 1_000_000) }

// A benchmark that another runs is reported once.
func BenchmarkAll(b *testing.B) { b.Run("again", BenchmarkHeavyInHelper) }

func BenchmarkLight(b *testing.B) {
	x := NewIndex(100)
	for range b.N {
		x.Find("7")
	}
}

func BenchmarkFewMilliseconds(b *testing.B) {
	data := make([]byte, 1<<20)
	for i := 0; i < 1<<20; i++ {
		data[i] = byte(rand.Intn(256))
	}
	for range b.N {
		_, _ = io.Discard.Write(data)
	}
}

func BenchmarkHeavyBeforeLoop(b *testing.B) {
	x := NewIndex(1_000_000)
	for b.Loop() {
		x.Find("7")
	}
}

func BenchmarkHeavyBeforeRun(b *testing.B) {
	x := NewIndex(1_000_000)
	b.Run("find", func(b *testing.B) {
		for range b.N {
			x.Find("7")
		}
	})
}

func BenchmarkHeavyThenReset(b *testing.B) {
	x := NewIndex(1_000_000)
	b.ResetTimer()
	for range b.N {
		x.Find("7")
	}
}

func BenchmarkFindFresh(b *testing.B) {
	for b.Loop() {
		NewIndex(500).Find("7")
	}
}

func BenchmarkDrop(b *testing.B) {
	for b.Loop() {
		x := NewIndex(500) // Drop changes it
		x.Drop("7")
	}
}

func BenchmarkLen(b *testing.B) {
	for b.Loop() {
		NewDraft(500).Len() // as production does
	}
}

func evens(n int) []int {
	xs := make([]int, n)
	for i := range xs {
		xs[i] = 2 * i
	}
	return xs
}

func BenchmarkSearch(b *testing.B) {
	for i := range b.N {
		Search(evens(1000), i) // want `evens builds the same thing on each iteration and costs far more than Search`
	}
}

func BenchmarkSleeps(b *testing.B) {
	for range b.N {
		Shout("a")
	}
	time.Sleep(100 * time.Millisecond) // want `this teardown is heavy`
}

func BenchmarkSleepsUntimed(b *testing.B) {
	for range b.N {
		Shout("a")
	}
	b.StopTimer()
	time.Sleep(100 * time.Millisecond)
}

func BenchmarkPushPop(b *testing.B) {
	var s Stack[int]
	for i := range b.N {
		s.Push(i)
	}
	for range b.N {
		s.Pop()
	}
}

func BenchmarkPop(b *testing.B) {
	var s Stack[int]
	for i := range b.N { // want `this loop prepares b.N inputs with the timer on`
		s.Push(i)
	}
	for range b.N {
		s.Pop()
	}
}

func BenchmarkFedByHandler(b *testing.B) {
	words := make([]string, b.N)
	time.AfterFunc(0, func() {
		for i := range b.N {
			words[i] = strconv.Itoa(i)
		}
	})
	for i := range b.N {
		Shout(words[i])
	}
}

func BenchmarkUnawaited(b *testing.B) {
	for range b.N {
		go Rank(rand.Perm(100)) // want `nothing waits for these goroutines`
	}
}

func BenchmarkAwaitedUntimed(b *testing.B) {
	var wg sync.WaitGroup
	for range b.N {
		wg.Go(func() { Shout("a") }) // want `waits for these goroutines only once the timer has stopped`
	}
	b.StopTimer()
	wg.Wait()
}

func BenchmarkNamedJob(b *testing.B) {
	var wg sync.WaitGroup
	job := sync.OnceFunc(func() {})
	for range b.N {
		wg.Go(job) // want `waits for these goroutines only once the timer has stopped`
	}
	b.StopTimer()
	wg.Wait()
}

func BenchmarkAwaitedAfterLoop(b *testing.B) {
	var wg sync.WaitGroup
	for range b.N {
		wg.Go(func() { Shout("a") })
	}
	wg.Wait()
}

var payload = make([]byte, 4096)

func BenchmarkUnclosed(b *testing.B) {
	for b.Loop() {
		w := NewSealer(io.Discard) // want `w is never closed or flushed`
		fmt.Fprintf(w, "%x", payload)
	}
}

func BenchmarkUnclosedLines(b *testing.B) {
	for b.Loop() {
		w := NewSealer(io.Discard) // want `w is never closed or flushed`
		w.Add("line")
	}
}

func BenchmarkClosedTooLate(b *testing.B) {
	for b.Loop() {
		w := gzip.NewWriter(io.Discard) // want `w is never closed or flushed`
		defer w.Close()
		w.Write(payload)
	}
}

func BenchmarkClosed(b *testing.B) {
	for b.Loop() {
		w := NewSealer(io.Discard)
		w.Write(payload)
		w.Close()
		buffered := bufio.NewWriter(io.Discard)
		buffered.Write(payload)
		buffered.Flush()
		func() {
			z := gzip.NewWriter(io.Discard)
			defer z.Close()
			z.Write(payload)
		}()
	}
}

func BenchmarkNothingToClose(b *testing.B) {
	for b.Loop() {
		w := NewTee(io.Discard)
		w.Write(payload)
	}
}

func BenchmarkSealerAdd(b *testing.B) {
	for b.Loop() {
		w := NewSealer(io.Discard) // adding is the subject
		w.Add("line")
	}
}

func BenchmarkCompress(b *testing.B) {
	w := gzip.NewWriter(io.Discard)
	b.Run("dropped", func(b *testing.B) {
		for b.Loop() {
			w.Reset(io.Discard) // want `w is reset without being closed or flushed`
			w.Write(payload)
		}
	})
	b.Run("finished", func(b *testing.B) {
		for b.Loop() {
			w.Reset(io.Discard)
			w.Write(payload)
			w.Close()
		}
	})
}

func BenchmarkFlushedByWrite(b *testing.B) {
	for b.Loop() {
		w := NewReport(io.Discard)
		w.Write([]string{"line"})
	}
}

func BenchmarkFlushThatIsPassedOn(b *testing.B) {
	for b.Loop() {
		w := NewCounter(io.Discard)
		w.Write(payload)
	}
}

func BenchmarkOnlyBytesHeldBack(b *testing.B) {
	for b.Loop() {
		w := NewSpool(io.Discard)
		w.Write(payload)
	}
}
