package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// If a release of Go fails this, comparisons made with it lose the clock and the counts.
func TestThisToolchainsTimerIsKnown(t *testing.T) {
	tool, err := FindToolchain(t.Context(), Site{}, "")
	require.NoError(t, err)
	_, err = timerHook().Overlay(tool.Go)
	assert.NoError(t, err)
}

func TestTimersAreChangedOnBothSidesOrNeither(t *testing.T) {
	known, err := FindToolchain(t.Context(), Site{}, "")
	require.NoError(t, err)
	unknown := &Toolchain{Go: known.At(known.Dir)}
	other := filepath.Join(t.TempDir(), "benchmark.go")
	require.NoError(t, os.WriteFile(other, []byte("package testing"), 0o666))
	unknown.UserOverlay = map[string]string{filepath.Join(known.GOROOT, "src", "testing", "benchmark.go"): other}

	timer, err := Hook(known, unknown)
	require.NoError(t, err)
	require.Error(t, timer.Plain)
	assert.False(t, timer.Hooked)
	assert.Equal(t, plainSource, known.overlay[filepath.Join(known.GOROOT, "src", "testing", "perfvet.go")])
}

func TestFuncs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a_test.go")
	require.NoError(t, os.WriteFile(file, []byte("\ufeffpackage a\r\n"+`
func Benchmark(b *testing.B) { f(b, 1) }
//perfvet:threshold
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
	assert.Equal(t, []Func{{"Benchmark", file, 3, "{f(b,1)}", ""}, {"Benchmark_x", file, 5, "{f(b,1)}", "//perfvet:threshold"}}, p.Funcs)
}
