package fault

// A vocabulary holds the phrases for one intent, in lower case with a space between words.
type vocabulary struct {
	certain  []string // can mean nothing else in a benchmark's name
	everyday []string // may be part of the subject, as in HitTest or StdDev
	loose    []string // those of certain that may also describe the input, and so promise nothing
	last     []string // those of everyday that are certain after the subject, as in GetHot
}

var negations = []string{"no", "non", "not", "un", "without"}

var vocabularies = map[Intent]vocabulary{
	Warm: {
		certain: []string{
			"warm", "warmed", "cached", "with cache", "cache hit", "cache hits", "memoized", "memoised", "reuse", "reused", "reusing",
			"steady state", "primed", "precompiled", "prebuilt", "precomputed", "amortized", "amortised",
			"cache true", "cache on", "cache enabled", "repeated",
		},
		everyday: []string{"hot", "hit", "hits", "cache", "caching", "memo", "steady", "compiled", "prepared", "existing", "repeat", "same"},
		loose:    []string{"repeated"},
		last:     []string{"hot", "cache"},
	},
	Cold: {
		certain: []string{
			"cold", "uncached", "nocache", "no cache", "not cached", "without cache", "cache miss", "cache misses",
			"cache false", "cache off", "cache disabled",
		},
		everyday: []string{"miss", "misses", "fresh", "new", "with setup", "end to end", "e 2 e"},
	},
	Reference: {
		certain: []string{"legacy", "naive", "baseline", "stdlib", "brute force", "bruteforce", "deprecated", "unoptimized", "unoptimised"},
		everyday: []string{
			"reference", "ref", "oracle", "std", "old", "slow", "generic", "fallback", "alt", "alternative", "original", "orig", "initial",
			"before", "previous", "prev", "vs", "versus", "comparison",
		},
	},
	Failure: {
		certain: []string{
			"err", "error", "errors", "fail", "failed", "failing", "fails", "failure", "invalid", "malformed", "corrupt", "corrupted", "illegal",
			"rejected", "miss", "misses", "missing", "absent", "mismatch", "nonexistent", "notfound", "not found", "nomatch", "no match",
			"unmatched", "fuzz", "worst case", "404", "evicted", "eviction", "evictions", "disabled", "suppressed", "fast path",
			"non existent", "non existing", "nonexisting", "not exist", "not exists", "not existing", "not present", "no such",
			"non matching", "not matching", "not allowed", "denied", "forbidden", "unauthorized", "expired", "malicious", "hostile", "junk",
			"sad path", "saddest path", "unhappy path", "undefined", "undeclared", "unexpected", "unterminated", "unclosed", "unbalanced",
			"unsupported", "unrecognized", "unparsable", "unparseable", "by zero", "out of range", "out of bounds", "too long", "too large", "too many",
		},
		everyday: []string{
			"bad", "broken", "garbage", "overflow", "reject", "rejection", "rejects", "truncated", "wrong", "empty", "false", "negative",
			"nil", "no", "non", "none", "not", "unknown", "worst", "off", "skip", "skipped", "closed", "filtered", "ignored",
		},
	},
	Settled: {
		certain: []string{"presorted", "already", "best case", "drained", "exhausted", "eof", "idempotent", "unchanged"},
		everyday: []string{
			"sorted", "ordered", "ascending", "equal", "same", "empty", "full", "dup", "duplicate", "existing", "again", "twice", "closed",
		},
	},
	Idle: {
		certain: []string{
			"disabled", "disable", "off", "inactive", "suppressed", "filtered", "muted", "silent", "quiet", "skip", "skipped", "ignored", "below",
			"discard", "discarded", "dropped", "unsampled", "no", "not", "none", "without", "empty", "blank", "nil", "null", "zero", "0",
			"nop", "noop", "nothing", "fast", "early", "short circuit", "overhead", "baseline", "closed", "done", "clean",
		},
	},
	Sized: {
		certain: []string{
			"tiny", "small", "short", "medium", "long", "large", "big", "huge", "deep", "wide", "few", "many",
			"single", "one", "two", "three", "four", "five", "ten", "hundred", "thousand", "million",
		},
	},
	Growth: {
		certain:  []string{"growing", "no reset", "amortized", "amortised"},
		everyday: []string{"grow", "growth"},
	},
	Control: {certain: []string{"baseline", "serial", "sequential"}},
	Launch:  {certain: []string{"spawn", "goroutine", "goroutines", "fire and forget"}, everyday: []string{"go", "launch", "async"}},
	Overhead: {
		certain:  []string{"nop", "noop", "no op", "baseline", "overhead", "optimized away", "optimised away"},
		everyday: []string{"folded", "eliminated", "empty"},
	},
}
