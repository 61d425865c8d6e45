package perftest_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// sum runs 3+n statements.
//
//go:noinline
func sum(n int) {
	total := 0
	for i := range n {
		total += i
	}
	perftest.Keep(total)
}

//go:noinline
func pairs(n int) {
	total := 0
	for range n {
		for j := range n {
			total ^= j
		}
	}
	perftest.Keep(total)
}

// summing sums n in a phase, beside setup and another phase.
func summing(n int) perftest.Scenario {
	return func(s *perftest.S) {
		s.Setup(func() { pairs(300) })
		s.Phase("sum", func() { sum(n) })
		s.Phase("other", func() { sum(100_000) })
	}
}

func pairing(n int) perftest.Scenario {
	return func(*perftest.S) {
		sum(10 * n)
		pairs(n)
	}
}

func needsValgrind(t *testing.T) {
	if _, err := valgrind.Find(); err != nil || testing.Short() {
		t.Skip("it runs Valgrind")
	}
}

func total(p *profile.Profile) (n int64) {
	for _, s := range p.Sample {
		n += s.Value[0]
	}
	return n
}

func TestStatementsAreExact(t *testing.T) {
	slow.Skip(t)
	in := perftest.Statements().In("sum")
	c := perftest.Compare(t, summing(996), summing(1016),
		in.AtMost(1020), in.Warm().AtLeast(1020),
		perftest.Overhead().Of(in).AtMost(0.02), perftest.Overhead().In("sum").Of(perftest.Statements()).Warm().AtLeast(0.02))
	assert.InDelta(t, 1000, c.Base().Value(in), 0)
	assert.InDelta(t, 1000+100_004+3, c.Base().Value(perftest.Statements()), 0)
	assert.InDelta(t, 1/1.02, c.Value(perftest.Speedup().Of(in)), 1e-12)
}

func TestStatementsOfTheStandardLibraryRepeat(t *testing.T) {
	slow.Skip(t)
	marshal := func(collect bool) perftest.Scenario {
		return func(s *perftest.S) {
			small, large := map[string]int{"a": 1, "b": 2, "c": 3, "d": 4}, map[int]int{}
			s.Setup(func() {
				for i := range 2000 {
					large[i] = i
				}
				if collect { // empties a real sync.Pool
					runtime.GC()
					runtime.GC()
				}
			})
			var wg sync.WaitGroup
			wg.Go(func() { perftest.Keep(must(json.Marshal([]any{small, large}))) }) // sorts the keys, from the maps' order
			wg.Wait()
		}
	}
	same := perftest.Overhead().Of(perftest.Statements().Warm())
	c := perftest.Compare(t, marshal(false), marshal(true), same.AtMost(0), same.AtLeast(0), perftest.Statements().Warm().AtLeast(50))
	assert.Greater(t, c.Value(perftest.Statements()), c.Value(perftest.Statements().Warm()))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestFailedGrowthOfStatementsNamesTheLines(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, func(t *testing.T) {
		perftest.Scale(t, []int{100, 200, 400}, pairing, perftest.Growth(perftest.Statements()).AtMost(1.1))
	})
	assert.Regexp(t, `growth of cold statements: n\^1.96 from n=200 to n=400`, out)
	assert.Regexp(t, `cold statements that grew +n=200 +n=400\n +perftest_test.pairs +40,203 +160,403 +3.99x\n +work_test.go:\d+ +40,000 +160,000 +4x`, out)
	assert.EqualValues(t, 160_403+4003+2, total(announced(t, out, "n=400: exact:")))
}

func TestWorkIsKept(t *testing.T) {
	slow.Skip(t)
	dir := t.TempDir()
	t.Run("kept", func(t *testing.T) {
		t.Setenv("PERFTEST_OUT", dir)
		perftest.Run(t, summing(996), perftest.Predict(perftest.Statements().In("sum"), func(int) float64 { return 1000 }).Within(1))
	})
	files, err := filepath.Glob(filepath.Join(dir, "*.txt"))
	require.NoError(t, err)
	if !perftest.InChild() {
		require.Len(t, files, 1)
		assert.Regexp(t, `\s101007 statements/op\s+101007 cold-statements/op\s+1000 sum-statements/op`, string(must(os.ReadFile(files[0]))))
	}
}

