package results

import (
	"strings"
	"unicode"
)

// The units of a whole episode. Times are in nanoseconds.
const (
	Warm    = "ns/op"
	Cold    = "cold-ns/op"
	Steady  = "steady-ns/op"
	CPU     = "cpu-ns/op" // of all threads in a warm episode
	Bytes   = "B/op"      // of a warm episode
	Allocs  = "allocs/op" // of a warm episode
	PeakRSS = "peak-rss-B"

	Statements   = "statements/op"   // of a warm episode
	Instructions = "instructions/op" // of a warm episode or a benchmark's timed region, as Valgrind counts them
)

// ColdPrefix makes [Statements] and [Instructions] those of a cold episode.
const ColdPrefix = "cold-"

// CallsSuffix ends the unit of an exact count of calls in a cold episode.
const CallsSuffix = "-calls/op"

// PhaseUnit returns the unit of one phase's [Warm], [Cold] or [Steady] figure:
// build-ns/op, build-cold-ns/op. Reference phases have only a warm figure.
func PhaseUnit(phase, figure string) string {
	w := Word(phase)
	// The phase "cold" must not read as the episode's cold figure.
	if last := w[strings.LastIndex(w, "-")+1:]; last == "cold" || last == "steady" || last == "cpu" {
		w += "_phase"
	}
	return w + "-" + figure
}

// CallsUnit returns the unit of the count of calls to a mark or function.
func CallsUnit(target string) string { return Word(target) + CallsSuffix }

// RateUnit returns the unit of an amount given to S.Add, per second of a warm
// episode: tokens/s. If phase is not empty it is per second of that phase:
// decode-tokens/s.
func RateUnit(phase, unit string) string {
	if phase == "" {
		return Word(unit) + "/s"
	}
	return Word(phase) + "-" + Word(unit) + "/s"
}

// Word makes s fit in a unit, where spaces end the field and / and * are arithmetic.
func Word(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '*':
			return -1
		case r == '/' || unicode.IsSpace(r) || !unicode.IsPrint(r):
			return '_'
		}
		return r
	}, s)
}
