package llm_test

import (
	"fmt"
	"log"
	"os"

	"github.com/perfvet/perfvet/kernels/llm"
	"github.com/perfvet/perfvet/perftest/mark"
)

func Example() {
	// PERFTEST_SHAPES=1 does this from outside the program.
	defer mark.TallyShapes(mark.TallyShapes(true))
	mark.TakeShapes()

	model, err := llm.New(llm.Config{Hidden: 32, Intermediate: 88, Layers: 2, Heads: 4, KVHeads: 2, Vocab: 128}, 1)
	if err != nil {
		log.Panic(err)
	}
	session, err := model.NewSession(16, 1)
	if err != nil {
		log.Panic(err)
	}
	input := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}
	for range 2 {
		logits, err := session.Forward(input...)
		if err != nil {
			log.Panic(err)
		}
		input = []int{llm.Greedy(logits)}
		fmt.Println("token", input[0])
	}
	if err := mark.WriteShapes(os.Stdout); err != nil {
		log.Panic(err)
	}
	// Output:
	// token 90
	// token 113
	// [PERFTEST_SHAPES] top shapes by FLOPs:
	//    1) sgemm M=14 N=88 K=32  calls=4  flops=3.154e+05
	//    2) sgemm M=14 N=32 K=88  calls=2  flops=1.577e+05
	//    3) sgemm M=14 N=32 K=32  calls=4  flops=1.147e+05
	//    4) sgemm M=14 N=16 K=32  calls=4  flops=5.734e+04
	//    5) sgemm M=1 N=88 K=32  calls=4  flops=2.253e+04
	//    6) sgemm M=1 N=128 K=32  calls=2  flops=1.638e+04
	//    7) sgemm M=1 N=32 K=88  calls=2  flops=1.126e+04
	//    8) sgemm M=1 N=32 K=32  calls=4  flops=8.192e+03
	//    9) sgemm M=1 N=16 K=32  calls=4  flops=4.096e+03
}
