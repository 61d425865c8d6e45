package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/dataset"
	"github.com/perfvet/perfvet/internal/text/human"
)

// A measure is a unit, under the name that a heading or a legend gives it, if any.
type measure struct{ name, unit string }

// episodeTimes are the three times of a perftest episode.
var episodeTimes = []measure{{"cold", results.Cold}, {"warm", results.Warm}, {"steady", results.Steady}}

// reported tells a figure that a benchmark's author chose to report, such as
// ttft_ms, from those that come with every result. These are shown first.
func reported(unit string) bool { return !strings.Contains(unit, "/") && unit != results.PeakRSS }

// A scale is a multiple of a unit in which people read it.
type scale struct {
	size   float64
	symbol string // after a number
	word   string // in an axis's label
}

var (
	timeScales = []scale{{1, "ns", "ns"}, {1e3, "µs", "µs"}, {1e6, "ms", "ms"}, {1e9, "s", "s"}}
	byteScales = []scale{{1, "B", "B"}, {1 << 10, "KiB", "KiB"}, {1 << 20, "MiB", "MiB"}, {1 << 30, "GiB", "GiB"}, {1 << 40, "TiB", "TiB"}}
	kibScales  = []scale{{1, "KiB", "KiB"}, {1 << 10, "MiB", "MiB"}, {1 << 20, "GiB", "GiB"}}
	bareScales = []scale{{1, "", ""}, {1e6, "M", "millions"}, {1e9, "G", "billions"}, {1e12, "T", "trillions"}}

	timeUnit = regexp.MustCompile(`(^|-)ns(/|$)`)
	byteUnit = regexp.MustCompile(`(^|-)B(/|$)`)
)

const kibSuffix = "_kb"

// scaleFor returns the largest scale of unit of which x is at least one.
func scaleFor(unit string, x float64) scale {
	scales := bareScales
	switch {
	case timeUnit.MatchString(unit):
		scales = timeScales
	case byteUnit.MatchString(unit):
		scales = byteScales
	case strings.HasSuffix(unit, kibSuffix):
		scales = kibScales
	}
	i := len(scales) - 1
	for i > 0 && math.Abs(x) < scales[i].size {
		i--
	}
	return scales[i]
}

// logScale returns the scale for the middle of a logarithmic axis, so that neither end runs to many zeros.
func logScale(unit string, lo, hi float64) scale { return scaleFor(unit, math.Sqrt(lo*hi)) }

// quantity returns what unit measures, without the multiple that a scale replaces.
func quantity(unit string) string {
	switch unit {
	case results.PeakRSS:
		return "peak resident memory"
	case results.Bytes:
		return "allocated/op" // unlike the bytes of a rate beside it
	}
	unit = timeUnit.ReplaceAllString(unit, "${1}time$2")
	unit = byteUnit.ReplaceAllString(unit, "${1}bytes$2")
	return printable(strings.TrimSuffix(unit, kibSuffix))
}

// axisLabel returns a label such as "time/op (ms, log scale)".
func axisLabel(what string, s scale, log bool) string {
	notes := s.word
	if log {
		notes = joined(", ", notes, "log scale")
	}
	if notes == "" {
		return what
	}
	return what + " (" + notes + ")"
}

// amount returns x for a reader: 2.01 ms, 35.2 MiB, 11,204.
func amount(x float64, unit string) string {
	s := scaleFor(unit, x)
	return joined(" ", digits(x/s.size), s.symbol)
}

// digits is human.Number, but for what would run to many digits.
func digits(x float64) string {
	if math.Abs(x) >= 1e15 {
		return strconv.FormatFloat(x, 'g', 3, 64)
	}
	return human.Number(x)
}

// ratio returns a/b as "137×", or "" if there is none.
func ratio(a, b float64) string {
	if b == 0 {
		return ""
	}
	return digits(a/b) + "×"
}

// percent returns a as a share of b, or "" if there is none.
func percent(a, b float64) string {
	if b == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*a/b)
}

// spread returns the wider side of an interval as "±3%", or "" if it has no width.
func spread(s dataset.Stat) string {
	side := max(s.High-s.Median, s.Median-s.Low)
	switch share := 100 * side / math.Abs(s.Median); {
	case side == 0:
		return ""
	case share < 0.95:
		return fmt.Sprintf("±%.1f%%", max(share, 0.1))
	case share < 1000:
		return fmt.Sprintf("±%.0f%%", share)
	default:
		return "±" + amount(side, s.Unit)
	}
}
