// Package timer defines an Analyzer that finds benchmarks whose timer does not
// cover the work, or covers more.
//
// # Analyzer timer
//
// timer: report a timer that is left stopped, covers setup, or is toggled round tiny work
//
// The check reports a benchmark that
//
//   - stops the timer and never restarts it, or resets it in or after the loop,
//     or for each case of a table;
//   - starts it in each iteration without having stopped it;
//   - works the timer of the enclosing benchmark, or from a RunParallel worker;
//   - times heavy setup or teardown round a b.N loop, or the making of its b.N inputs;
//   - rebuilds in each iteration a fixture that does not change and that costs
//     more than the operation, or an object that production builds once;
//   - stops and starts the timer round a few nanoseconds of work, which adds
//     far more than that to each;
//   - ends before the work does, leaving a writer unflushed or goroutines running.
//
// For example:
//
//	for b.Loop() {
//		index := NewIndex(words)
//		b.StartTimer() // it is running already, so NewIndex is timed
//		index.Add("tide")
//	}
//
// Stop the timer first or, better, move the setup out of the loop:
//
//	for b.Loop() {
//		b.StopTimer()
//		index := NewIndex(words)
//		b.StartTimer()
//		index.Add("tide")
//	}
//
// Light setup before the loop is no fault, since the iterations outweigh it.
// Setup counts as heavy only if its constant sizes show that it takes 10 ms or more.
// The check passes over a benchmark that reports its own metrics, and over the
// parent of sub-benchmarks, whose own time is never reported.
package timer
