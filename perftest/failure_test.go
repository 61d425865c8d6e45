package perftest_test

import (
	"compress/flate"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
	"github.com/perfvet/perfvet/perftest/mark"
)

// announced reads the profile that a failure's output offers under a heading.
func announced(t *testing.T, out, heading string) *profile.Profile {
	t.Helper()
	match := regexp.MustCompile(heading + ` +go tool pprof '?([^'\n]+)`).FindStringSubmatch(out)
	require.NotNil(t, match, out)
	p, err := profile.Read(match[1])
	require.NoError(t, err)
	return p
}

func functions(p *profile.Profile) string {
	var names []string
	for _, f := range p.Function {
		names = append(names, f.Name)
	}
	return strings.Join(names, "\n")
}

func TestFailureIsAWholeReport(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, running(func(s *perftest.S) {
		s.Setup(func() {
			built.Hit()
			w, _ := flate.NewWriter(io.Discard, 1)
			perftest.Keep(w)
		})
		mark.Tally(mark.Shape{Kind: "sgemm", M: 2, N: 3, K: 4}, 5)
		for range 20 {
			rebuilds(s)
		}
	}, perftest.Calls(built).AtMost(2), perftest.Calls(spared).AtMost(2), perftest.Takes(built).In("use"), perftest.Allocs().AtMost(1)))
	for _, want := range []string{
		`test.build ran 80 times in 160 steps, want at most 2`,
		`at steps: 0, 2, 4, 6, 8, .* and 64 more`,
		`80 calls from perftest_test.rebuilds.* \(perftest_test.go:\d+\), in build`,
		`it also ran 1 time up to the end of setup`,
		`test.spare ran 0 times.* gone stale`,
		`ran in its place in use: mark test.use`,
		`cold allocations: [\d,]+, want at most 1`,
		`phase +cold +warm +allocs +steady`,
		`episode .* a warmed benchmark hides`,
		`spare .* reference`,
		`sgemm M=2 N=3 K=4  calls=5`,
		`hottest: `,
		`rerun: +go test -count=1 .*-run '\^TestFailureIsAWholeReport\$' ./perftest`,
	} {
		assert.Regexp(t, want, out)
	}
	cpu, allocs := announced(t, out, "profile:"), announced(t, out, "allocs:")
	for _, p := range []*profile.Profile{cpu, allocs} {
		assert.Contains(t, functions(p), "regexp.MustCompile")
		assert.NotContains(t, functions(p), "flate.NewWriter", "setup is left out")
	}
	var labels []string
	for _, s := range cpu.Sample {
		labels = append(labels, s.Label["phase"]...)
	}
	assert.Contains(t, labels, "build")
}

var table = sync.OnceValue(func() []int {
	filled.Hit()
	xs := make([]int, 100_000)
	for i := range xs {
		xs[i] = i * 7919 % len(xs)
	}
	slices.Sort(xs)
	return xs
})

func TestColdFailureMergesProcesses(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, running(func(*perftest.S) { perftest.Keep(table()) }, perftest.Never(filled)))
	assert.Regexp(t, `from the cold episodes of \d+ processes`, out)
	assert.Contains(t, functions(announced(t, out, "profile:")), "slices.pdqsort")
}

func TestSeriesFailures(t *testing.T) {
	slow.Skip(t)
	calls := perftest.Calls(used)
	out := failing.Run(t, func(t *testing.T) {
		perftest.Scale(t, []int{100, 200, 400}, func(n int) perftest.Scenario { return hits(max(200*n, n*n)) },
			perftest.Growth(calls).AtMost(1.1),
			perftest.Growth(perftest.Calls(spared)).AtMost(1),
			perftest.Predict(calls, func(n int) float64 { return float64(200 * n) }).Within(1.5))
	})
	assert.Contains(t, out, "n^2.00 from n=200 to n=400, want at most n^1.10")
	assert.Contains(t, out, "gone stale")
	assert.Regexp(t, `n=400 +80,000 +160,000 +2 +worst, off by 2x`, out)
}

func TestCrashLeavesNoTemporaryFiles(t *testing.T) {
	temp := t.TempDir()
	failing.Run(t, running(func(s *perftest.S) {
		_, err := os.MkdirTemp("", "own") //nolint:usetesting // as the code under test would
		require.NoError(s, err)
		require.NoError(s, os.WriteFile(filepath.Join(s.TempDir(), "fixture"), nil, 0o666))
		os.Exit(1)
	}), "TMPDIR="+temp, "TMP="+temp, "GOTMPDIR="+temp)
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestSubprocessThatHoldsTheOutputDoesNotHangTheTest(t *testing.T) {
	if os.Getenv("PERFVET_LINGER") != "" {
		time.Sleep(time.Hour)
	}
	slow.Skip(t)
	t.Parallel()
	out := failing.Run(t, running(func(s *perftest.S) {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env, cmd.Stdout = append(os.Environ(), "PERFVET_LINGER=1"), os.Stdout
		require.NoError(s, cmd.Start())
		os.Exit(7)
	}))
	assert.Contains(t, out, "os.Exit(7)")
}
