// Package carryover defines an Analyzer that finds benchmarks in which one
// iteration changes the input of the next.
//
// # Analyzer carryover
//
// carryover: report iterations that drain, sort or grow what the next one gets
//
// The mean of a million iterations describes all but the first. If the first
// sorts the slice or drains the reader, the rest time something else:
//
//	r := strings.NewReader(document)
//	for b.Loop() {
//		Parse(r) // at EOF from the second iteration on
//	}
//
// Give each iteration the same start:
//
//	for b.Loop() {
//		r.Reset(document)
//		Parse(r)
//	}
//
// The check reports
//
//   - a finite reader, file or request body that is never rewound or refilled;
//   - a queue, a map or a closed channel that runs dry while the result goes unchecked;
//   - an inner loop that spends its input in the first iteration, such as
//     "for it.Next()" on an iterator made before the benchmark's loop;
//   - a slice that is sorted in place, by the standard library or by hand;
//   - an output buffer that is never reset;
//   - a list or a big number that each iteration leaves longer, and then goes through.
//
// It passes over input that is in order to begin with, sorts of the lists within an
// input, input that b.N sizes, and a benchmark whose name says that this is meant,
// such as BenchmarkSortPresorted.
// A cache that fills is no carry-over: see warmonly.
//
// Reading the source finds only these certain forms. "perfvet audit" runs the
// benchmark, and finds any other way in which later iterations do less or more.
package carryover
