// Package deadresult defines an Analyzer that finds benchmarks of work that the
// compiler removes.
//
// # Analyzer deadresult
//
// deadresult: report benchmarks that time work the compiler removes or folds
//
// The compiler inlines a small function, drops whatever has no effect, and works
// out at compile time whatever has constant operands. What is left of
//
//	for i := range b.N {
//		Mix(uint64(i))
//	}
//
// is an empty loop, which takes a third of a nanosecond however Mix changes.
// The same goes for a sum that nothing reads (_ = sum is no read), a store to a
// local buffer, an allocation that never leaves the stack, and an iterator that
// nothing ranges over. Assigning the result to a package-level variable does
// not help if the input is constant.
//
// Use b.Loop, which keeps the results of the calls written in its body, and
// take inputs from variables:
//
//	for i := 0; b.Loop(); i++ {
//		Mix(uint64(i))
//	}
//
// The check predicts inlining from the source, and says nothing if any of the
// callee's work may remain, as that of a loop does. It reads the functions of your
// module, and knows the small ones of math, math/bits and encoding/binary. A name
// such as BenchmarkLoopOverhead says that an empty loop is meant.
package deadresult
