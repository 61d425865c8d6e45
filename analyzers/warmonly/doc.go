// Package warmonly defines an Analyzer that reports benchmarks that never pay a
// build, compile or cache miss that production pays.
//
// # Analyzer warmonly
//
// warmonly: report benchmarks that skip a build or cache miss that production pays
//
// A benchmark repeats one call thousands of times, so whatever only the first
// call does is divided away. That is right if production does it once too, and
// wrong if production does it on each use:
//
//	func Locate(track []Point, f float64) Point {
//		line := polyline{pts: track}
//		return line.at(f) // computes line.arc, on every call
//	}
//
//	line := &polyline{pts: track}
//	for b.Loop() {
//		line.at(0.5) // computes line.arc once
//	}
//
// Time what production does:
//
//	for b.Loop() {
//		Locate(track, 0.5)
//	}
//
// The check looks for a cache, lazy field, sync.Once or growing table that the
// loop misses only at first. It reports one only with a witness:
//
//   - production makes the cache's owner, uses it once and drops it;
//   - production's key keeps changing, as the length of a growing slice does;
//   - production empties the cache before each use;
//   - a command makes the call once a process, with a key from its input;
//   - the timed call is a constructor that keeps the warmed object; or
//   - the benchmark's name says cold, uncached or miss.
//
// Keys that are cut or picked from input, or rounded, may repeat, and are no witness.
//
// It also reports a costly constructor that runs outside the timer, when every
// production caller builds the object, uses it once and drops it. The constructor must
// loop or compile, and the use must not be many times as dear. If the use calls another
// module, whose cost is unknown, only compiling counts, and if it calls a cipher, the
// system or the network, nothing does. In a perftest scenario, the steps count as the
// loop and Setup as outside the timer.
//
// It stays quiet if production also keeps such an object for long, if another
// benchmark of the package pays the miss or the build, or if the name declares
// the hit, with a word such as warm, hot, hit, cached, reuse or steady. A table
// that is built once a process is no fault, nor is a public constructor that one
// of a library's own commands or examples, or a mock, happens to use once.
//
// It cannot see a cache inside another module, nor how often production's keys
// repeat when they come from its input. Under go vet it sees no callers in other
// packages. perfvet audit finds such faults by running the benchmark.
package warmonly
