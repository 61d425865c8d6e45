// Package parallel defines an Analyzer that finds state that the workers of a
// parallel benchmark share without synchronising.
//
// # Analyzer parallel
//
// parallel: report unsynchronised state that RunParallel workers share
//
// RunParallel runs its function in several goroutines at once. If they write to
// one variable, the benchmark has a data race: counts come out wrong, and the
// time includes a fight for one cache line.
//
//	var hits int
//	b.RunParallel(func(pb *testing.PB) {
//		for pb.Next() {
//			hits += cache.Probe(key)
//		}
//	})
//
// Give each worker its own, and combine them at the end:
//
//	var hits atomic.Int64
//	b.RunParallel(func(pb *testing.PB) {
//		mine := 0
//		for pb.Next() {
//			mine += cache.Probe(key)
//		}
//		hits.Add(int64(mine))
//	})
//
// The same goes for a shared rand.Rand, buffer, reader or hash, and for a shared
// object that the code under test writes to with no lock.
//
// The check passes over writes under a lock, after a channel operation or behind a
// test of an atomic variable, slice elements that each worker picks for itself, and
// one last store to a sink. Any call named Lock is taken for a lock.
package parallel
