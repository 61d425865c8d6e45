package shop

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"
)

var (
	sink    int
	sinkErr error
)

func BenchmarkBlanked(b *testing.B) {
	for b.Loop() {
		sink, _ = ParsePrice("12,50") // want `ParsePrice fails on every iteration \(".*has no point"\)`
	}
}

func BenchmarkStoredInSink(b *testing.B) {
	for range b.N {
		sink, sinkErr = ParsePrice("12.5x") // want `ParsePrice fails on every iteration`
	}
}

func BenchmarkSkipsOver(b *testing.B) {
	for range b.N {
		n, err := ParsePrice("12") // want `ParsePrice fails on every iteration`
		if err != nil {
			continue
		}
		sink += n
	}
}

func BenchmarkOtherCallChecked(b *testing.B) {
	_, err := ParsePrice("1.00")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		_, err = ParsePrice("12") // want `ParsePrice fails on every iteration`
	}
}

func BenchmarkSound(b *testing.B) {
	for b.Loop() {
		_, _ = ParsePrice("12.50")
	}
}

func BenchmarkMeant(b *testing.B) {
	malformed := "12"
	b.Run("invalid", func(b *testing.B) {
		for b.Loop() {
			ParsePrice("12")
		}
	})
	b.Run("by input", func(b *testing.B) {
		for b.Loop() {
			ParsePrice(malformed)
		}
	})
	b.Run("by check", func(b *testing.B) {
		for b.Loop() {
			if _, err := ParsePrice("12"); err == nil {
				b.Fatal("accepted")
			}
		}
	})
	b.Run("by check beforehand", func(b *testing.B) {
		if _, err := ParsePrice("12"); err == nil {
			b.Fatal("accepted")
		}
		for b.Loop() {
			ParsePrice("12")
		}
	})
	b.Run("maker", func(b *testing.B) {
		for b.Loop() {
			NewError(7)
		}
	})
}

func BenchmarkMixed(b *testing.B) {
	inputs := []string{"1.00", "2", "3.00"}
	for i := range b.N {
		ParsePrice(inputs[i%len(inputs)])
	}
}

func BenchmarkTable(b *testing.B) {
	for _, tt := range []struct{ name, in string }{{"short", "1.00"}, {"long", "1 000.00"}, {"bad", "x"}} {
		b.Run(tt.name, func(b *testing.B) {
			for b.Loop() {
				ParsePrice(tt.in) // want `fails on every iteration of BenchmarkTable/long`
			}
		})
	}
}

func parse[T any](b *testing.B, f func(string) (T, error), in string) {
	for b.Loop() {
		f(in) // want `ParseDay fails on every iteration`
	}
}

func BenchmarkGenericHelper(b *testing.B) { parse(b, ParseDay, "03/01/2024") }

func BenchmarkDay(b *testing.B) {
	for b.Loop() {
		ParseDay("2024-03-01")
	}
}

func BenchmarkHost(b *testing.B) {
	for b.Loop() {
		Host("http://shop example/") // want `Host fails on every iteration`
	}
}

func BenchmarkMethodValue(b *testing.B) {
	validate := Order{}.Validate
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			_ = validate() // want `Order.Validate fails on every iteration`
		}
	})
}

func BenchmarkCapacityForLength(b *testing.B) {
	dst := make([]byte, 0, 64)
	for b.Loop() {
		Pack(dst, "pears") // want `Pack fails on every iteration \("short buffer"\)`
	}
}

func connect() *Conn {
	c := new(Conn)
	defer c.Close()
	return c
}

func BenchmarkSend(b *testing.B) {
	c := connect()
	for b.Loop() {
		c.Send(context.Background(), "hello") // want `Conn.Send fails on every iteration`
	}
}

func BenchmarkSendInContext(b *testing.B) {
	ctx, cancel := context.WithCancel(b.Context())
	cancel()
	for b.Loop() {
		new(Conn).Send(ctx, "hello") // want `Conn.Send fails on every iteration \("context canceled"\)`
	}
}

func BenchmarkSendOpen(b *testing.B) {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	for b.Loop() {
		new(Conn).Send(ctx, "hello")
	}
}

func BenchmarkUnmarshal(b *testing.B) {
	data := []byte(`{"Count": 1}`)
	for b.Loop() {
		var o Order
		json.Unmarshal(data, o) // want `json.Unmarshal fails on every iteration`
	}
}

func BenchmarkHex(b *testing.B) {
	for b.Loop() {
		hex.DecodeString("0xff") // want `hex.DecodeString fails on every iteration`
	}
}

func BenchmarkDecoders(b *testing.B) {
	for b.Loop() {
		ReadSheet("a,b\n1,2\n")
		ReadSheet("a,b\n1\n")                       // want `ReadSheet fails on every iteration`
		ReadOrder(strings.NewReader(`{"Count": 1`)) // want `ReadOrder fails on every iteration \("unexpected EOF"\)`
	}
}

func BenchmarkTestCases(b *testing.B) {
	for _, tt := range []struct {
		in      string
		wantErr bool
	}{{"1.00", false}, {"12", true}} {
		b.Run(tt.in, func(b *testing.B) {
			for b.Loop() {
				ParsePrice(tt.in)
			}
		})
	}
}
