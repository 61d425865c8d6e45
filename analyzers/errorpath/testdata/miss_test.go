package shop

import (
	"fmt"
	"io"
	"strconv"
	"testing"
)

func stocked(n int) *Cache[string, int] {
	c := NewCache[string, int](n)
	for i := range n {
		c.Put(fmt.Sprintf("sku-%d", i), i)
	}
	return c
}

func BenchmarkSameKeys(b *testing.B) {
	c := stocked(100)
	for i := range b.N {
		c.Get("sku-" + strconv.Itoa(i%100))
	}
}

func BenchmarkGetMiss(b *testing.B) {
	c := stocked(100)
	for b.Loop() {
		c.Get("pear")
	}
}

func BenchmarkReadThrough(b *testing.B) {
	c := NewCache[int, int](16)
	for i := range b.N {
		if _, ok := c.Get(i); !ok {
			c.Put(i, i)
		}
	}
}

func BenchmarkSmallCache(b *testing.B) {
	c := NewCache[int, int](1024)
	for i := range b.N {
		c.Put(i, i)
	}
	b.ResetTimer()
	for i := range b.N {
		c.Get(i) // want `Cache.Get finds nothing on most iterations`
	}
}

func BenchmarkOverwritten(b *testing.B) {
	var r Ring
	for i := range b.N {
		r.Put(i, i)
	}
	b.ResetTimer()
	for i := range b.N {
		r.Get(i) // want `Ring.Get finds nothing on most iterations`
	}
}

func BenchmarkRoomForAll(b *testing.B) {
	c := NewCache[int, int](b.N)
	for i := range b.N {
		c.Put(i, i)
	}
	b.ResetTimer()
	for i := range b.N {
		c.Get(i)
	}
}

func BenchmarkFindStored(b *testing.B) {
	var r Router
	r.Add("/items")
	for b.Loop() {
		r.Find("/items")
	}
}

func BenchmarkPredicate(b *testing.B) {
	for b.Loop() {
		IsSKU("pear") // false is an answer like any other
	}
}

func BenchmarkTrace(b *testing.B) {
	l := &Logger{Level: 1, Out: io.Discard}
	for b.Loop() {
		if err := l.Trace("ready"); err != nil { // want `Logger.Trace is turned away by its test of Level`
			b.Fatal(err)
		}
	}
}

func BenchmarkLevels(b *testing.B) {
	for name, level := range map[string]int{"enabled": 0, "disabled": 1} {
		b.Run(name, func(b *testing.B) {
			l := &Logger{Level: level, Out: io.Discard}
			for b.Loop() {
				l.Trace("ready")
			}
		})
	}
}

func BenchmarkTotal(b *testing.B) {
	prices := make([]int, 0, 1000)
	for i := range prices {
		prices[i] = i
	}
	for b.Loop() {
		Total(prices) // want `Total is given prices, which has room for 1000 elements but holds none`
	}
}

func BenchmarkTotalFilled(b *testing.B) {
	prices := make([]int, 0, 1000)
	for i := range cap(prices) {
		prices = append(prices, i)
	}
	for b.Loop() {
		Total(prices)
	}
}

func BenchmarkLargeLimit(b *testing.B) {
	c := NewLRU(100_000)
	for id := range b.N {
		c.Add(id)
	}
	b.ResetTimer()
	for id := range b.N {
		c.Touch(id) // want `LRU.Touch finds nothing on most iterations once b.N is more than c holds`
	}
}

func BenchmarkPosition(b *testing.B) {
	prices := []int{10, 20, 30}
	for b.Loop() {
		Position(prices, 25) // where it would go is an answer
	}
}

func BenchmarkBySize(b *testing.B) {
	for _, n := range []int{2, 8} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			c := stocked(n)
			for b.Loop() {
				c.Get("sku-7") // the last, or none: the worst case of each size
			}
		})
	}
}

func BenchmarkLookAlikes(b *testing.B) {
	var h Histogram
	for i := range b.N {
		h.Observe(i)
	}
	room := make([]byte, 0, 64)
	b.ResetTimer()
	for i := range b.N {
		h.At(i)
		Labelled(room, "pear")
	}
}

func BenchmarkCheckName(b *testing.B) {
	for b.Loop() {
		CheckName("pear")
	}
}

func BenchmarkTally(b *testing.B) {
	b.Run("short", func(b *testing.B) {
		page := Page{Text: "a\n"}
		for b.Loop() {
			Tally(&page) // want `Tally is turned away by its test of Size on every iteration, and never reads the Text`
		}
	})
	b.Run("blank", func(b *testing.B) {
		page := Page{Text: ""}
		for b.Loop() {
			Tally(&page)
		}
	})
	b.Run("sized", func(b *testing.B) {
		page := &Page{Text: "a\n", Size: 2}
		for b.Loop() {
			Tally(page)
			TallyLazily(&Page{Text: "a\n", Lines: 1})
		}
	})
	b.Run("either", func(b *testing.B) {
		for b.Loop() {
			TallyEither(Page{Text: "a\n", Lines: 1}) // half of a guard turns nothing away
		}
	})
	b.Run("assigned", func(b *testing.B) {
		page := &Page{Text: "a\n"}
		page.Size = 2
		for b.Loop() {
			Tally(page)
		}
	})
	b.Run("measured", func(b *testing.B) {
		page := Page{Text: "a\n"}
		page.Measure()
		for b.Loop() {
			Tally(&page)
		}
	})
}

func BenchmarkTraceDisabled(b *testing.B) {
	l := &Logger{Level: 1, Out: io.Discard}
	for b.Loop() {
		l.Trace("ready")
	}
}

func BenchmarkCut(b *testing.B) {
	c := Cutter{Limits: Limits{Longest: 2}, Marks: []int{1}}
	for b.Loop() {
		c.Cut("pears")
	}
}