func TestInstructions(t *testing.T) {
	needsValgrind(t)
	in := perftest.Instructions().In("sum")
	c := perftest.Compare(t, summing(1_000_000), summing(1_020_000), perftest.Overhead().Of(in).AtMost(0.025), perftest.Overhead().Of(in).AtLeast(0.015))
	base := c.Base().Value(in)
	assert.InDelta(t, 5.5e6, base, 3.5e6, "a few instructions a turn of the loop")
	assert.InEpsilon(t, 1.1*base, c.Base().Value(perftest.Instructions().Warm()), 0.005, "both phases, and no setup")
}

func TestInstructionsClearAllThatIsAllocated(t *testing.T) {
	needsValgrind(t)
	const size, widestStore = 16 << 20, 64
	perftest.Run(t, func(*perftest.S) { sink = make([]byte, size) }, perftest.Instructions().AtLeast(size/widestStore))
}

func TestInstructionsOfLateWork(t *testing.T) {
	needsValgrind(t)
	const n = 1_000_000
	late := func(s *perftest.S) {
		go sum(n)
		s.Setup(func() { sum(n) })
		go func() {
			later()
			sum(n)
		}()
	}
	same := perftest.Overhead().Of(perftest.Instructions())
	perftest.Compare(t, func(*perftest.S) { sum(2 * n) }, late, same.AtLeast(-0.02), same.AtMost(0.02))
}

func TestFailedInstructionsNameTheLines(t *testing.T) {
	needsValgrind(t)
	out := failing.Run(t, func(t *testing.T) {
		perftest.Scale(t, []int{300, 600}, pairing, perftest.Growth(perftest.Instructions()).AtMost(1.1))
	})
	assert.Regexp(t, `cold instructions that grew +n=300 +n=600\n +perftest_test.pairs .* (3\.9\d|4)x\n +work_test.go:\d+`, out)
	assert.Contains(t, functions(announced(t, out, "exact:")), "perftest_test.pairs")
}

func TestInstructionsNeedValgrind(t *testing.T) {
	if _, err := valgrind.Find(); errors.Is(err, valgrind.ErrUnsupported) {
		t.Skip(err)
	}
	assert.Contains(t, failing.Run(t, running(summing(1), perftest.Instructions().AtMost(1)), "PATH="), "apt-get install valgrind")
}

func TestOtherMetricsAreCompared(t *testing.T) {
	calls := perftest.Calls(used)
	c := perftest.Compare(t, hits(10), hits(4), perftest.Speedup().Of(calls).AtLeast(2.5), perftest.Overhead().Of(calls).AtMost(-0.6))
	assert.InDelta(t, -0.6, c.Value(perftest.Overhead().Of(calls).Warm()), 1e-12)
}

func TestAllocationsOfOneProcessAloneDoNotFail(t *testing.T) {
	perftest.Run(t, func(s *perftest.S) {
		first := false
		// The children's temporary folders lie side by side.
		s.Setup(func() {
			first = perftest.InChild() && os.Mkdir(filepath.Join(os.TempDir(), "..", "first"), 0o777) == nil
		})
		if first {
			sink = make([]byte, 1<<20)
		}
	}, perftest.Bytes().AtMost(1<<19))
}

func allocating(n int) perftest.Scenario {
	return func(s *perftest.S) {
		s.Phase("other", func() { sink = make([]byte, 100) })
		s.Phase("grow", func() {
			for range n {
				built.Hit()
				sink = make([]byte, 64)
			}
		})
	}
}

func TestFailedCountsHaveExactProfiles(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, func(t *testing.T) {
		perftest.Compare(t, allocating(100), allocating(12_000),
			perftest.Overhead().Of(perftest.Calls(built)).AtMost(1),
			perftest.Overhead().Of(perftest.Bytes().In("grow").Warm()).AtMost(1),
			perftest.Overhead().Of(perftest.Calls(spared)).AtMost(1))
	})
	assert.Contains(t, out, "cold overhead of calls of test.build: +11,900% (base 100, variant 12,000), want at most +100%")
	assert.Contains(t, out, "a count of zero in both means that the check has gone stale")
	assert.EqualValues(t, 12_000, total(announced(t, out, "variant: exact:")))
	assert.Regexp(t, `warm bytes allocated in grow that grew .*\n.*allocating\S* +6,400 +768,000 +120x\n +work_test.go:\d+`, out)
}
