package fault

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestSizes(t *testing.T) {
	for _, c := range []struct {
		name, stem string
		want       []int64
	}{
		{"BenchmarkSend", "BenchmarkSend", nil},
		{"BenchmarkSend4K", "BenchmarkSend#", []int64{4096}},
		{"BenchmarkSend4kSlow", "BenchmarkSend#Slow", []int64{4000}},
		{"2MiB/10Keys", "#/#Keys", []int64{2 << 20, 10}},
		{"1KB2GB", "##", []int64{1024, 2e9}},
	} {
		stem, sizes := Sizes(c.name)
		assert.Equal(t, c.stem, stem)
		require.Len(t, sizes, len(c.want), c.name)
		for i, size := range sizes {
			assert.True(t, size.Is(c.want[i]), c.name)
		}
	}
}

func TestSizeIsNearItselfAlone(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		n, power := rapid.Int64Range(1, 9999).Draw(t, "n"), rapid.IntRange(0, 3).Draw(t, "power")
		_, sizes := Sizes(fmt.Sprint("Sum", n, []string{"", "K", "MB", "GiB"}[power]))
		require.Len(t, sizes, 1)
		x := n << (10 * power)
		assert.True(t, sizes[0].Is(x) && sizes[0].Near(x))
		assert.False(t, sizes[0].Near(2*x) || sizes[0].Near(x/2))
	})
}
