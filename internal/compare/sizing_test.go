package compare

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestAStallDoesNotCutTheWatchShort(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		const start = 3 * time.Millisecond
		each := time.Duration(rapid.IntRange(1, 1_000_000).Draw(t, "each"))
		stated, timed := rapid.Bool().Draw(t, "stated"), rapid.Bool().Draw(t, "the stall is timed")
		stalled, stall := rapid.IntRange(1, 3).Draw(t, "stalled run"), time.Duration(rapid.IntRange(10, 900).Draw(t, "stall"))*time.Millisecond
		runs, most := 0, 0
		require.NoError(t, outlast(func(n int) (probe, error) {
			work := time.Duration(n) * each
			run, timer := &bench.Transcript{Wall: start + work, Used: start + work}, work
			if runs++; runs == stalled {
				if run.Wall += stall; timed && runs > 1 {
					timer += min(stall, 30*time.Millisecond)
				}
			}
			figure := float64(timer) / float64(n)
			if most = max(most, n); stated {
				figure = float64(time.Minute)
			}
			return newProbe(run, bench.Result{Iterations: n, Values: []results.Value{{Unit: results.Warm, Value: figure}}}), nil
		}, DefaultBenchtime))
		require.GreaterOrEqual(t, time.Duration(most)*each, DefaultBenchtime*9/10)
		require.LessOrEqual(t, runs, 12)
	})
}
