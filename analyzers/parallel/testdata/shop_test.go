package shop

import (
	"bytes"
	"encoding/json"
	"hash/fnv"
	"io"
	"math/rand"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func BenchmarkSharedIndex(b *testing.B) {
	i := 0
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Price(i)
			i++ // want `every RunParallel worker writes i with no lock`
		}
	})
}

func BenchmarkSharedError(b *testing.B) {
	var err error
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if _, err = Parse("7"); err != nil { // want `writes err with no lock`
				b.Error(err)
			}
		}
	})
}

var sink int

func BenchmarkSinkInLoop(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			sink = Price(1) // want `writes sink with no lock`
		}
	})
}

func BenchmarkSinkAtEnd(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		last := 0
		for pb.Next() {
			last = Price(last)
		}
		sink = last
	})
}

func BenchmarkSumAtEnd(b *testing.B) {
	total := 0
	b.RunParallel(func(pb *testing.PB) {
		mine := 0
		for pb.Next() {
			mine += Price(1)
		}
		total += mine // want `writes total with no lock`
	})
	b.ReportMetric(float64(total), "cents")
}

func BenchmarkWorkerNumber(b *testing.B) {
	next := 0
	b.RunParallel(func(pb *testing.PB) {
		next++ // want `writes next with no lock`
		for id := next; pb.Next(); {
			Price(id)
		}
	})
}

func BenchmarkHits(b *testing.B) {
	var stats struct{ hits int }
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if Price(1) > 0 {
				stats.hits++ // want `writes stats.hits with no lock`
			}
		}
	})
}

func BenchmarkBySwitch(b *testing.B) {
	var odd int
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			switch Price(i) % 2 {
			case 1:
				odd++ // want `writes odd with no lock`
			}
		}
	})
}

func BenchmarkMostlyReads(b *testing.B) {
	seen := map[int]bool{}
	b.RunParallel(func(pb *testing.PB) {
		for i := 0; pb.Next(); i++ {
			if i%10 == 0 {
				seen[i] = true // want `writes seen\[i\] with no lock`
			}
		}
	})
}

func BenchmarkAfterUnlock(b *testing.B) {
	var mu sync.Mutex
	var guarded, ops int
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			mu.Lock()
			guarded++
			mu.Unlock()
			ops++ // want `writes ops with no lock`
		}
	})
}

func BenchmarkAfterPool(b *testing.B) {
	pool := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	var written int
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			buf := pool.Get().(*bytes.Buffer)
			buf.Reset()
			written += buf.Cap() // want `writes written with no lock`
			pool.Put(buf)
		}
	})
}

func inParallel(b *testing.B, op func()) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			op()
		}
	})
}

func BenchmarkThroughHelper(b *testing.B) {
	var prices []int
	inParallel(b, func() {
		prices = append(prices, Price(1)) // want `writes prices with no lock`
	})
}

func BenchmarkOwnThroughHelper(b *testing.B) {
	inParallel(b, func() {
		var prices []int
		prices = append(prices, Price(1))
	})
}

type load struct{ done int }

func (l *load) work(pb *testing.PB) {
	for pb.Next() {
		l.done++ // want `writes l.done with no lock`
	}
}

func BenchmarkMethodValue(b *testing.B) {
	var l load
	b.RunParallel(l.work)
}

