package svgd

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestEveryPairIsCountedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, config := drawCloud(t)
		part, n := partition(t, p, config), p.len()
		times := make([]int, n*n)
		count := func(targets, sources span) {
			require.Positive(t, sources.len())
			for _, i := range part.order[targets.lo:targets.hi] {
				for _, j := range part.order[sources.lo:sources.hi] {
					times[int(i)*n+int(j)]++
				}
			}
		}
		for _, leaf := range part.leaves {
			count(leaf, leaf)
		}
		for _, e := range part.near.entries[:part.counts.Near] {
			count(part.leaves[e.a], part.leaves[e.b])
			count(part.leaves[e.b], part.leaves[e.a])
		}
		for _, e := range part.far.entries[:part.counts.Far] {
			count(span{e.target, e.target + 1}, e.source)
		}
		require.Equal(t, slices.Repeat([]int{1}, n*n), times)
	})
}

func checkPadding[E pair | farEntry](t *rapid.T, l list[E], count int, policy Policy, padding E) {
	extra := capacityOf(t, policy, count) - count
	require.True(t, slices.Equal(slices.Repeat([]E{padding}, extra), l.entries[count:]), "padding")
	live := append(slices.Repeat([]bool{true}, count), make([]bool, extra)...)
	require.True(t, slices.Equal(live, l.live), "live mask")
}

func TestListsArePaddedAndSorted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, config := drawCloud(t)
		part := partition(t, p, config)
		last := int32(len(part.leaves) - 1)
		checkPadding(t, part.near, part.counts.Near, config.Policy, pair{0, 0})
		checkPadding(t, part.directed, 2*part.counts.Near, config.Policy, pair{last, last})
		checkPadding(t, part.far, part.counts.Far, config.Policy, farEntry{0, span{0, 1}})

		require.True(t, slices.IsSortedFunc(part.directed.entries, func(x, y pair) int { return cmp.Compare(x.a, y.a) }))
		require.Equal(t, part.counts.Directed, int(part.rows[last+1]), "rows cover the live entries only")
		want, got := map[pair]bool{}, map[pair]bool{}
		for _, e := range part.near.entries[:part.counts.Near] {
			want[e], want[pair{e.b, e.a}] = true, true
		}
		for leaf := range last + 1 {
			for _, e := range part.directed.entries[part.rows[leaf]:part.rows[leaf+1]] {
				got[pair{leaf, e.b}] = true
			}
		}
		require.Equal(t, want, got)
	})
}

func TestLeafCount(t *testing.T) {
	for _, c := range []struct{ n, leafSize, want int }{
		{1, 1, 1}, {32, 32, 1}, {33, 32, 2}, {64, 32, 2}, {65, 32, 4},
		{7, 1, 4}, // eight would leave one empty
	} {
		assert.Equal(t, c.want, leafCount(c.n, c.leafSize), "%+v", c)
	}
}

func TestTiesKeepTheirOrder(t *testing.T) {
	// Both axes are as wide, so the first is split, and stably.
	p := Particles{2, []float64{1, 0, 0, 1, 1, 1, 0, 0, 1, 0}}
	config := NewConfig(1)
	config.LeafSize = 3
	part := partition(t, p, config)
	assert.Equal(t, []int32{1, 3, 0, 2, 4}, part.order)
	assert.Equal(t, []span{{0, 3}, {3, 5}}, part.leaves)
}

func TestCapacity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, maxEntries).Draw(t, "n")
		for policy, padding := range map[Policy]float64{Bucket: 0.125, Pow2: 1} {
			c := capacityOf(t, policy, n)
			require.GreaterOrEqual(t, c, n)
			require.GreaterOrEqual(t, c, capacityOf(t, policy, n-1))
			require.Less(t, float64(c-n), padding*float64(n))
			require.Equal(t, c, capacityOf(t, policy, c), "a full list fits")
			require.Greater(t, capacityOf(t, policy, c+1), c)
		}
		require.Equal(t, n, capacityOf(t, Exact, n))
		require.Equal(t, n, capacityOf(t, Fixed(n), n-1))
	})
}

func TestFixedCapacityOneShortFails(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, config := drawCloud(t)
		counts := partition(t, p, config).Counts()
		need := max(counts.Directed, counts.Far)
		config.Policy = Fixed(need)
		require.Equal(t, Signature{need, need, need}, partition(t, p, config).Signature())
		if need > 0 {
			config.Policy = Fixed(need - 1)
			_, err := NewPartition(p, config)
			require.EqualError(t, err, fmt.Sprintf("svgd: capacity %d is too small for a list of %d entries", need-1, need))
		}
	})
}

func TestOnlyAnIntegerHoldsAtABoundary(t *testing.T) {
	for policy, want := range map[Policy][2]int{Pow2: {2048, 4096}, Bucket: {2048, 2304}, Fixed(4096): {4096, 4096}} {
		for i, count := range []int{2048, 2049} {
			signature, err := policy.pad(Signature{Far: count})
			require.NoError(t, err)
			assert.Equal(t, want[i], signature.Far, "%s of %d", policy, count)
		}
	}
}

func TestTraversalStopsAtItsLimit(t *testing.T) {
	_, err := newTree(normalCloud(100, 2, 1), 1).traverse(0, 50)
	assert.ErrorContains(t, err, "more than 50 entries")
}
