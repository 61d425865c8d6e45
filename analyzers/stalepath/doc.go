// Package stalepath defines an Analyzer that reports benchmarks of code, or of a
// mode of it, that production does not run.
//
// # Analyzer stalepath
//
// stalepath: report benchmarks of code that production does not run
//
// Production moves on, and a benchmark that still compiles stays behind:
//
//	func (m *Model) Rotate(x []float64) []float64 {
//		if m.MMax < m.LMax { // true of every Model that production makes
//			return rotateKept(m, x)
//		}
//		return matVec(assemble(m), x)
//	}
//
//	for b.Loop() {
//		matVec(assemble(m), x)
//	}
//
// Time the function that production calls, as production calls it:
//
//	for b.Loop() {
//		m.Rotate(x)
//	}
//
// Production is whatever main, init and the exported API of importable packages
// reach; with -app, only main packages count. The check reports a timed loop, or
// a phase of a perftest scenario, that
//
//   - times a function or an implementation that production cannot reach;
//   - times a deprecated function that production has left for its successor, or a
//     wrapper that passes what production does not;
//   - leaves unset a field that production always sets, and so takes another way;
//   - passes a flag, option or size that picks an arm production never takes;
//   - picks an implementation from a table by a key that production never uses;
//   - calls a function directly with a size that production's callers keep from it;
//   - uses a stub whose constant result keeps a cache from filling;
//   - chains stages by hand that production has replaced with one function; or
//   - times a copy, in a test file, of a production function.
//
// It also reports two calls in which the standard library finds an optional method
// on an argument, and leaves the path that was meant: io.CopyBuffer where one end
// ignores the buffer, as io.Discard does, and a baseline of encoding/json or
// encoding/xml on a type that has generated methods for them.
//
// And it reports two slips among benchmarks that are written side by side: a row of
// a table, or a b.Run, that has the code of an earlier one under another name; and one
// that is not given the size in its name, where two or more siblings are given theirs.
// A b.Run may repeat the one before it, if that can change what they share.
//
// It stays quiet about a reference twin: code whose live counterpart another benchmark
// times, or that a test compares with it, or that is named as a reference or baseline,
// or that a benchmark's doc comment keeps "for comparison" or "as a baseline". A copy
// is meant if it is one of several rivals, as in BenchmarkSumByLoop and
// BenchmarkSumByTable, and so is code whose rival is in a test file, or is timed under
// a name for the same job, as in BenchmarkTreeLookup and BenchmarkHashLookup. It also
// spares code that a file of another build or of a nested module mentions, wrappers
// that call live code as production may, functions that only put one object through
// its live methods, checks of a result, a call made once for a batch of live work, a
// mode behind a cache that the loop hits, generated benchmarks, and packages that
// support tests, with whatever those use. Where production leaves a fifth of a
// package's large API unused, what it does not reach there is taken to be in stock. A
// field that only switches a callee off is a feature. A function of another package
// that the benchmark is not named for is a tool, as a client is, if setup starts live
// code.
//
// It takes any function that is used as a value, or is a method of a value that
// becomes an interface, to be reached. It knows production's flags and sizes only
// where they are constants in the module, and a variable under a build tool's
// directive may have any value. Under go vet, the whole exported API of a package
// counts as reached.
package stalepath
