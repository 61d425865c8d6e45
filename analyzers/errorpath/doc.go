// Package errorpath defines an Analyzer that finds benchmarks that time a
// failure or a miss by accident.
//
// # Analyzer errorpath
//
// errorpath: report benchmarks that time a failure or a miss without meaning to
//
// A call that fails usually fails early, and is fast. If the benchmark drops the
// error, nobody notices that the fixture is broken:
//
//	for b.Loop() {
//		_, _ = Parse(`{"id": 1`)
//	}
//
// Check the result, so that the benchmark fails instead:
//
//	for b.Loop() {
//		if _, err := Parse(`{"id": 1}`); err != nil {
//			b.Fatal(err)
//		}
//	}
//
// The same goes for lookups of keys that the setup never stored, or that a
// bounded store has dropped; for an input slice that has a capacity but no
// length; and for a call that a threshold turns away at the door, such as a
// message below a logger's level.
//
// A dropped error alone is no fault. The check plays the benchmark through on
// its own fixture, by interpreting the source, and reports only a call that came
// to nothing at least three times in four. It says nothing about code that it
// cannot follow, such as goroutines, files, most other packages and a setup of
// more than a few thousand entries. It also passes over a benchmark that tests
// the result or handles the miss, a table that expects errors or has hits too,
// and a name or input that says Invalid, Miss, Disabled or the like.
package errorpath
