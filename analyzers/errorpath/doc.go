// Package errorpath defines an Analyzer that finds benchmarks that time a
// failure or a miss by accident.
//
// # Analyzer errorpath
//
// errorpath: report benchmarks that time a failure or a miss without meaning to
//
// A call that fails, misses or has nothing to do usually ends early, and is fast.
// If the benchmark does not look at the result, nobody notices that its fixture
// is broken. Here Tally returns at once, because it tests Size first:
//
//	page := Page{Text: text}
//	for b.Loop() {
//		Tally(&page)
//	}
//
// Make the fixture as production does, and check the result:
//
//	page := NewPage(text)
//	for b.Loop() {
//		if Tally(page) == 0 {
//			b.Fatal("no lines")
//		}
//	}
//
// The check reports
//
//   - a struct literal with data that is never read, because another of its
//     fields sends the call back at a guard;
//   - an input slice that has a capacity but no length;
//   - lookups of b.N keys in a store that has a limit, and has dropped most of them.
//
// It passes over a benchmark whose name says that this is meant, such as
// BenchmarkGetMiss or BenchmarkLogDisabled.
//
// A dropped error alone is no fault, and the source seldom shows whether a call
// fails. "perfvet audit" runs the benchmark, and reports the calls that do.
package errorpath
