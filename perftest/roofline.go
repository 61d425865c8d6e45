package perftest

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// Roofline is the share, from 0 to 1, of the most that a machine allows, given
// its peak FLOP/s and its bandwidth in bytes a second. The scenario gives its
// work to [S.Add] as "flops" and "bytes".
//
// A check on it prints the intensity and whether the work is compute or memory
// bound. Whatever its limit, it fails above the ceiling, since the machine's
// figures or the counts are then wrong.
//
// Child processes rerun whatever computes the two figures, though they use
// neither, so prefer constants or settings to a long measurement.
func Roofline(peak, bandwidth float64) Measure[float64] {
	m := metric{kind: rooflineKind, text: fmt.Sprintf("Roofline(%.3g, %.3g)", peak, bandwidth), peak: peak, bandwidth: bandwidth}
	if !(peak > 0 && bandwidth > 0) || math.IsInf(peak+bandwidth, 0) {
		m.err = errors.New("the peak and the bandwidth must be positive and finite")
	}
	return Measure[float64]{m}
}

func flopsUnit(parts episode.Selection) string { return unitAmong(parts, "flops", "flop") }

func bytesUnit(parts episode.Selection) string { return unitAmong(parts, "bytes", "byte", "b") }

// unitAmong returns the scenario's own spelling of a unit, or else the first.
func unitAmong(parts episode.Selection, spellings ...string) string {
	for _, unit := range parts.Units() {
		if slices.Contains(spellings, strings.ToLower(unit)) {
			return unit
		}
	}
	return spellings[0]
}

func (m metric) roofline(parts episode.Selection) results.Roofline {
	flops := parts.Amount(flopsUnit(parts))
	return results.Roofline{
		Phase: m.phase, Peak: m.peak, Bandwidth: m.bandwidth,
		Intensity: flops / parts.Amount(bytesUnit(parts)),
		Achieved:  1e9 * flops / max(parts.Time(), 1),
	}
}

// placeOnRoofline notes each arm's place under the ceiling, and describes it.
func (m *measurement) placeOnRoofline(of metric) (lines []string) {
	for _, a := range m.judged() {
		r := of.roofline(a.samples.typical(of.warm).In(of.phase))
		if !slices.Contains(a.note.Rooflines, r) {
			a.note.Rooflines = append(a.note.Rooflines, r)
		}
		lines = append(lines, a.about(fmt.Sprintf("intensity %s FLOP/B, %s (the ridge is at %s): %s, %s of the ceiling of %s",
			human.Number(r.Intensity), r.Bound(), human.Number(r.Peak/r.Bandwidth),
			human.SI(r.Achieved, "FLOP/s"), human.Percent(r.Achieved/r.Ceiling()), human.SI(r.Ceiling(), "FLOP/s"))))
	}
	return lines
}
