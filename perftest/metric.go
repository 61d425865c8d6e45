package perftest

import (
	"errors"
	"fmt"
	"time"
)

// A Metric is something to measure. It covers a whole cold episode, less setup
// and references, unless it is narrowed with In or says Warm.
type Metric interface{ describe() metric }

type kind int

const (
	callsKind kind = iota + 1
	totalKind
	allocsKind
	bytesKind
	peakRSSKind
	statementsKind
	instructionsKind
	timeKind // this and those below need a clock
	rateKind
	hiddenKind
	shareKind
	rooflineKind
	costKind // time, or the CPU time of all threads where that is more
)

// A versus is a way to set the arms of a comparison against each other.
type versus int

const (
	overhead versus = iota + 1
	speedup
)

type metric struct {
	kind     kind
	text     string // as it was declared
	phase    string
	warm     bool
	growth   bool
	versus   versus
	compared bool  // Of has said what to compare
	err      error // from its declaration

	target          target  // of Calls
	unit            string  // of Total and Rate
	peak, bandwidth float64 // of Roofline
}

func (m metric) describe() metric { return m }

func (m metric) timed() bool { return m.kind >= timeKind }

func (m metric) paired() bool { return m.versus != 0 }

// comparesTimes reports whether the metric sets one arm's time against another's.
func (m metric) comparesTimes() bool {
	return (m.paired() || m.growth) && (m.kind == timeKind || m.kind == costKind)
}

// plain returns the metric of one arm that a growth or a comparison is of.
func (m metric) plain() metric {
	m.growth, m.versus = false, 0
	return m
}

func (m metric) in(phase string) metric {
	switch {
	case phase == "":
		m.err = errNoPhaseName
	case m.phase != "":
		m.err = fmt.Errorf("it does not apply: the metric is of phase %q already, and phases do not nest", m.phase)
	}
	m.phase, m.text = phase, fmt.Sprintf("%s.In(%q)", m.text, phase)
	return m
}

func (m metric) warmed() metric {
	m.warm, m.text = true, m.text+".Warm()"
	return m
}

// A Measure is a metric whose limits have type T.
type Measure[T int | float64 | time.Duration] struct{ metric }

// In narrows the metric to a phase, which must run.
func (m Measure[T]) In(phase string) Measure[T] { return Measure[T]{m.in(phase)} }

// Warm takes the metric from a later episode of a process, not the first.
func (m Measure[T]) Warm() Measure[T] { return Measure[T]{m.warmed()} }

// Of makes [Overhead] or [Speedup] compare another metric than time. It applies
// to nothing else.
func (m Measure[T]) Of(compared Metric) Measure[float64] {
	of := inspect(compared)
	text := fmt.Sprintf("%s.Of(%s)", m.text, of.text)
	switch {
	case m.err != nil || of.err != nil:
		of.err = errors.Join(m.err, of.err)
	case !m.paired() || m.compared:
		of.err = errors.New("it does not apply: Of follows Overhead() or Speedup(), once")
	case of.paired() || of.growth:
		of.err = errors.New("it does not apply: what is compared is a metric of one scenario")
	case m.phase != "":
		of = of.in(m.phase)
	}
	of.text, of.versus, of.compared, of.warm = text, m.versus, true, of.warm || m.warm
	return Measure[float64]{of}
}

// AtMost checks that the metric does not exceed x.
func (m Measure[T]) AtMost(x T) Option { return newLimit(m.metric, atMost, x) }

// AtLeast checks that the metric reaches x.
func (m Measure[T]) AtLeast(x T) Option { return newLimit(m.metric, atLeast, x) }

// A Count is a metric that is exact, and whose limits have type T.
type Count[T int | float64] struct{ metric }

// In narrows the count to a phase, which must run.
func (c Count[T]) In(phase string) Count[T] { return Count[T]{c.in(phase)} }

// Warm takes the count from the second episode of a process, not the first.
func (c Count[T]) Warm() Count[T] { return Count[T]{c.warmed()} }

// AtMost checks that the count does not exceed n. If n is positive it also
// fails when the cold count is zero, since the check has then gone stale.
func (c Count[T]) AtMost(n T) Option { return newLimit(c.metric, atMost, n) }

// AtLeast checks that the count reaches n.
func (c Count[T]) AtLeast(n T) Option { return newLimit(c.metric, atLeast, n) }

// Exactly checks that the count is n.
func (c Count[T]) Exactly(n T) Option { return newLimit(c.metric, exactly, n) }

