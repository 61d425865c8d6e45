package probe

import (
	"fmt"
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
	seeded.Check(t, func(t *rapid.T) {
		roundTrip(t, (*wire).plan)
		data := roundTrip(t, (*wire).record)
		_, whole := DecodeRecord(data)
		require.True(t, whole)
		_, whole = DecodeRecord(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")])
		require.False(t, whole)
	})
}
