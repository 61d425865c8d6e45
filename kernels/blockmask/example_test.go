package blockmask_test

import (
	"fmt"
	"log"

	"github.com/perfvet/perfvet/kernels/blockmask"
)

func ExampleBuild() {
	bm, err := blockmask.Build(blockmask.Causal, blockmask.Config{B: 1, H: 1, QLen: 512, KVLen: 512, WriteOrder: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f%% of the tiles are empty\n", bm.Sparsity())
	live := bm.FullQ.Counts[0]
	fmt.Println("key block 0 is full for query blocks", bm.FullQ.Indices[:live])
	fmt.Println("and adds to their gradients in turns", bm.FullWriteOrder[:live])
	// Output:
	// 37.5% of the tiles are empty
	// key block 0 is full for query blocks [1 2 3]
	// and adds to their gradients in turns [1 2 3]
}

// With all scores equal, causal attention is a running mean of the values.
func ExampleAttend() {
	bm, err := blockmask.Build(blockmask.Causal, blockmask.Config{
		B: 1, H: 1, QLen: 4, KVLen: 4, QBlock: 2, KVBlock: 2, WriteOrder: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	attention, err := blockmask.Attend(bm, blockmask.Inputs[float32]{
		B: 1, H: 1, HeadDim: 1,
		Q: []float32{0, 0, 0, 0},
		K: []float32{1, 2, 3, 4},
		V: []float32{2, 4, 6, 8},
	}, 0)
	if err != nil {
		log.Fatal(err)
	}
	gradients, err := attention.Backward([]float32{1, 1, 1, 1}, blockmask.Schedule{Deterministic: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("O  %.2f\ndQ %.2f\n", attention.O, gradients.DQ)
	// Output:
	// O  [2.00 3.00 4.00 5.00]
	// dQ [0.00 0.50 1.33 2.50]
}
