// Package loopcount defines an Analyzer that finds benchmarks whose work is not
// b.N like operations.
//
// # Analyzer loopcount
//
// loopcount: report benchmarks that ignore, assign or borrow b.N, or use it as a size
//
// Package testing picks b.N, and divides the time by it. The result is the cost
// of one operation only if the benchmark does b.N operations that cost the same
// whatever b.N is. The check reports a benchmark that
//
//   - never uses b.N, b.Loop or pb.Next, or assigns b.N;
//   - never enters its loop, leaves it on the first pass, or caps or divides the count;
//   - counts to the b.N of an enclosing benchmark, which is always 1;
//   - counts to b.N inside a b.N loop, or in each RunParallel worker;
//   - reads b.N before b.Loop has chosen it;
//   - uses b.N or the loop's counter as the size of the problem.
//
// For example, this never settles, since each run is dearer than the last:
//
//	for i := range b.N {
//		Fib(i)
//	}
//
// Fix the size, and use sub-benchmarks for several:
//
//	for b.Loop() {
//		Fib(20)
//	}
//
// It is fine to prepare b.N inputs, and to hand b.N items to code that takes
// linear time. A benchmark may ignore b.N if it reports or prints its own metrics,
// elapsed time, memory use or another program's output, or if its constant sizes
// show that one pass takes a second, so that b.N stays 1.
package loopcount
