package shop

import (
	"math/rand"
	"testing"
)

func BenchmarkLeftStopped(b *testing.B) {
	b.StopTimer()
	x := NewIndex(100)
	for range b.N { // want `the timer is stopped when the loop runs`
		x.Find("7")
	}
}

func prepare(b *testing.B) *Index {
	b.StopTimer()
	defer b.ResetTimer()
	return NewIndex(100)
}

func BenchmarkResetDoesNotStart(b *testing.B) {
	x := prepare(b)
	for range b.N { // want `the timer is stopped when the loop runs`
		x.Find("7")
	}
}

func paused(b *testing.B) *Index {
	b.StopTimer()
	defer b.StartTimer()
	return NewIndex(100)
}

func BenchmarkDeferredRestart(b *testing.B) {
	x := paused(b)
	for range b.N {
		x.Find("7")
	}
}

func BenchmarkDeferredRestartInLoop(b *testing.B) {
	for range b.N {
		paused(b).Drop("7")
	}
}

func BenchmarkStoppedForWorkers(b *testing.B) {
	b.StopTimer()
	x := NewIndex(100)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() { // want `the timer is stopped when the loop runs`
			x.Find("7")
		}
	})
}

func BenchmarkStartedTooLate(b *testing.B) {
	b.StopTimer()
	x := NewIndex(100)
	for range b.N { // want `the timer is stopped when the loop runs`
		x.Find("7")
	}
	b.StartTimer()
}

func BenchmarkParentStopped(b *testing.B) {
	b.StopTimer()
	x := NewIndex(100)
	b.Run("find", func(b *testing.B) {
		for range b.N {
			x.Find("7")
		}
	})
}

func BenchmarkCheckedAfterwards(b *testing.B) {
	found := make([]int, b.N)
	Rank(found)
	b.StopTimer()
	for i := range b.N {
		Search(found, i)
	}
}

func BenchmarkResetAfter(b *testing.B) {
	for range b.N {
		Shout("a")
	}
	b.ResetTimer() // want `ResetTimer after the loop throws the whole measurement away`
}

func BenchmarkResetDeferred(b *testing.B) {
	defer b.ResetTimer() // want `ResetTimer after the loop throws the whole measurement away`
	for range b.N {
		Shout("a")
	}
}

func BenchmarkResetInLoop(b *testing.B) {
	for range b.N {
		xs := rand.Perm(100)
		b.ResetTimer() // want `ResetTimer in the loop throws away`
		Rank(xs)
	}
}

func BenchmarkResetAfterWarmUp(b *testing.B) {
	for i := range b.N + 1 {
		if i == 1 {
			b.ResetTimer()
		}
		Shout("a")
	}
}

func BenchmarkNeverRestarted(b *testing.B) {
	for range b.N {
		b.StopTimer() // want `never starts it again`
		xs := rand.Perm(100)
		Rank(xs)
	}
}

func BenchmarkStoppedSometimes(b *testing.B) {
	var s Stack[int]
	for i := range b.N {
		if i%1000 == 0 {
			b.StopTimer() // want `never starts it again`
			s.items = make([]int, 1000)
		}
		s.Pop()
	}
}

func BenchmarkRefilledSometimes(b *testing.B) {
	var s Stack[int]
	for i := range b.N {
		if i%1000 == 0 {
			b.StopTimer()
			s.items = make([]int, 1000)
			b.StartTimer()
		}
		s.Pop()
	}
}

func BenchmarkStoppedToFail(b *testing.B) {
	for range b.N {
		if Shout("a") != "A" {
			b.StopTimer()
			b.Fatal("wrong")
		}
	}
}

func BenchmarkRestartDeferredInLoop(b *testing.B) {
	for range b.N {
		b.StopTimer() // want `never starts it again`
		xs := rand.Perm(100)
		defer b.StartTimer()
		Rank(xs)
	}
}

