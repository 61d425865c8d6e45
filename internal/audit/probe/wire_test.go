package probe

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

// roundTrip checks that any T survives the wire, and returns its encoding.
func roundTrip[T any](t *rapid.T, carry func(*wire, *T)) []byte {
	want := rapid.Make[T]().Draw(t, "value")
	var out wire
	carry(&out, &want)
	var got T
	in := wire{data: out.data, reading: true}
	carry(&in, &got)
	require.False(t, in.bad)
	require.Equal(t, fmt.Sprint(want), fmt.Sprint(got)) // an empty list may come back nil
	return out.data
}

func TestWire(t *testing.T) {
	if testing.Short() {
		t.Skip("draws large values")
	}
	seeded.Check(t, func(t *rapid.T) {
		roundTrip(t, (*wire).plan)
		data := roundTrip(t, (*wire).record)
		cut := rapid.IntRange(0, len(data)-1).Draw(t, "cut")
		require.Len(t, DecodeRecords(slices.Concat(data, data, data[:cut])), 2)
	})
}
