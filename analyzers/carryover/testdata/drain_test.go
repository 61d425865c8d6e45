package shop

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
)

var poem = strings.Repeat("the tide, the tide\n", 50)

func BenchmarkReader(b *testing.B) {
	r := strings.NewReader(poem)
	for b.Loop() {
		Lines(r) // want `Lines reads r, which is never rewound`
	}
}

func lines(b *testing.B, r io.Reader, count func(io.Reader) int) {
	for range b.N {
		count(r) // want `Lines reads r, which is never rewound`
	}
}

func BenchmarkReaderInHelper(b *testing.B) { lines(b, strings.NewReader(poem), Lines) }

func BenchmarkWrapped(b *testing.B) {
	r := bufio.NewReader(bytes.NewReader([]byte(poem)))
	for b.Loop() {
		io.Copy(io.Discard, r) // want `io.Copy reads r, which is never rewound`
	}
}

func BenchmarkTable(b *testing.B) {
	for _, tt := range []struct {
		name string
		in   io.Reader
	}{{"poem", strings.NewReader(poem)}, {"word", strings.NewReader("tide")}} {
		b.Run(tt.name, func(b *testing.B) {
			for b.Loop() {
				Lines(tt.in) // want `Lines reads tt.in`
			}
		})
	}
}

func BenchmarkFile(b *testing.B) {
	f, err := os.Open("poem.txt")
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	for b.Loop() {
		Lines(f) // want `Lines reads f, which is never rewound`
	}
}

func BenchmarkDevice(b *testing.B) {
	f, _ := os.Open("/dev/zero")
	buf := make([]byte, 64)
	for b.Loop() {
		io.ReadFull(f, buf)
	}
}

func BenchmarkConcreteBuffer(b *testing.B) {
	buf := bytes.NewBufferString(poem)
	for b.Loop() {
		Fields(buf) // want `Fields reads buf`
	}
}

func BenchmarkRequestBody(b *testing.B) {
	req := &Request{Body: strings.NewReader(poem)}
	for b.Loop() {
		Handle(req) // want `Handle reads req`
	}
}

func BenchmarkRewound(b *testing.B) {
	r := strings.NewReader(poem)
	rewind := func() { r.Seek(0, io.SeekStart) }
	b.Run("reset", func(b *testing.B) {
		for b.Loop() {
			r.Reset(poem)
			Lines(r)
		}
	})
	b.Run("closure", func(b *testing.B) {
		for b.Loop() {
			Lines(r)
			rewind()
		}
	})
	b.Run("by callee", func(b *testing.B) {
		for b.Loop() {
			Header(r)
		}
	})
	b.Run("new", func(b *testing.B) {
		for b.Loop() {
			Lines(strings.NewReader(poem))
		}
	})
}

func BenchmarkLinesAtEOF(b *testing.B) {
	r := strings.NewReader("x")
	for b.Loop() {
		Lines(r)
	}
}

func BenchmarkLongEnough(b *testing.B) {
	r := bytes.NewReader(make([]byte, b.N))
	for range b.N {
		r.ReadByte()
	}
}

func BenchmarkLexerRewound(b *testing.B) {
	l := NewLexer(poem)
	for b.Loop() {
		l.Rewind()
		l.Count()
	}
}

func filled(n int) *Queue[int] {
	q := new(Queue[int])
	for i := range n {
		q.Push(i)
	}
	return q
}

func BenchmarkPop(b *testing.B) {
	q := filled(100)
	for b.Loop() {
		q.Pop() // want `Queue.Pop uses up q`
	}
}

func BenchmarkLimit(b *testing.B) {
	q := filled(100)
	for b.Loop() {
		q.Limit(100)
	}
}

func BenchmarkPopLong(b *testing.B) {
	q := filled(10_000)
	for b.Loop() {
		q.Pop() // want `Queue.Pop uses up q`
	}
}

func BenchmarkPopValue(b *testing.B) {
	q := filled(100)
	pop := q.Pop
	for b.Loop() {
		pop() // want `Queue.Pop uses up q`
	}
}

func BenchmarkPopAll(b *testing.B) {
	q := filled(b.N)
	b.ResetTimer()
	for range b.N {
		q.Pop()
	}
}

