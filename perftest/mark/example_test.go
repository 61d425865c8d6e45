package mark_test

import (
	"fmt"
	"os"

	"github.com/perfvet/perfvet/perftest/mark"
)

func Example() {
	// In production code, as a package's variable.
	missed := mark.New("cache.miss")
	cache := map[string]int{}
	length := func(key string) int {
		if _, ok := cache[key]; !ok {
			missed.Hit()
			cache[key] = len(key)
		}
		return cache[key]
	}

	// perftest watches for you: a test says perftest.Calls(missed).Exactly(2).
	mark.Watch(func(m *mark.Mark) { fmt.Println(m) })
	defer mark.Watch(nil)
	length("a")
	length("a")
	length("b")
	// Output:
	// cache.miss
	// cache.miss
}

func ExampleTally() {
	defer mark.TallyShapes(mark.TallyShapes(true)) // or set PERFTEST_SHAPES=1
	defer mark.TakeShapes()

	mark.Tally(mark.Shape{Kind: "sgemm", M: 14, N: 88, K: 32}, 4)
	if err := mark.WriteShapes(os.Stdout); err != nil {
		fmt.Println(err)
	}
	// Output:
	// [PERFTEST_SHAPES] top shapes by FLOPs:
	//    1) sgemm M=14 N=88 K=32  calls=4  flops=3.154e+05
}
