package perftest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
	"github.com/perfvet/perfvet/perftest/mark"
)

var (
	built  = mark.New("test.build")
	filled = mark.New("test.fill")
	used   = mark.New("test.use")
	spared = mark.New("test.spare")

	fill = sync.OnceFunc(filled.Hit)
	sink []byte
)

// rebuilds fills a table once a process, and builds at every other step.
func rebuilds(s *perftest.S) {
	fill()
	for i := range s.Steps(8) {
		if i%2 == 0 {
			s.Phase("build", func() {
				built.Hit()
				perftest.Keep(regexp.MustCompile(`^(\w+)@(\w+)\.(com|org|net)$`))
			})
		}
		s.Steady("use", func() {
			used.Hit()
			s.Add("items", 3)
		})
		s.Reference("spare", spared.Hit)
	}
}

func TestCounts(t *testing.T) {
	fill() // the test's own process is warm, but so is that of every child
	r := perftest.Run(t, rebuilds,
		perftest.Calls(built).Exactly(4), perftest.Calls(built).AtMost(4), perftest.Calls(built).AtLeast(4),
		perftest.Calls(used).Exactly(8), perftest.Calls(used).Warm().In("use").Exactly(8),
		perftest.Takes(built).In("build"), perftest.Never(built).In("use"), perftest.Never(spared), perftest.Never(filled),
		perftest.Total("items").Exactly(24), perftest.Total("items").In("build").Exactly(0))
	assert.InDelta(t, 4, r.Value(perftest.Calls(built).Warm()), 0)
	assert.Positive(t, r.Value(perftest.Time().In("build")))
	assert.Positive(t, r.Value(perftest.Time().In("spare")))
	assert.Positive(t, r.Value(perftest.Hidden()))
	assert.Positive(t, r.Value(perftest.Rate("items").Warm()))
	assert.Less(t, r.Value(perftest.Share("use")), 1.0)
}

func TestColdIsAFreshProcess(t *testing.T) {
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			perftest.Run(t, rebuilds, perftest.Calls(filled).Exactly(1), perftest.Never(filled).Warm(), perftest.Calls(filled).Warm().AtMost(1))
		})
	}
}

func TestSetupIsNotCounted(t *testing.T) {
	work := func() {
		built.Hit()
		sink = make([]byte, 1<<20)
		mark.Tally(mark.Shape{Kind: "k", M: 1, N: 1, K: 1}, 1)
	}
	r := perftest.Run(t, func(s *perftest.S) {
		s.Setup(work)
		s.Cleanup(work)
		s.Phase("p", func() {
			s.Setup(func() {
				s.Setup(work)
				s.Add("items", 100)
			})
			s.Add("items", 1)
			work()
		})
	}, perftest.Calls(built).Exactly(1), perftest.Total("items").Exactly(1))
	assert.InDelta(t, 1<<20, r.Value(perftest.Bytes()), 1<<17)
}

func TestHarnessDoesNotAllocate(t *testing.T) {
	const steps = 200
	r := perftest.Run(t, func(s *perftest.S) {
		for i := range s.Steps(steps) {
			s.Setup(func() {})
			s.Steady("a", func() { perftest.Keep([4]int{i}) })
			s.Phase("b", used.Hit)
			s.Add("items", 1)
		}
	}, perftest.Takes(used))
	assert.Less(t, r.Value(perftest.Allocs()), steps/4.0) // the runtime may make a few
}

func TestCountsOtherGoroutines(t *testing.T) {
	perftest.Run(t, func(s *perftest.S) {
		s.Phase("fan", func() {
			var wg sync.WaitGroup
			for range 8 {
				wg.Go(func() {
					for range 5000 {
						used.Hit()
					}
					s.Add("items", 1)
				})
			}
			wg.Wait()
		})
	}, perftest.Calls(used).In("fan").Exactly(40_000), perftest.Total("items").Exactly(8))
}

func TestParentRunsOneEpisode(t *testing.T) {
	var order []string
	var dir string
	perftest.Run(t, func(s *perftest.S) {
		require.Empty(s, os.Getenv("PERFTEST_TEST_VARIABLE"))
		s.Setenv("PERFTEST_TEST_VARIABLE", "1")
		dir = s.TempDir()
		require.NoError(s, os.Mkdir(filepath.Join(dir, "fresh"), 0o777))
		s.Cleanup(func() { order = append(order, "first") })
		s.Cleanup(func() {
			require.Error(s, s.Context().Err())
			order = append(order, "second")
		})
		s.Steady("p", func() { order = append(order, "phase") })
	})
	assert.Equal(t, []string{"phase", "second", "first"}, order)
	assert.NoDirExists(t, dir)
}

