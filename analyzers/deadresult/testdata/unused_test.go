package shop

import (
	"runtime"
	"testing"
)

var (
	sink     uint64
	sinkInt  int
	sinkBool bool
	sinkPtr  *Point
	input    = uint64(12345)
	text     = "two crates of pears"
)

func BenchmarkBlank(b *testing.B) {
	for i := 0; i < b.N; i++ {
		_ = Mix(uint64(i)) // want `Mix is inlined and nothing uses its result`
	}
}

func BenchmarkBothBlank(b *testing.B) {
	for i := range b.N {
		_, _ = Split(i) // want `Split is inlined and nothing uses its result`
	}
}

func BenchmarkUnreadSum(b *testing.B) {
	sum := 0
	for i := range b.N {
		sum += Weight(uint64(i)) // want `Weight is inlined and nothing uses its result`
	}
	_ = sum
}

func BenchmarkReadSum(b *testing.B) {
	sum := 0
	for i := range b.N {
		sum += Weight(uint64(i))
	}
	sinkInt = sum
}

func BenchmarkLocalSink(b *testing.B) {
	var last uint64
	for i := range b.N {
		last = Mix(uint64(i)) // want `Mix is inlined and nothing uses its result`
	}
	_ = last
}

func BenchmarkKeptAlive(b *testing.B) {
	for i := range b.N {
		runtime.KeepAlive(Mix(uint64(i)))
	}
}

func BenchmarkGeneric(b *testing.B) {
	for i := range b.N {
		_ = Clamp(i, 10, 1000) // want `Clamp is inlined and nothing uses its result`
	}
}

func BenchmarkMethods(b *testing.B) {
	p, q := Point{1, 2}, Point{3, 4}
	for range b.N {
		_ = p.Add(q).Norm() // want `Point.Add is inlined`
	}
}

func BenchmarkGetter(b *testing.B) {
	till := new(Till)
	till.Ring(5)
	for range b.N {
		_ = till.Total() // want `Till.Total is inlined`
	}
}

func BenchmarkOnlyErrorRead(b *testing.B) {
	for i := range b.N {
		if _, err := Checked(i); err != nil { // the test of i stays
			b.Fatal(err)
		}
	}
}

func BenchmarkStackObject(b *testing.B) {
	for i := range b.N {
		_ = NewPoint(float64(i), 2) // want `NewPoint is inlined and nothing uses its result`
	}
}

func BenchmarkHeapObject(b *testing.B) {
	for i := range b.N {
		sinkPtr = NewPoint(float64(i), 2)
	}
}

func BenchmarkStackSlice(b *testing.B) {
	for range b.N {
		_ = Page() // want `Page is inlined and nothing uses its result`
	}
}

func BenchmarkOwnAllocation(b *testing.B) {
	for range b.N { // want `nothing uses what the loop allocates`
		buf := make([]byte, 64)
		_ = buf
	}
}

var shared = make([]byte, 2)

func BenchmarkSharedBuffer(b *testing.B) {
	for i := range b.N {
		PutTag(shared, uint16(i))
	}
}

func BenchmarkTable(b *testing.B) {
	for _, tt := range []struct {
		name string
		x    uint64
	}{{"small", 1}, {"large", 1 << 60}} {
		b.Run(tt.name, func(b *testing.B) {
			for range b.N {
				_ = Mix(tt.x) // want `Mix is inlined and nothing uses its result`
			}
		})
	}
}

func BenchmarkEachInput(b *testing.B) {
	for range b.N {
		for _, c := range shared {
			IsDigit(c) // want `IsDigit is inlined and nothing uses its result`
		}
	}
}

func repeat(b *testing.B, op func(i int)) {
	for i := 0; b.Loop(); i++ {
		op(i)
	}
}

func BenchmarkClosureDrops(b *testing.B) {
	repeat(b, func(i int) {
		Mix(uint64(i)) // want `Mix is inlined and nothing uses its result.*runtime.KeepAlive`
	})
}

