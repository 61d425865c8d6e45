package fault

import (
	"slices"
	"strings"
)

// An Intent is something that a benchmark may time on purpose, and that is a
// fault when it does so by accident.
type Intent int

// The intents that a name can declare.
const (
	Warm      Intent = iota // times a cache hit, or an object built beforehand
	Cold                    // pays for the miss or the build in each iteration
	Reference               // times code that production does not run, for comparison
	Failure                 // times an error or a lookup that finds nothing
	Settled                 // times input that is already sorted, drained or applied
	Growth                  // lets its state grow from one iteration to the next
	Overhead                // times an empty loop or the harness
	Launch                  // times the starting of goroutines, and not their work
	Idle                    // times a call that has nothing to do, as that of a logger that is off
	Sized                   // times an input of some size
	Control                 // repeats a sibling, for others to be measured against
)

// A Benchmark is what its name is judged by.
type Benchmark struct {
	Name     string   // in full, as in "BenchmarkGet/small"
	Siblings []string // the full names of its package's benchmarks, which may include Name
	Timed    string   // the function in question, as in "Store.Get", or ""
}

// Declares returns the phrase with which b's name declares an intent, if any.
//
// A phrase counts if it can mean nothing else, as "cached" does. An everyday
// word such as "hit" or "std" counts only if it sets b apart: it is a whole
// level of a sub-benchmark's name, or a sibling's name differs just there.
// Neither counts if it is negated, or only repeats the timed function's name.
func (b Benchmark) Declares(intent Intent) (phrase string, ok bool) {
	words, v := Words(b.Name), vocabularies[intent]
	for i, phrase := range slices.Concat(v.certain, v.everyday) {
		want := strings.Fields(phrase)
		for from := 0; from+len(want) <= len(words); from++ {
			to := from + len(want)
			if !slices.Equal(words[from:to], want) || from > 0 && slices.Contains(negations, words[from-1]) {
				continue
			}
			if b.hasLevel(want) || b.apart(words[:from], words[to:], phrase) && !Says(b.Timed, phrase) {
				return phrase, true
			}
			isLast := to == len(words) && from > 1 && slices.Contains(v.last, phrase) && words[from-1] != "one"
			if (i < len(v.certain) || isLast) && !Says(b.Timed, phrase) {
				return phrase, true
			}
		}
	}
	return "", false
}

// PromisesCold reports whether b's name can only mean that each iteration misses
// or builds. The innermost level that speaks of warm or cold decides.
func (b Benchmark) PromisesCold() bool {
	for _, level := range slices.Backward(strings.Split(b.Name, "/")) {
		says := func(phrase string) bool { return Says(level, phrase) && !Says(b.Timed, phrase) }
		if slices.ContainsFunc(vocabularies[Cold].certain, says) {
			return true
		}
		if _, warm := (Benchmark{Name: "/" + level, Timed: b.Timed}).Declares(Warm); warm {
			return false
		}
	}
	return false
}

// KnowsOfCache reports whether b's name speaks of a cache that is not the timed type, and not of missing it.
func (b Benchmark) KnowsOfCache() bool {
	_, cold := b.Declares(Cold)
	return !cold && Says(b.Name, "cache", "caching") && !Says(b.Timed, "cache")
}

// ExpectsHits reports whether a benchmark's comments say that it times the hits
// of a cache. To warm up in general is not to know of one.
func ExpectsHits(comments string) bool {
	knows := Says(comments, "cache hit", "cache hits", "hits the cache", "hit the cache", "warm cache", "steady state") ||
		Says(comments, "cache", "caches") && Says(comments, "warm", "warms", "prime", "primes", "populate", "prepopulate", "fill")
	return knows && !Says(comments, slices.Concat(vocabularies[Cold].certain, []string{"clear", "clears", "avoid", "avoids", "defeat", "bypass"})...)
}

// ForComparison reports whether a doc comment says that its function is there to be compared with another.
func ForComparison(doc string) bool {
	return Says(doc, "for comparison", "baseline comparison", "as a baseline", "as baseline", "as the baseline")
}

// IsReference reports whether a function's own name says that it is kept for
// comparison. One that is called old or legacy may be just what a benchmark forgot.
func IsReference(function string) bool {
	words := Words(function)
	return Says(function, "naive", "baseline", "brute force", "bruteforce", "oracle") || len(words) > 1 && words[0] == "reference"
}

// hasLevel reports whether a level of b's name, below the function, is just these words.
func (b Benchmark) hasLevel(words []string) bool {
	return slices.ContainsFunc(strings.Split(b.Name, "/")[1:], func(level string) bool {
		_, value, keyed := strings.Cut(level, "=")
		return slices.Equal(Words(level), words) || keyed && slices.Equal(Words(value), words)
	})
}

// apart reports whether a sibling has b's name with nothing, or with other
// words, where b has phrase between before and after.
func (b Benchmark) apart(before, after []string, phrase string) bool {
	if len(before)+len(after) < 2 {
		return false // all that they would share is "Benchmark"
	}
	const longestStandIn = 2 // "no cache"
	return slices.ContainsFunc(b.Siblings, func(name string) bool {
		words := Words(name)
		gap := len(words) - len(before) - len(after)
		if gap < 0 || gap > longestStandIn || name == b.Name || strings.HasPrefix(b.Name, name+"/") {
			return false
		}
		standIn := strings.Join(words[len(before):len(before)+gap], " ")
		return slices.Equal(words[:len(before)], before) && slices.Equal(words[len(before)+gap:], after) && standIn != phrase
	})
}
