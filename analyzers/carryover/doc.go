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
//   - a queue, channel, iterator or map that runs dry while the result goes unchecked;
//   - a slice that is sorted or rewritten in place, so later passes do less;
//   - an output buffer that is never reset;
//   - a list, tree or number that each iteration leaves larger, so that the
//     cost of the next grows in step.
//
// Input that the operation leaves as it is, such as a slice that was sorted
// beforehand, is no fault. Nor is a cache that fills: see warmonly.
package carryover
