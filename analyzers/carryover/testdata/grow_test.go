package shop

import (
	"bytes"
	"io"
	"math/big"
	"math/rand"
	"strings"
	"testing"
)

func BenchmarkPrint(b *testing.B) {
	var out strings.Builder
	for b.Loop() {
		Print(&out, 7) // want `Print adds to out, which is never reset`
	}
}

func BenchmarkRender(b *testing.B) {
	out := new(bytes.Buffer)
	for b.Loop() {
		Render(out, 7) // want `Render adds to out, which is never reset`
	}
}

func BenchmarkPrinter(b *testing.B) {
	var out bytes.Buffer
	p := NewPrinter(&out)
	for b.Loop() {
		p.Info("ready") // want `Printer.Info adds to out, which is never reset`
	}
}

func BenchmarkBounded(b *testing.B) {
	var out bytes.Buffer
	p := NewPrinter(&out)
	b.Run("reset", func(b *testing.B) {
		for b.Loop() {
			out.Reset()
			p.Info("ready")
		}
	})
	b.Run("callee resets", func(b *testing.B) {
		for b.Loop() {
			RenderAfresh(&out, 7)
		}
	})
	b.Run("no output", func(b *testing.B) {
		for b.Loop() {
			p.Enabled()
		}
	})
	b.Run("discard", func(b *testing.B) {
		for b.Loop() {
			Print(io.Discard, 7)
		}
	})
}

func BenchmarkAppendID(b *testing.B) {
	var buf []byte
	for b.Loop() {
		buf = AppendID(buf, 7) // want `AppendID appends to buf, which is never cut back`
	}
}

func BenchmarkAppendIDReused(b *testing.B) {
	var buf []byte
	for b.Loop() {
		buf = AppendID(buf[:0], 7)
	}
}

func BenchmarkLongerInput(b *testing.B) {
	var xs []int
	for i := range b.N {
		xs = append(xs, i)
		Sum(xs) // want `xs is longer on each iteration`
	}
}

func BenchmarkTotal(b *testing.B) {
	var c Cart
	for b.Loop() {
		c.Add(5) // want `Cart.Add lengthens c on each iteration, and Cart.Total goes through all of it`
		c.Total()
	}
}

func BenchmarkTotalCleared(b *testing.B) {
	var c Cart
	for b.Loop() {
		c.Add(5)
		c.Total()
		c.Clear()
	}
}

func BenchmarkAdd(b *testing.B) {
	var c Cart
	for b.Loop() {
		c.Add(5) // amortised growth is the subject
	}
}

func BenchmarkProduct(b *testing.B) {
	x, y := big.NewInt(3), big.NewInt(7)
	for b.Loop() {
		x.Mul(x, y) // want `x is longer on each iteration`
	}
}

func BenchmarkProductApart(b *testing.B) {
	x, y, z := big.NewInt(3), big.NewInt(7), new(big.Int)
	for b.Loop() {
		z.Mul(x, y)
		x.Mul(x, y)
		x.Mod(x, y)
	}
}

func BenchmarkInsert(b *testing.B) {
	b.Run("random", func(b *testing.B) {
		var t Tree
		for range b.N {
			t.Insert(rand.Int()) // the depth grows only slowly
		}
	})
}

func BenchmarkGuard(b *testing.B) {
	var log bytes.Buffer
	for b.Loop() {
		Guard(&log, func() {}) // nothing panics, so nothing is written
	}
}