func BenchmarkNeverStopped(b *testing.B) {
	b.StopTimer()
	for range b.N {
		xs := rand.Perm(100)
		b.StartTimer() // want `starts the timer but never stops it`
		Rank(xs)
	}
}

func withInput[T any](b *testing.B, input func() T, op func(T)) {
	for b.Loop() {
		in := input()
		b.StartTimer() // want `starts the timer but never stops it`
		op(in)
	}
}

func BenchmarkNeverStoppedInHelper(b *testing.B) {
	withInput(b, func() []int { return rand.Perm(100) }, Rank)
}

func BenchmarkStoppedAtEnd(b *testing.B) {
	b.StopTimer()
	for range b.N {
		xs := rand.Perm(100)
		b.StartTimer()
		Rank(xs)
		b.StopTimer()
	}
}

func BenchmarkRank(b *testing.B) {
	for range b.N {
		b.StartTimer()
		xs := rand.Perm(100)
		b.StopTimer()
		Rank(xs) // want `Rank, which the benchmark is named for, runs only with the timer stopped`
	}
}

func BenchmarkNothingTimed(b *testing.B) {
	for range b.N {
		b.StopTimer() // want `the whole iteration runs with the timer stopped`
		Rank(rand.Perm(100))
		b.StartTimer()
	}
}

func BenchmarkTimerInWorker(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		x := NewIndex(100)
		b.ResetTimer() // want `the RunParallel workers share one timer`
		for pb.Next() {
			x.Find("7")
		}
	})
}

func BenchmarkToggled(b *testing.B) {
	var s Stack[int]
	for b.Loop() {
		b.StopTimer() // want `stopped and started round a few nanoseconds`
		s.Push(1)
		b.StartTimer()
		s.Pop()
	}
}

func untimed(b *testing.B, f func()) {
	b.StopTimer() // want `stopped and started round a few nanoseconds`
	f()
	b.StartTimer()
}

func BenchmarkToggledInHelper(b *testing.B) {
	var s Stack[string]
	for range b.N {
		untimed(b, func() { s.Push("a") })
		s.Pop()
	}
}

func BenchmarkToggledRoundMapRead(b *testing.B) {
	x := NewIndex(100)
	find := x.Find
	for i := range b.N {
		b.StopTimer() // want `stopped and started round a few nanoseconds`
		word := Shout(string(rune(i)))
		b.StartTimer()
		find(word)
	}
}

func BenchmarkToggledRoundRealWork(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		xs := rand.Perm(1000)
		b.StartTimer()
		Rank(xs)
	}
}

func BenchmarkResetPerCase(b *testing.B) {
	for _, word := range []string{"a", "tide"} {
		b.ResetTimer() // want `each case resets the timer`
		for range b.N {
			Shout(word)
		}
	}
}

func shoutOne(b *testing.B, wanted string) {
	for _, word := range []string{"a", "tide"} {
		if word != wanted {
			continue
		}
		b.ResetTimer()
		for range b.N {
			Shout(word)
		}
	}
}

func BenchmarkResetForOneCase(b *testing.B) { shoutOne(b, "tide") }

// The one slip is the name b, which loopcount reports.
func BenchmarkAllBorrowed(b *testing.B) {
	b.Run("find", func(*testing.B) {
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				Shout("a")
			}
		})
	})
}

func shout(b *testing.B, pause bool) {
	for range b.N {
		if pause {
			b.StopTimer()
		}
		Shout("a")
	}
}

func BenchmarkBranchNotTaken(b *testing.B) { shout(b, false) }

// A parent's own time is never reported, so it may try each case before it runs it.
func BenchmarkTriedFirst(b *testing.B) {
	try := func(b *testing.B, n int) {
		b.ResetTimer()
		for range b.N {
			_ = make([]byte, n)
		}
	}
	for _, n := range []int{10, 100} {
		try(b, n)
		b.Run("size", func(b *testing.B) { try(b, n) })
	}
}
