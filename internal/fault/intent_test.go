package fault_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/fault"
)

func TestDeclares(t *testing.T) {
	for _, c := range []struct {
		why, name, sibling, timed string
		intent                    fault.Intent
		want                      string
	}{
		{"certain", "BenchmarkGetCached", "", "", fault.Warm, "cached"},
		{"certain", "BenchmarkLegacyParse", "", "", fault.Reference, "legacy"},
		{"certain", "BenchmarkCall/sad_path", "", "", fault.Failure, "sad path"},
		{"after the subject", "BenchmarkPagerWithLRUCache", "", "", fault.Warm, "cache"},
		{"the name of an error", "BenchmarkEvalDivisionByZero", "", "", fault.Failure, "by zero"},
		{"a word for bad input", "BenchmarkReadUnterminatedString", "", "", fault.Failure, "unterminated"},
		{"a sum of absolute differences", "BenchmarkSAD16x16", "", "", fault.Failure, ""},
		{"negated", "BenchmarkGetNotCached", "BenchmarkGet", "", fault.Warm, ""},
		{"names what it times", "BenchmarkCachedStore", "", "CachedStore.Get", fault.Warm, ""},
		{"everyday", "BenchmarkHitTest", "BenchmarkDraw", "", fault.Warm, ""},
		{"everyday", "BenchmarkStdTempo", "", "", fault.Reference, ""},
		{"everyday", "BenchmarkImportFull", "BenchmarkExport", "", fault.Settled, ""},
		{"shares only Benchmark", "BenchmarkOld", "BenchmarkNew", "", fault.Reference, ""},
		{"sibling lacks it", "BenchmarkEncodeStd", "BenchmarkEncode", "", fault.Reference, "std"},
		{"before and after", "BenchmarkParseInitial", "BenchmarkParseNew", "", fault.Reference, "initial"},
		{"sibling differs there", "BenchmarkGetHit", "BenchmarkGetMiss", "", fault.Warm, "hit"},
		{"a level", "BenchmarkSort/sorted", "", "", fault.Settled, "sorted"},
		{"a level's value", "BenchmarkSort/input=sorted/n=8", "", "", fault.Settled, "sorted"},
		{"a parent is no sibling", "BenchmarkDraw/hit_test", "BenchmarkDraw", "", fault.Warm, ""},
	} {
		b := fault.Benchmark{Name: c.name, Siblings: []string{c.name, c.sibling}, Timed: c.timed}
		got, ok := b.Declares(c.intent)
		assert.Equal(t, c.want, got, "%s: %s", c.name, c.why)
		assert.Equal(t, c.want != "", ok, c.name)
	}
}

func TestExpectsHits(t *testing.T) {
	for comments, want := range map[string]bool{
		"Prime the cache.":                      true,
		"Every lookup is a cache hit.":          true,
		"Warm up.":                              false,
		"BenchmarkGet times the cache.":         false,
		"Fill the cache, and then clear it.":    false,
		"Use new keys, to avoid any cache hit.": false,
	} {
		assert.Equal(t, want, fault.ExpectsHits(comments), comments)
	}
}