// Calls counts how often a target runs, on any goroutine, without the calls of
// the harness. A target is one of these:
//
//   - a *mark.Mark, which can sit on any branch: as a call of Hit, which needs no
//     toolchain, or as the comment //perftest:mark NAME, which needs no import;
//   - a function or method value, such as regexp.Compile;
//   - a function's name as pprof prints it, such as "regexp.(*Regexp).backtrack".
//     A package's name will do for its path. Where a name fits both a standard
//     package and another, quote the standard one: `"sort".Ints`.
//
// Functions need no edit, and may be unexported, inlined, generic, in a
// dependency or in the standard library. They are counted in a separate,
// untimed build of the test, which needs the go command and the source. A name
// that resolves to nothing is an error, as are closures, interface methods and
// functions without a Go body.
func Calls(target any) Count[int] { return Count[int]{callsOf("Calls", target)} }

// Total is the sum given to [S.Add] under unit.
func Total(unit string) Count[float64] {
	return Count[float64]{metric{kind: totalKind, text: fmt.Sprintf("Total(%q)", unit), unit: unit}}
}

// Allocs is the number of heap allocations, on any goroutine. The runtime's own
// make it vary a little from run to run, so a check that fails is judged again
// on the least count of up to four processes.
func Allocs() Measure[int] { return Measure[int]{metric{kind: allocsKind, text: "Allocs()"}} }

// Bytes is the number of bytes allocated on the heap, on any goroutine.
func Bytes() Measure[int] { return Measure[int]{metric{kind: bytesKind, text: "Bytes()"}} }

// PeakRSS is the most bytes that a process running this scenario alone has had
// resident, setup and the test binary included. It cannot be narrowed to a
// phase, and is known on Linux and macOS.
func PeakRSS() Measure[int] { return Measure[int]{metric{kind: peakRSSKind, text: "PeakRSS()"}} }

// Statements is the number of Go statements that run, on any goroutine: in the
// test, its dependencies and the standard library. It is exact on any machine,
// for code that does the same each time. It is blind to assembly, and to the
// runtime and packages sync, syscall and time: copying a slice is one statement,
// however long the slice.
//
// It is counted in a separate build of the test, as for [Calls]. There a map has
// the same order in every process, and a sync.Pool loses nothing.
func Statements() Measure[int] {
	return Measure[int]{metric{kind: statementsKind, text: "Statements()"}}
}

// Instructions is the number of machine instructions that run, on any goroutine,
// assembly and the runtime included. Valgrind counts them, with the collector off.
// They vary by a few parts in a thousand, whatever the load, so a check near its
// limit counts again in more processes. They are blind to waiting, to cache
// misses and to the kernel's work.
//
// The test fails if valgrind is not on PATH, and skips where there is no
// Valgrind: on all but linux/amd64 and linux/arm64.
func Instructions() Measure[int] {
	return Measure[int]{metric{kind: instructionsKind, text: "Instructions()"}}
}

// Time is elapsed time, with sleeping and blocking but, on Linux, without the
// wait for a processor. Its value is in nanoseconds.
func Time() Measure[time.Duration] {
	return Measure[time.Duration]{metric{kind: timeKind, text: "Time()"}}
}

// Rate is the sum given to [S.Add] under unit, per second of [Time].
func Rate(unit string) Measure[float64] {
	return Measure[float64]{metric{kind: rateKind, text: fmt.Sprintf("Rate(%q)", unit), unit: unit}}
}

// Hidden is the episode's time over its steady figure: the factor that a warmed
// benchmark would hide. The scenario needs a [S.Steady] phase.
func Hidden() Measure[float64] { return Measure[float64]{metric{kind: hiddenKind, text: "Hidden()"}} }

// Share is a phase's part of the episode's time, from 0 to 1.
func Share(phase string) Measure[float64] {
	m := metric{kind: shareKind}.in(phase)
	m.text = fmt.Sprintf("Share(%q)", phase)
	return Measure[float64]{m}
}

// Overhead is variant/base - 1, for [Compare]. It compares cost: [Time], or the
// CPU time of all goroutines where that is more, so that work moved to an idle
// core is not free. [Measure.Of] has it compare any other metric.
func Overhead() Measure[float64] {
	return Measure[float64]{metric{kind: costKind, versus: overhead, text: "Overhead()"}}
}

// Speedup is base/variant, for [Compare], in [Time] or in the metric given to [Measure.Of].
func Speedup() Measure[float64] {
	return Measure[float64]{metric{kind: timeKind, versus: speedup, text: "Speedup()"}}
}

// Growth is the largest slope of a metric between adjacent sizes of a [Scale],
// on log-log axes: 1 is linear and 2 quadratic. It applies to [Time] and to counts.
func Growth(of Metric) Measure[float64] {
	m := inspect(of)
	if m.err == nil && (m.growth || m.paired() || m.timed() && m.kind != timeKind) {
		m.err = errGrowthOf
	}
	m.growth, m.text = true, "Growth("+m.text+")"
	return Measure[float64]{m}
}

// inspect returns what a user's metric describes, which may be an error.
func inspect(of Metric) metric {
	if of == nil || of.describe().kind == 0 {
		return metric{text: "Metric", err: errNoMetric}
	}
	return of.describe()
}
