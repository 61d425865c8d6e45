package bench

import (
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/results"
)

func TestRun(t *testing.T) {
	scratch := t.TempDir()
	at := Site{Env: []string{"READY=" + filepath.Join(scratch, "ready")}}
	tool, err := FindToolchain(t.Context(), at, "")
	require.NoError(t, err)
	corrected, err := CorrectTimers(tool)
	require.NoError(t, err)
	if !corrected {
		t.Skip("this kernel does not account for waiting")
	}
	binary, err := tool.Link(t.Context(), at, &Package{ImportPath: "./testdata/sample"}, 1, filepath.Join(scratch, "sample"))
	require.NoError(t, err)

	duet := func(t *testing.T, names ...string) (lines [2]Result) {
		parts, err := NewDuet()
		require.NoError(t, err)
		var errs [2]error
		var wg sync.WaitGroup
		for i, name := range names {
			wg.Go(func() {
				lines[i], errs[i] = binary.Run(t.Context(), Job{Pattern: name, Iterations: 40, Patience: time.Hour, Part: parts[i]}).Result(name)
			})
		}
		wg.Wait()
		require.Equal(t, [2]error{}, errs)
		return lines
	}
	t.Run("a duet starts together on one processor", func(t *testing.T) {
		lines := duet(t, "BenchmarkEarly", "BenchmarkLate")
		assert.Contains(t, lines[0].Values, results.Value{Value: 1, Unit: "processors"})
	})
	t.Run("a side that starts its timer more often is not left waiting, and the timer allocates nothing", func(t *testing.T) {
		lines := duet(t, "BenchmarkToggles", "BenchmarkLate")
		assert.Contains(t, lines[0].Values, results.Value{Value: 0, Unit: results.Allocs})
	})
	t.Run("work on another goroutine is not solo", func(t *testing.T) {
		assert.False(t, binary.IsSolo(t.Context(), "BenchmarkDelegates", Result{Iterations: 2}, time.Hour))
	})
	t.Run("a hung benchmark is stopped", func(t *testing.T) {
		_, err := binary.Run(t.Context(), Job{Pattern: "Hangs", Iterations: 1, Patience: 100 * time.Millisecond}).Result("BenchmarkHangs")
		assert.ErrorIs(t, err, ErrHung)
	})
}
