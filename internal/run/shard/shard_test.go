package shard_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestEachNameFallsToOneShard(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		name, n := rapid.String().Draw(t, "name"), rapid.IntRange(1, 20).Draw(t, "n")
		owners := 0
		for i := 1; i <= n; i++ {
			var s shard.Shard
			text := fmt.Sprintf("%d/%d", i, n)
			require.NoError(t, s.Set(text))
			assert.Equal(t, text, s.String())
			if s.Has(name) {
				owners++
			}
		}
		assert.Equal(t, 1, owners)
		assert.True(t, shard.Shard{}.Has(name))
	})
}

func TestSimilarNamesSpread(t *testing.T) {
	var s shard.Shard
	require.NoError(t, s.Set("2/4"))
	share := 0
	for i := range 1000 {
		if s.Has(fmt.Sprint("Benchmark", 4*i)) {
			share++
		}
	}
	assert.InDelta(t, 250, share, 50)
}

func TestSetRejects(t *testing.T) {
	for _, text := range []string{"", "2", "0/4", "5/4", "1/0", "-1/4", "1/2/3", "a/b"} {
		assert.ErrorContains(t, new(shard.Shard).Set(text), "want I/N", "%q", text)
	}
}
