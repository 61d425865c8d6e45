package results

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchfmt"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestConcurrentAppendsStayReadable(t *testing.T) {
	const writers = 16
	dir := t.TempDir()
	var wg sync.WaitGroup
	for i := range writers {
		wg.Go(func() {
			r := Record{3, []Value{{1.5, Warm}, {2, PhaseUnit("load rules", Cold)}}, Note{Name: fmt.Sprint("BenchmarkX/n=", i)}}
			assert.NoError(t, Append(dir, "example.com/p", "cpu", []Record{r}))
		})
	}
	wg.Wait()
	text, err := os.ReadFile(filepath.Join(dir, "example.com+p.txt"))
	require.NoError(t, err)
	var lines, notes int
	for r := benchfmt.NewReader(bytes.NewReader(text), "kept"); r.Scan(); lines++ {
		result, ok := r.Result().(*benchfmt.Result)
		require.True(t, ok, r.Result())
		assert.Equal(t, "example.com/p", result.GetConfig("pkg"))
		assert.Equal(t, "load_rules-cold-sec/op", result.Values[1].Unit)
	}
	for line := range bytes.Lines(text) {
		if _, ok, err := ParseNote(line); ok {
			require.NoError(t, err)
			notes++
		}
	}
	assert.Equal(t, writers, lines)
	assert.Equal(t, writers, notes)
}

func TestNoteOfALaterVersionIsRefused(t *testing.T) {
	_, ok, err := ParseNote([]byte(`# perftest {"version":2}`))
	assert.True(t, ok)
	assert.ErrorContains(t, err, "version 2")
}

func TestPhaseUnitsDoNotCollide(t *testing.T) {
	assert.NotEqual(t, Cold, PhaseUnit("cold", Warm))
	assert.NotEqual(t, CPU, PhaseUnit("cpu", Warm))
	assert.NotEqual(t, PhaseUnit("a", Steady), PhaseUnit("a-steady", Warm))
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		name := rapid.StringOf(rapid.SampledFrom([]rune("a_/+ .-\\:\x00é")))
		a, b := name.Draw(t, "a"), name.Draw(t, "b")
		require.Regexp(t, `^[\w+=@][\w+=@.-]*$`, FileName(a))
		require.Equal(t, a == b, FileName(a) == FileName(b))
	})
}
