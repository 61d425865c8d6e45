package wigner

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/kernels/internal/reference"
)

type floats = reference.Array[float64]

type referenceFile struct {
	ProducedBy  string `json:"produced_by"`
	Conventions string
	LMax        int `json:"l_max"`
	Tolerance   float64
	Cases       []struct {
		EdgeVector               []float64 `json:"edge_vector"`
		Y                        []float64
		D                        []floats
		Frame, Features, Rotated floats
	}
}

func TestReference(t *testing.T) {
	file := reference.Load[referenceFile](t)
	lMax := file.LMax
	require.NotEmpty(t, file.Cases)
	for i, c := range file.Cases {
		t.Run(fmt.Sprintf("case%d", i), func(t *testing.T) {
			require.Len(t, c.EdgeVector, 3)
			g := along([3]float64(c.EdgeVector))
			frames, err := g.frames()
			require.NoError(t, err)
			f := frames[0]
			matrix := []float64{f.x.x, f.y.x, f.z.x, f.x.y, f.y.y, f.z.y, f.x.z, f.y.z, f.z.z}
			reference.Close(t, c.Frame.Data, matrix, file.Tolerance, "frame")
			reference.Close(t, c.Y, harmonics(f, lMax), file.Tolerance, "Y")

			require.Len(t, c.D, lMax+1)
			full := fullBlock(t, lMax, lMax, g)
			for l, want := range c.D {
				var got []float64
				for m := -l; m <= l; m++ {
					for n := -l; n <= l; n++ {
						got = append(got, entry(full, 0, l, m, n))
					}
				}
				reference.Close(t, want.Data, got, file.Tolerance, fmt.Sprint("D of degree ", l))
			}

			// Both atoms have the case's features.
			atoms := Features{len(c.Features.Data) / rowSize(lMax), slices.Repeat(c.Features.Data, 2)}
			require.Equal(t, []int{atoms.Rows, rowSize(lMax)}, c.Rotated.Shape)
			for mMax := range lMax + 1 {
				cos, sin := regrouped(slices.Repeat(c.Rotated.Data, 2), lMax, mMax)
				for _, r := range rotations(t, lMax, mMax, g) {
					got, what := rotate(t, r, atoms), fmt.Sprintf(" on the %s path with m_max %d", r.path, mMax)
					reference.Close(t, cos, got.Cos, file.Tolerance, "cos"+what)
					reference.Close(t, sin, got.Sin, file.Tolerance, "sin"+what)
				}
			}
		})
	}
}
