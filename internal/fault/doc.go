// Package fault holds the judgement that the linter, audit and compare share:
// what a benchmark's name declares, which benchmarks are its siblings, and what
// counts as production. It works on plain values, and imports no analysis.
package fault
