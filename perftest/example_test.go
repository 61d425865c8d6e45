package perftest_test

import (
	"container/list"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/perfvet/perfvet/perftest"
	"github.com/perfvet/perfvet/perftest/mark"
)

// In these examples, t stands for the *testing.T of a test. It prints the first
// line of a failure.

func Example() {
	compiled := mark.New("filter.compile")
	patterns := []string{`^order \d+`, `^refund \d+`}

	rules := func(s *perftest.S) {
		for i := range s.Steps(8) {
			var re *regexp.Regexp
			s.Phase("build", func() {
				compiled.Hit()
				re = regexp.MustCompile(patterns[i%2])
			})
			s.Steady("match", func() { perftest.Keep(re.MatchString("order 1042")) })
		}
	}
	perftest.Run(t, rules, perftest.Calls(compiled).Warm().AtMost(2))
	// Output:
	// FAIL: filter.compile ran 8 times in 8 steps when warm, want at most 2
}

func ExampleCalls() {
	r := perftest.Run(t, func(s *perftest.S) {
		queue := list.New()
		for i := range s.Steps(4) {
			queue.PushBack(i)
		}
	}, perftest.Calls(list.New).Exactly(1))

	fmt.Println(r.Value(perftest.Calls("container/list.(*List).insert")))
	// Output: 4
}

func ExampleTakes() {
	fast, slow := mark.New("lookup.index"), mark.New("lookup.scan")
	lookUp := func(indexed bool) {
		if indexed {
			fast.Hit()
		} else {
			slow.Hit()
		}
	}
	perftest.Run(t, func(*perftest.S) { lookUp(true) }, perftest.Takes(fast), perftest.Never(slow))
	// Output:
}

func ExampleSamePath() {
	production := func(*perftest.S) { list.New().PushFront(1) }
	measured := func(*perftest.S) { list.New().PushBack(1) }

	perftest.Run(t, measured, perftest.SamePath(production, "container/list"))
	// Output:
	// FAIL: the scenario does not take production's path
}

func ExampleTotal() {
	r := perftest.Run(t, func(s *perftest.S) {
		for range s.Steps(3) {
			s.Phase("decode", func() { s.Add("tokens", 16) })
		}
	}, perftest.Total("tokens").Exactly(48))

	fmt.Println(r.Value(perftest.Total("tokens").In("decode")))
	// Output: 48
}

func ExampleAllocs() {
	perftest.Run(t, func(s *perftest.S) {
		var buf []byte
		s.Phase("fill", func() { buf = make([]byte, 1<<20) })
		s.Phase("clear", func() { clear(buf) })
	},
		// The runtime may make a few of its own.
		perftest.Allocs().In("clear").AtMost(50),
		perftest.Bytes().Warm().AtMost(2<<20))
	// Output:
}

func ExampleStatements() {
	r := perftest.Run(t, func(*perftest.S) {
		total := 0
		for i := range 1000 {
			total += i
		}
		perftest.Keep(total)
	}, perftest.Statements().AtMost(1100))

	fmt.Println(r.Value(perftest.Statements()))
	// Output: 1003
}

func ExampleInstructions() {
	// Copying is one statement, and the runtime's work.
	perftest.Run(t, func(s *perftest.S) {
		var data []int
		s.Setup(func() { data = make([]int, 1000) })
		perftest.Keep(slices.Clone(data))
	}, perftest.Instructions().Warm().AtMost(200_000))
	// Output:
}

func ExampleMeasure_Of() {
	read := mark.New("store.read")
	reading := func(batch int) perftest.Scenario {
		return func(*perftest.S) {
			for range 64 / batch {
				read.Hit()
			}
		}
	}
	fewerReads := perftest.Speedup().Of(perftest.Calls(read))
	c := perftest.Compare(t, reading(1), reading(16), fewerReads.AtLeast(10))

	fmt.Println(c.Value(fewerReads))
	// Output: 16
}

func ExampleGrowth() {
	everyPair := func(n int) perftest.Scenario {
		return func(s *perftest.S) { s.Add("comparisons", float64(n*n)) }
	}
	slope := perftest.Growth(perftest.Total("comparisons"))
	s := perftest.Scale(t, []int{100, 200, 400}, everyPair, slope.AtMost(2))

	fmt.Printf("n^%.1f\n", s.Value(slope))
	// Output: n^2.0
}

func ExamplePredict() {
	multiply := func(n int) perftest.Scenario {
		return func(s *perftest.S) { s.Add("flops", float64(2*n*n*n)) }
	}
	cubic := func(n int) float64 { return float64(n * n * n) }

	perftest.Scale(t, []int{8, 16, 32}, multiply, perftest.Predict(perftest.Total("flops"), cubic).Fitted().Within(1.01))
	// Output:
}

func ExampleTime() {
	perftest.Run(t, func(s *perftest.S) {
		for range s.Steps(100) {
			perftest.Keep(regexp.MustCompile(`^order \d+`))
			s.Add("rules", 1)
		}
	}, perftest.Time().AtMost(time.Second), perftest.Rate("rules").Warm().AtLeast(100))
	// Output:
}

func ExampleHidden() {
	perftest.Run(t, func(s *perftest.S) {
		var re *regexp.Regexp
		s.Phase("build", func() { re = regexp.MustCompile(`^(\w+)@(\w+)\.(com|org|net)$`) })
		s.Steady("match", func() { perftest.Keep(re.MatchString("a@b.org")) })
	},
		// A benchmark of the match alone would tell less than half of the story.
		perftest.Hidden().AtLeast(2),
		perftest.Share("build").AtLeast(0.2))
	// Output:
}

func ExampleOverhead() {
	compiling := func(times int) perftest.Scenario {
		return func(*perftest.S) {
			for range times {
				perftest.Keep(regexp.MustCompile(`^order \d+`))
			}
		}
	}
	perftest.Compare(t, compiling(400), compiling(20), perftest.Overhead().Warm().AtMost(0.05), perftest.Speedup().Warm().AtLeast(2))
	// Output:
}

func ExampleRoofline() {
	const peak, bandwidth = 1e12, 1e12 // the machine's FLOP/s and bytes a second
	perftest.Run(t, func(s *perftest.S) {
		var x []float64
		s.Setup(func() { x = make([]float64, 100_000) })
		for i := range x {
			x[i] = 2*x[i] + 1
		}
		s.Add("flops", float64(2*len(x)))
		s.Add("bytes", float64(16*len(x)))
	}, perftest.Roofline(peak, bandwidth).Warm().AtLeast(1e-5))
	// Output:
}

func ExampleSweep() {
	type point struct{ Batch, Length int }

	// A subtest for each point, such as Batch=4/Length=512.
	_ = func(t *testing.T) {
		perftest.Sweep(t, []point{{1, 128}, {4, 512}}, func(tb testing.TB, p point) {
			perftest.Run(tb, func(s *perftest.S) { s.Add("tokens", float64(p.Batch*p.Length)) }, perftest.Total("tokens").AtMost(2048))
		})
	}
}

func ExampleInChild() {
	// In TestMain, before taking what only one process can have.
	if !perftest.InChild() {
		fmt.Println("listening on the fixed port")
	}
	// Output: listening on the fixed port
}
