package fault

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

func TestForks(t *testing.T) {
	file := &block.File{Path: "p.go", Text: []byte("package p\nfunc Get() { if miss { for range n { build() } } }")}
	_, err := block.Split(file, block.Counting{})
	require.NoError(t, err)
	entry, miss, loop := file.Blocks[0], file.Blocks[1], file.Blocks[2]
	runs := func(calls, misses, trips float64) work.Counts {
		return work.Counts{Runs: map[*block.Block]float64{entry: calls, miss: misses, loop: trips}}
	}
	a := runs(1, 1, 1000)
	a.Paths = []work.Path{{Frames: []work.Frame{{Block: entry}}, Statements: 1}, {Frames: []work.Frame{{Block: loop}}, Statements: 1000}}
	present, blind := runs(1, 1, 1), work.Counts{Seen: map[*block.File]bool{}}
	present.Presence = true

	for _, c := range []struct {
		why  string
		b    work.Counts
		want *block.Block
	}{
		{"it always hits", runs(100, 0, 0), miss},
		{"it hardly misses", runs(100, 1, 1000), miss},
		{"it misses often", runs(100, 50, 50_000), nil},
		{"its input is smaller", runs(1, 1, 5), nil},
		{"its input is empty", runs(1, 1, 0), loop},
		{"it never makes the call", work.Counts{}, entry},
		{"it shows only presence", present, nil},
		{"it has no counters there", blind, nil},
	} {
		forks, shared := Forks(a, c.b)
		if c.want == nil {
			assert.Empty(t, forks, c.why)
			assert.InDelta(t, 1001, shared, 0, c.why)
			continue
		}
		require.Len(t, forks, 1, c.why)
		assert.Same(t, c.want, forks[0].Block, c.why)
		assert.InDelta(t, 1001, forks[0].Statements+shared, 0, c.why)
	}
}

func TestSiblings(t *testing.T) {
	names := []string{"BenchmarkGet", "BenchmarkGetCached", "BenchmarkGetWarm", "BenchmarkGetNew", "BenchmarkPut"}
	assert.Equal(t, []string{"BenchmarkGet", "BenchmarkGetNew"}, Benchmark{Name: "BenchmarkGetCached", Siblings: names}.Opposite(Warm))

	_, promised := Benchmark{Name: "BenchmarkGetNew", Siblings: names}.Promises(Cold)
	assert.False(t, promised, "an everyday word excuses, but is no promise")

	_, promised = Benchmark{Name: "BenchmarkEncode/repeated"}.Promises(Warm)
	assert.False(t, promised, "it may be the input that repeats itself")
	for name, want := range map[string]bool{
		"BenchmarkShortEmptyLine": true, "BenchmarkRead/1024": true, "BenchmarkRead/0": false, "BenchmarkLongEmpty": false, "BenchmarkSHA256": false,
	} {
		assert.Equal(t, want, Benchmark{Name: name}.Sized(), name)
	}
}
