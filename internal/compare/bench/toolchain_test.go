package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// If a release of Go fails this, comparisons made with it lose the corrected timer.
func TestThisToolchainsTimerIsKnown(t *testing.T) {
	tool, err := FindToolchain(t.Context(), Site{}, "")
	require.NoError(t, err)
	_, ok := tool.patchTimer()
	assert.True(t, ok)
}

func TestTimersAreCorrectedOnBothSidesOrNeither(t *testing.T) {
	known, err := FindToolchain(t.Context(), Site{}, "")
	require.NoError(t, err)
	before := known.Go
	corrected, err := CorrectTimers(known, &Toolchain{&gocmd.Go{Settings: gocmd.Settings{GOROOT: t.TempDir()}}})
	require.NoError(t, err)
	assert.False(t, corrected)
	assert.Same(t, before, known.Go)
}

func TestFuncs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a_test.go")
	require.NoError(t, os.WriteFile(file, []byte("\ufeffpackage a\r\n"+`
func Benchmark(b *testing.B) { f(b, 1) }
func Benchmark_x(b *testing.B) {
	// the same
	f(b,
		1)
}
func Benchmarking(b *testing.B) {}
func (T) BenchmarkMethod(b *testing.B) {}
`), 0o666))
	var p Package
	p.addFuncs(file)
	require.NoError(t, p.Err)
	assert.Equal(t, []Func{{"Benchmark", file, 3, "{f(b,1)}"}, {"Benchmark_x", file, 4, "{f(b,1)}"}}, p.Funcs)
}
