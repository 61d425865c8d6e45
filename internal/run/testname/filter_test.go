package testname

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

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
		require.NoError(t, f.Set(Pattern("BenchmarkA/"+rapid.StringMatching(`[a/|()\[\]\\*$]+`).Draw(t, "sub"))))
		assert.True(t, f.Selects("BenchmarkA"))
		assert.False(t, f.Selects("BenchmarkAB"))
	})
}

func TestSkip(t *testing.T) {
	var f Filter
	assert.False(t, f.Skips("BenchmarkA"))
	require.NoError(t, f.Set("A/two words"))
	assert.False(t, f.Skips("BenchmarkA"))
	assert.False(t, f.Skips("BenchmarkA/one"))
	assert.True(t, f.Skips("BenchmarkA/two_words/below"))
}

func TestSelects(t *testing.T) {
	for _, c := range []struct {
		expr, name    string
		admits, whole bool
	}{
		{"", "BenchmarkA/x", true, true},
		{"A/x", "BenchmarkA", true, false},
		{"A/x", "BenchmarkA/x/1", true, true},
		{"A/x", "BenchmarkA/y", false, false},
		{"/x", "BenchmarkB/x", true, true},
		{"A/x|B", "BenchmarkB/y", true, true},
		{"(A|B)/x", "BenchmarkB/y", false, false},
		{`A[/|]?$`, "BenchmarkA", true, true},
		{"A/two words", "BenchmarkA/two_words", true, true},
	} {
		var f Filter
		err := f.Set(c.expr)
		require.NoError(t, err)
		assert.Equal(t, c.admits, f.Selects(c.name), "%+v", c)
		assert.Equal(t, c.whole, f.SelectsWhole(c.name), "%+v", c)
	}
	seeded.Check(t, func(t *rapid.T) {
		var f Filter
		if err := f.Set(rapid.StringMatching(`[ab/|()\[\]\\]{0,8}`).Draw(t, "expr")); err == nil && f.SelectsWhole("a") {
			assert.True(t, f.SelectsWhole("a/b") && f.Selects("a"))
		}
	})
}
