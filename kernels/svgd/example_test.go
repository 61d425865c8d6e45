package svgd_test

import (
	"fmt"
	"log"

	"github.com/perfvet/perfvet/kernels/svgd"
)

// Evenly spaced particles drift to a normal density with mean 3. The tree is
// rebuilt at every step, but a fixed capacity lets one compilation serve them all.
func Example() {
	p := svgd.Particles{Dim: 1}
	for i := range 100 {
		p.X = append(p.X, float64(i)/25)
	}

	config := svgd.NewConfig(0.5)
	config.LeafSize = 8
	config.Policy = svgd.Fixed(2000)
	sampler, err := svgd.NewSampler(svgd.Gaussian([]float64{3}, []float64{0.5}), config)
	if err != nil {
		log.Fatal(err)
	}
	defer sampler.Close()
	if err := sampler.Run(p, 0.2, 300); err != nil {
		fmt.Println(err)
		return
	}

	var mean float64
	for _, x := range p.X {
		mean += x / 100
	}
	fmt.Printf("mean %.1f after %d compilation\n", mean, sampler.Compilations())
	// Output: mean 3.0 after 1 compilation
}
