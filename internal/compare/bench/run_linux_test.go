package bench

import (
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

func TestRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a binary")
	}
	scratch := t.TempDir()
	at := Site{Env: []string{"READY=" + filepath.Join(scratch, "ready")}}
	tool, err := FindToolchain(t.Context(), at, "")
	require.NoError(t, err)
	timer, err := Hook(tool)
	require.NoError(t, err)
	if timer.Plain != nil {
		t.Skip(timer.Plain)
	}
	binary := Binary{Path: filepath.Join(scratch, "sample"), Site: at}
	require.NoError(t, tool.Link(t.Context(), at, "./testdata/sample", 1, binary.Path))

	duet := func(t *testing.T, narrow bool, names ...string) (lines [2]Result) {
		parts, err := Duet{Processor: host.Processor(), Narrow: narrow}.Parts()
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
	t.Run("a duet starts together on one processor, and still sees them all", func(t *testing.T) {
		lines := duet(t, false, "BenchmarkEarly", "BenchmarkLate")
		assert.Contains(t, lines[0].Values, results.Value{Value: 1, Unit: "allowed"})
		assert.Contains(t, lines[0].Values, results.Value{Value: float64(runtime.NumCPU()), Unit: "processors"})
		assert.Contains(t, lines[0].Values, results.Value{Value: float64(runtime.GOMAXPROCS(0)), Unit: "procs"})
	})
	t.Run("a narrow duet has one processor for the scheduler", func(t *testing.T) {
		lines := duet(t, true, "BenchmarkEarly", "BenchmarkLate")
		assert.Contains(t, lines[0].Values, results.Value{Value: float64(runtime.NumCPU()), Unit: "processors"})
		assert.Contains(t, lines[0].Values, results.Value{Value: 1, Unit: "procs"})
	})
	t.Run("a side that starts its timer more often is not left waiting, and the timer allocates nothing", func(t *testing.T) {
		lines := duet(t, true, "BenchmarkToggles", "BenchmarkLate")
		assert.Contains(t, lines[0].Values, results.Value{Value: 0, Unit: results.Allocs})
	})
	t.Run("work on another goroutine is not solo", func(t *testing.T) {
		census, err := binary.TakeCensus(t.Context(), "BenchmarkDelegates", Job{Pattern: "Delegates", Iterations: 2, Patience: time.Hour}, true)
		require.NoError(t, err)
		assert.False(t, census.Solo)
		assert.False(t, census.Stated)
		assert.NotNil(t, census.Profile)
	})
	t.Run("the witness sees initialisers and programs", func(t *testing.T) {
		_, trace, err := binary.Witness(t.Context(), Job{Pattern: "Starts", Iterations: 1, Patience: time.Hour})
		require.NoError(t, err)
		early, err := filepath.Abs("early")
		require.NoError(t, err)
		assert.Contains(t, trace.Opened, early)
		assert.Equal(t, []string{"/bin/sh"}, trace.Started)
	})
	t.Run("instructions are those of the timed region", func(t *testing.T) {
		counter, err := valgrind.Find()
		if err != nil {
			t.Skip(err)
		}
		tasks := []Task{{"BenchmarkCrashes", 10, 10}}
		for _, name := range []string{"Loop", "N", "Paused", "Parallel", "TimedSetup"} {
			tasks = append(tasks, Task{"BenchmarkCounted/" + name, 10, 100_000})
		}
		counts := binary.Count(t.Context(), counter, tasks, time.Hour)
		require.ErrorContains(t, counts["BenchmarkCrashes"].Err, "panic")
		want := counts["BenchmarkCounted/Loop"].Lines.Total()
		assert.Greater(t, want, 3e5)
		for _, task := range tasks[1:] {
			require.NoError(t, counts[task.Name].Err)
			assert.InEpsilon(t, want, counts[task.Name].Lines.Total(), 0.05, task.Name)
		}
	})
	t.Run("a short count stands for a long run", func(t *testing.T) {
		counter, err := valgrind.Find()
		if err != nil {
			t.Skip(err)
		}
		counts := binary.Count(t.Context(), counter, []Task{{"BenchmarkSwitches/Few", 1000, 1e6}, {"BenchmarkSwitches/Many", 50_000, 1e6}}, time.Hour)
		assert.InEpsilon(t, counts["BenchmarkSwitches/Many"].Lines.Total(), counts["BenchmarkSwitches/Few"].Lines.Total(), 0.1)
	})
	t.Run("a hung benchmark is stopped", func(t *testing.T) {
		_, err := binary.Run(t.Context(), Job{Pattern: "Hangs", Iterations: 1, Patience: 100 * time.Millisecond}).Result("BenchmarkHangs")
		assert.ErrorIs(t, err, ErrHung)
	})
}