func BenchmarkPopAndPush(b *testing.B) {
	q := filled(100)
	for b.Loop() {
		v, _ := q.Pop()
		q.Push(v)
	}
}

func BenchmarkRegisterNew(b *testing.B) {
	s := NewStock(0)
	for i := range b.N {
		s.Register(i)
	}
}

func BenchmarkCollect(b *testing.B) {
	b.Run("once", func(b *testing.B) {
		prices := make(chan int, 1)
		prices <- 7
		close(prices)
		for b.Loop() {
			Collect(prices) // want `Collect receives from prices, which is filled once and closed`
		}
	})
	b.Run("each time", func(b *testing.B) {
		for b.Loop() {
			prices := make(chan int, 1)
			prices <- 7
			close(prices)
			Collect(prices)
		}
	})
}

func poemReader() io.Reader { return strings.NewReader(poem) }

func BenchmarkReaderFromHelper(b *testing.B) {
	r := poemReader()
	for b.Loop() {
		NewSummary(r) // want `NewSummary reads r, which is never rewound`
	}
}

func BenchmarkKeptReader(b *testing.B) {
	r := strings.NewReader(poem)
	b.Run("unread", func(b *testing.B) {
		for b.Loop() {
			OpenParser(r)
		}
	})
	b.Run("read at once", func(b *testing.B) {
		for b.Loop() {
			OpenParser(r).Parse() // want `OpenParser reads r`
		}
	})
	b.Run("made once", func(b *testing.B) {
		p := OpenParser(r)
		for b.Loop() {
			p.Parse() // want `Parser.Parse reads p`
		}
	})
}

func BenchmarkEndless(b *testing.B) {
	tape, buf := NewTape(bytes.NewReader([]byte(poem))), make([]byte, 8)
	for b.Loop() {
		io.ReadFull(tape, buf)
	}
}

// The one slip is that the workers share r, which parallel reports.
func BenchmarkSharedReader(b *testing.B) {
	r := strings.NewReader(poem)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			Lines(r)
		}
	})
}

func BenchmarkEaten(b *testing.B) {
	text := []byte(poem)
	b.Run("once", func(b *testing.B) {
		rest := text
		for b.Loop() {
			for len(rest) > 0 { // want `until rest is spent`
				_, rest = NextWord(rest)
			}
		}
	})
	b.Run("each time", func(b *testing.B) {
		var rest []byte
		for b.Loop() {
			rest = text
			for len(rest) > 0 {
				_, rest = NextWord(rest)
			}
		}
	})
}

func BenchmarkCursor(b *testing.B) {
	c := &Cursor{100}
	b.Run("once", func(b *testing.B) {
		for b.Loop() {
			for c.Next() { // want `until c is spent`
			}
		}
	})
	b.Run("restarted", func(b *testing.B) {
		for b.Loop() {
			c.Restart()
			for c.Next() {
			}
		}
	})
}

func BenchmarkRemove(b *testing.B) {
	b.Run("stocked", func(b *testing.B) {
		s := NewStock(100)
		for range b.N {
			for id := range 100 {
				s.Remove(id) // want `Stock.Remove uses up s`
			}
		}
	})
	b.Run("bare", func(b *testing.B) {
		s := new(Stock)
		for i := range b.N {
			s.Remove(i)
		}
	})
	b.Run("put back", func(b *testing.B) {
		s := NewStock(100)
		for i := range b.N {
			s.Renumber(i)
		}
	})
}

// An archive is read at any place, and has no cursor.
type archive interface{ Read(off, size int) []byte }

func openArchive(*os.File) archive { return nil }

func title(a archive, r io.Reader) []byte { return a.Read(0, Lines(r)) }

func BenchmarkArchive(b *testing.B) {
	f, _ := os.Open("poems.bin")
	a := openArchive(f)
	for b.Loop() {
		title(a, strings.NewReader(poem))
	}
}

func BenchmarkLend(b *testing.B) {
	lender := NewLender(4)
	for b.Loop() {
		loan := lender.Lend()
		loan.Close() // it finds its own way back
	}
}