func BenchmarkSharedObjects(b *testing.B) {
	rng, hash, tally := rand.New(rand.NewSource(1)), fnv.New64(), NewTally[string]()
	scratch := make([]byte, 64)
	var (
		buf  bytes.Buffer
		item Item
		enc  Encoder
	)
	b.Run("rand", func(b *testing.B) {
		inParallel(b, func() { Price(rng.Intn(9)) }) // want `changes rng through Rand.Intn`
	})
	b.Run("hash", func(b *testing.B) {
		inParallel(b, func() { hash.Write(scratch) }) // want `changes hash through`
	})
	b.Run("writer", func(b *testing.B) {
		inParallel(b, func() { Print(&buf, 1) }) // want `changes &buf through Print`
	})
	b.Run("wrapped", func(b *testing.B) {
		inParallel(b, func() { io.ReadAll(io.NopCloser(&buf)) }) // want `changes &buf through io.NopCloser`
	})
	b.Run("generic", func(b *testing.B) {
		inParallel(b, func() { tally.Add("a") }) // want `changes tally through Tally.Add`
	})
	b.Run("method value", func(b *testing.B) {
		add := tally.Add
		inParallel(b, func() { add("a") }) // want `changes tally through Tally.Add`
	})
	b.Run("interface", func(b *testing.B) {
		var adder Adder = tally
		inParallel(b, func() { adder.Add("a") }) // want `changes adder through Tally.Add`
	})
	b.Run("slice", func(b *testing.B) {
		inParallel(b, func() { Fill(scratch, 1) }) // want `changes scratch through Fill`
	})
	b.Run("target", func(b *testing.B) {
		inParallel(b, func() { Decode("a", &item) }) // want `changes &item through Decode`
	})
	b.Run("standard target", func(b *testing.B) {
		inParallel(b, func() { json.Unmarshal(scratch, &item) }) // want `changes &item through json.Unmarshal`
	})
	b.Run("after a check", func(b *testing.B) {
		inParallel(b, func() { enc.Encode("a") }) // want `changes enc through Encoder.Encode`
	})
}

func BenchmarkSafeObjects(b *testing.B) {
	tally, lazy := NewTally[string](), new(Lazy)
	lazy.Get(0)
	var locked Locked
	var adder Adder = new(Counter)
	b.RunParallel(func(pb *testing.PB) {
		rng := rand.New(rand.NewSource(1))
		var buf bytes.Buffer
		for pb.Next() {
			tally.Get("a")
			lazy.Get(1)
			locked.Add("a")
			adder.Add("a")
			Print(&buf, rng.Int()+rand.Int())
			Print(io.Discard, 1)
		}
	})
}

func BenchmarkSlotEach(b *testing.B) {
	var next atomic.Int64
	slots := make([]int, 256)
	b.RunParallel(func(pb *testing.PB) {
		id := next.Add(1)
		mine := &slots[id+128]
		for pb.Next() {
			slots[id]++
			*mine++
		}
	})
}

func BenchmarkOneWriter(b *testing.B) {
	var next atomic.Int64
	writes := 0
	b.RunParallel(func(pb *testing.PB) {
		id := next.Add(1)
		for pb.Next() {
			if id == 1 {
				writes++
			}
			switch id {
			case 1:
				writes++
			}
		}
	})
}

func BenchmarkGuarded(b *testing.B) {
	var mu sync.Mutex
	var once sync.Once
	token := make(chan bool, 1)
	n := 0
	b.Run("deferred", func(b *testing.B) {
		inParallel(b, func() {
			mu.Lock()
			defer mu.Unlock()
			n++
		})
	})
	b.Run("early exit", func(b *testing.B) {
		inParallel(b, func() {
			mu.Lock()
			if n > 9 {
				mu.Unlock()
				return
			}
			n++
			mu.Unlock()
		})
	})
	b.Run("channel", func(b *testing.B) {
		inParallel(b, func() {
			token <- true
			n++
			<-token
		})
	})
	b.Run("once", func(b *testing.B) {
		inParallel(b, func() { once.Do(func() { n++ }) })
	})
}

func BenchmarkOneCounts(b *testing.B) {
	var ids atomic.Int64
	samples := 0
	b.RunParallel(func(pb *testing.PB) {
		id := ids.Add(1)
		for i := 0; pb.Next(); i++ {
			if id == 1 && i%100 == 0 {
				samples++
			}
		}
	})
}

type meter struct {
	off  atomic.Bool
	hits int
}

func (m *meter) hit() {
	if m.off.Load() {
		return
	}
	m.hits++ // ok: the guard may turn every worker away
}

func BenchmarkBehindGuard(b *testing.B) {
	m := new(meter)
	m.off.Store(true)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			m.hit()
		}
	})
}

func BenchmarkBehindCheck(b *testing.B) {
	written := 0
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			n, err := new(strings.Builder).WriteString("a")
			if err != nil {
				continue
			}
			written += n // want `every RunParallel worker writes written`
		}
	})
}

func BenchmarkOwnLock(b *testing.B) {
	var lock leaseLock
	var held, done int
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			lock.Lock("a")
			held++
			lock.Unlock()
			done++ // want `every RunParallel worker writes done`
		}
	})
}
