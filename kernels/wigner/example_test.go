package wigner_test

import (
	"fmt"
	"log"

	"github.com/perfvet/perfvet/kernels/wigner"
)

// Degree 1 of a feature is a vector, stored as (y, z, x). In an edge's frame,
// its order 0 is the part that lies along the edge.
func Example() {
	model, err := wigner.New(1, 0)
	if err != nil {
		log.Fatal(err)
	}
	rotation, err := model.Build(wigner.Graph{
		Positions: [][3]float64{{0, 0, 0}, {3, 4, 0}},
		Edges:     []wigner.Edge{{I: 0, J: 1}},
	}, wigner.Energies)
	if err != nil {
		log.Fatal(err)
	}
	rotated, err := rotation.Rotate(wigner.Features{Rows: 1, Data: []float64{
		7, 0, 0, 1, // atom 0 has the scalar 7 and the unit vector x
		9, 1, 0, 0, // atom 1 has the scalar 9 and the unit vector y
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.1f\n", model.Path(), rotated.Cos)
	// Output: slice: [7.0 0.6 9.0 0.8]
}