func TestOddNames(t *testing.T) {
	for i, name := range []string{"a+b(", "[z", "x|y", "p", "p/q", "a b", "a b", "\x01", "é/", "", "$.*"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			perftest.Run(t, func(*perftest.S) {
				for range i {
					used.Hit()
				}
			}, perftest.Calls(used).Exactly(i))
		})
	}
}

func TestScenarioSkips(t *testing.T) {
	var inner *testing.T
	t.Run("skips", func(t *testing.T) {
		inner = t
		perftest.Run(t, func(s *perftest.S) { s.Skip("no device") }, perftest.Takes(used))
		t.Error("Run returned")
	})
	assert.True(t, inner.Skipped())
}

func TestCompareCountsJudgeTheVariant(t *testing.T) {
	c := perftest.Compare(t, hits(9), hits(2), perftest.Calls(used).Exactly(2))
	assert.InDelta(t, 9, c.Base().Value(perftest.Calls(used)), 0)
	assert.InDelta(t, 2, c.Value(perftest.Calls(used)), 0)
	assert.Positive(t, c.Value(perftest.Speedup().Warm()))
}

func hits(n int) perftest.Scenario {
	return func(*perftest.S) {
		for range n {
			used.Hit()
		}
	}
}

func quadratic(n int) perftest.Scenario { return hits(n * n) }

func TestScale(t *testing.T) {
	calls := perftest.Calls(used)
	s := perftest.Scale(t, []int{8, 2, 4}, quadratic,
		perftest.Growth(calls).AtMost(2), perftest.Growth(calls).AtLeast(2), calls.AtMost(64),
		perftest.Predict(calls, func(n int) float64 { return float64(n * n) }).Within(1),
		perftest.Predict(calls, func(n int) float64 { return float64(7 * n * n) }).Fitted().Within(1))
	assert.InDelta(t, 2, s.Value(perftest.Growth(calls)), 1e-9)
	assert.InDelta(t, 16, s.At(4).Value(calls), 0)
}

func TestPeakRSSIsEachPointsOwn(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("this system does not tell")
	}
	s := perftest.Scale(t, []int{1, 64}, func(n int) perftest.Scenario {
		held := make([]byte, n<<20)
		return func(*perftest.S) {
			for i := 0; i < len(held); i += 1024 {
				held[i]++
			}
		}
	})
	assert.Greater(t, s.At(64).Value(perftest.PeakRSS())-s.At(1).Value(perftest.PeakRSS()), 48.0*(1<<20))
}

func TestSweepNames(t *testing.T) {
	type point struct {
		B, H  int
		size  int     `perftest:"S"`
		Limit float64 `perftest:"-"`
		make  func()
	}
	var names []string
	note := func(tb testing.TB) { names = append(names, tb.Name()) }
	perftest.Sweep(t, []point{{1, 8, 2048, 0.5, nil}}, func(tb testing.TB, _ point) { note(tb) })
	perftest.Sweep(t, []int{4}, func(tb testing.TB, _ int) { note(tb) })
	perftest.Sweep(t, []string{"pow2"}, func(tb testing.TB, _ string) { note(tb) })
	perftest.Sweep(t, [][]int{nil}, func(tb testing.TB, _ []int) { note(tb) })
	assert.Equal(t, []string{"TestSweepNames/B=1/H=8/S=2048", "TestSweepNames/n=4", "TestSweepNames/pow2", "TestSweepNames/point=0"}, names)
}

// The harness's readings at the edges of phases take far longer than these phases do.
func TestManySteps(t *testing.T) {
	slow.Skip(t)
	const steps = 5000
	r := perftest.Run(t, func(s *perftest.S) {
		for range s.Steps(steps) {
			s.Phase("a", func() { sink = make([]byte, 64) })
			s.Phase("b", used.Hit)
		}
	}, perftest.Calls(used).In("b").Exactly(steps), perftest.Allocs().AtLeast(steps))
	assert.InDelta(t, steps, r.Value(perftest.Allocs().In("a")), 100)
	assert.InDelta(t, 0, r.Value(perftest.Allocs().In("b")), 100)
}

func TestManySetupsAreLeftOutOfAllocations(t *testing.T) {
	slow.Skip(t)
	perftest.Run(t, func(s *perftest.S) {
		for range s.Steps(2000) {
			s.Setup(func() { sink = make([]byte, 64) })
		}
	}, perftest.Allocs().AtMost(100))
}

func TestInChild(t *testing.T) {
	perftest.Run(t, func(*perftest.S) {
		if opened {
			used.Hit()
		}
	}, perftest.Never(used))
	assert.True(t, opened)
}
