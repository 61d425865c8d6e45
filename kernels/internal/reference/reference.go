// Package reference reads the values from outside implementations that the
// kernels' tests compare against.
package reference

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Load decodes testdata/reference.json. A field that T lacks fails the test,
// so that no value in the file can go unchecked.
func Load[T any](t *testing.T) T {
	t.Helper()
	f, err := os.Open("testdata/reference.json")
	require.NoError(t, err)
	defer f.Close()

	var file T
	dec := json.NewDecoder(f)
	dec.DisallowUnknownFields()
	require.NoError(t, dec.Decode(&file))
	return file
}

// An Array is a rectangular JSON array of any depth, flattened in row-major order.
type Array[T int32 | float64] struct {
	Shape []int
	Data  []T
}

// UnmarshalJSON implements [json.Unmarshaler].
func (a *Array[T]) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		*a = Array[T]{Data: make([]T, 1)}
		return json.Unmarshal(text, &a.Data[0])
	}
	var rows []Array[T]
	if err := json.Unmarshal(text, &rows); err != nil {
		return err
	}
	*a = Array[T]{Shape: []int{len(rows)}}
	for i, row := range rows {
		if !slices.Equal(row.Shape, rows[0].Shape) {
			return fmt.Errorf("row %d has shape %v, but row 0 has %v", i, row.Shape, rows[0].Shape)
		}
		a.Data = append(a.Data, row.Data...)
	}
	if len(rows) > 0 {
		a.Shape = append(a.Shape, rows[0].Shape...)
	}
	return nil
}

// Close stops the test unless got has want's length and each of its values is
// within tolerance of want's. A NaN is close to nothing.
func Close(t require.TestingT, want, got []float64, tolerance float64, what string) {
	if h, ok := t.(interface{ Helper() }); ok {
		h.Helper()
	}
	require.Len(t, got, len(want), what)
	for i := range want {
		if diff := math.Abs(got[i] - want[i]); diff > tolerance || math.IsNaN(diff) {
			require.Failf(t, what, "value %d is %v, want %v within %g", i, got[i], want[i], tolerance)
		}
	}
}
