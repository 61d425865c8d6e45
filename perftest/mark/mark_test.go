package mark_test

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/perftest/mark"
)

var compiled = mark.New("test.compile")

func TestWatch(t *testing.T) {
	var seen []string
	compiled.Hit()
	mark.Watch(func(m *mark.Mark) { seen = append(seen, m.String()) })
	compiled.Hit()
	mark.Watch(nil)
	compiled.Hit()
	assert.Equal(t, []string{"test.compile"}, seen)
}

func tallying(t *testing.T) {
	was := mark.TallyShapes(true)
	t.Cleanup(func() {
		mark.TallyShapes(was)
		mark.TakeShapes()
	})
}

func TestTallyAddsUpAndSorts(t *testing.T) {
	tallying(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			mark.Tally(mark.Shape{Kind: "sgemm", M: 14, N: 88, K: 32}, 1)
			mark.Tally(mark.Shape{Kind: "b", M: 2, N: 1, K: 1}, 3)
			mark.Tally(mark.Shape{Kind: "a", M: 1, N: 1, K: 2}, 3)
		})
	}
	wg.Wait()
	var out strings.Builder
	require.NoError(t, mark.WriteShapes(&out))
	assert.Equal(t, `[PERFTEST_SHAPES] top shapes by FLOPs:
   1) sgemm M=14 N=88 K=32  calls=4  flops=3.154e+05
   2) a M=1 N=1 K=2  calls=12  flops=4.800e+01
   3) b M=2 N=1 K=1  calls=12  flops=4.800e+01
`, out.String())
	assert.Len(t, mark.TakeShapes(), 3)
	assert.Empty(t, mark.TakeShapes())
}

func TestTallyIsBoundedAndExact(t *testing.T) {
	tallying(t)
	const n = 5000
	for m := 1; m <= n; m++ {
		mark.Tally(mark.Shape{M: m, N: 1, K: 1}, 1)
	}
	shapes := mark.TakeShapes()
	var flops uint64
	for _, s := range shapes {
		flops += s.FLOPs
	}
	assert.Len(t, shapes, 1025)
	assert.Equal(t, uint64(n*(n+1)), flops)
}

func TestSetting(t *testing.T) {
	if os.Getenv("MARK_TEST_CHILD") != "" {
		mark.Tally(mark.Shape{M: 1, N: 1, K: 1}, 1)
		require.NoError(t, mark.WriteShapes(os.Stdout))
		return
	}
	for value, on := range map[string]bool{"": false, "0": false, "0ff": false, "1": true, "yes": true} {
		cmd := exec.Command(os.Args[0], "-test.run=^TestSetting$")
		cmd.Env = append(os.Environ(), "MARK_TEST_CHILD=1", "PERFTEST_SHAPES="+value, "GORACE=atexit_sleep_ms=0")
		out, err := cmd.Output()
		require.NoError(t, err)
		assert.Equal(t, on, strings.Contains(string(out), "top shapes"), "PERFTEST_SHAPES=%s", value)
	}
}

func TestOffDoesNotAllocate(t *testing.T) {
	defer mark.TallyShapes(mark.TallyShapes(false))
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		compiled.Hit()
		mark.Tally(mark.Shape{Kind: "k", M: 1, N: 1, K: 1}, 1)
	}))
	assert.Empty(t, mark.TakeShapes())
}

// The loops below count to b.N, since b.Loop costs more than what they time.

func BenchmarkHitOff(b *testing.B) {
	b.ReportAllocs()
	for range b.N {
		compiled.Hit()
	}
}

func BenchmarkTallyOff(b *testing.B) {
	b.ReportAllocs()
	for i := range b.N {
		mark.Tally(mark.Shape{Kind: "k", M: i, N: 1, K: 1}, 1)
	}
}