func BenchmarkClosureKeeps(b *testing.B) {
	repeat(b, func(i int) { sink = Mix(uint64(i)) })
}

func mixMany(b *testing.B, salt uint64) {
	for i := range b.N {
		Mix(uint64(i) + salt) // want `Mix is inlined and nothing uses its result`
	}
}

func BenchmarkHelper(b *testing.B) { mixMany(b, 7) }

func BenchmarkWorkers(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Mix(input) // want `Mix is inlined and nothing uses its result.*runtime.KeepAlive`
		}
	})
}

func BenchmarkLoopKeeps(b *testing.B) {
	for b.Loop() {
		Mix(input)
		_ = NewPoint(1, 2)
	}
}

func BenchmarkCallsThatStay(b *testing.B) {
	xs, till := make([]int, 100), new(Till)
	funcs := map[string]func(uint64) uint64{"mix": Mix, "pinned": Pinned}
	b.Run("noinline", func(b *testing.B) {
		for range b.N {
			Pinned(3)
		}
	})
	b.Run("large", func(b *testing.B) {
		for range b.N {
			Shout("hey")
		}
	})
	b.Run("loop", func(b *testing.B) {
		for range b.N {
			Sum(xs)
		}
	})
	b.Run("recursive", func(b *testing.B) {
		for range b.N {
			Fib(10)
		}
	})
	b.Run("effect", func(b *testing.B) {
		for i := range b.N {
			Counted(i)
			till.Ring(1)
		}
	})
	for name, f := range funcs {
		b.Run(name, func(b *testing.B) {
			for range b.N {
				f(input)
			}
		})
	}
}

func benchTaxed(b *testing.B, t Taxed) {
	for range b.N {
		t.Tax()
	}
}

func BenchmarkInterface(b *testing.B) { benchTaxed(b, Cents(100)) }

func BenchmarkLoopOverhead(b *testing.B) {
	for i := range b.N {
		Mix(uint64(i))
	}
}

func BenchmarkWords(b *testing.B) {
	for b.Loop() {
		Words(text) // want `Words only returns an iterator, and nothing ranges over it`
	}
}

func BenchmarkWordsBlank(b *testing.B) {
	for range b.N {
		_ = Words(text) // want `Words only returns an iterator`
	}
}

func BenchmarkWordsRanged(b *testing.B) {
	for b.Loop() {
		for range Words(text) {
		}
		SortedWords(text) // does its work at once
	}
}

func BenchmarkWithin(b *testing.B) {
	addr, mask := make([]uint32, b.N+1), make([]uint32, b.N+1)
	for range b.N {
		Within(addr, mask)
	}
}

var flags Flags

func BenchmarkBool(b *testing.B) {
	for range b.N {
		flags.PutBool(true)
		_ = flags.Bool()
	}
}

// A loop that only names its input is the row to subtract from the others.
func BenchmarkUntouched(b *testing.B) {
	row := struct{ input string }{b.Name()}
	for range b.N {
		_ = row.input
	}
}

var row Row

func BenchmarkCells(b *testing.B) {
	for range b.N {
		row.Load("a,b")
		_ = row.Cells() // the work is done, and this only hands it out
	}
}

func BenchmarkNewRing(b *testing.B) {
	for range b.N {
		NewRing() // both nodes go to the heap
	}
}

func BenchmarkListOfMoves(b *testing.B) {
	type list struct{ moves []int }
	for range b.N { // want `nothing uses what the loop allocates, so it stays on the stack`
		_ = &list{moves: make([]int, 0, 256)}
	}
}

func BenchmarkOwnSum(b *testing.B) {
	sum := 0
	for i := range b.N { // want `nothing uses what the loop computes`
		sum += i * i
	}
	_ = sum
}

func BenchmarkUntouchedText(b *testing.B) {
	text, total := make([]byte, b.N%7), 0
	for range b.N {
		total += len(text)
	}
	_ = total
}
