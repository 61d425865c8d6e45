package bench

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestFilter(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                   "^BenchmarkOld$",
		"Sort":               "^BenchmarkOld$",
		"JSON":               "",
		"/small":             "^BenchmarkOld$/small",
		"Sort/a|JSON/b|t$/c": "^BenchmarkOld$/a|^BenchmarkOld$/c",
		"(JSON|Sort)/(a|b)":  "^BenchmarkOld$/(a|b)",
		`Sort/[/|(]/\/`:      `^BenchmarkOld$/[/|(]/\/`,
	} {
		var f Filter
		require.NoError(t, f.Set(pattern))
		assert.Equal(t, want, f.Pattern("BenchmarkSort", "BenchmarkOld"), pattern)
		assert.Equal(t, want != "", f.Selects("BenchmarkSort"), pattern)
	}
	assert.ErrorContains(t, new(Filter).Set("Sort/*"), "missing argument to repetition operator")
}

func TestSplitLosesNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[a/|()\[\]\\]*`).Draw(t, "pattern")
		assert.Equal(t, pattern, strings.Join(split(pattern, '/'), "/"))
	})
}

func TestARerunPatternSelectsOneFunction(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var f Filter
		require.NoError(t, f.Set(testname.Pattern("BenchmarkA/"+rapid.StringMatching(`[a/|()\[\]\\*$]+`).Draw(t, "sub"))))
		assert.True(t, f.Selects("BenchmarkA"))
		assert.False(t, f.Selects("BenchmarkAB"))
	})
}
