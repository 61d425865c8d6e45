package perftest

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/perfvet/perfvet/internal/text/human"
)

// noun names the metric in a sentence: warm time in build.
func (m metric) noun() string {
	noun := map[kind]string{
		callsKind: "calls of " + m.target.String(), totalKind: "total of " + m.unit,
		allocsKind: "allocations", bytesKind: "bytes allocated", peakRSSKind: "peak resident memory",
		statementsKind: "statements", instructionsKind: "instructions",
		timeKind: "time", rateKind: "rate", hiddenKind: "time over the steady figure", shareKind: "share of the episode",
		rooflineKind: "share of the roofline", costKind: "cost",
	}[m.kind]
	switch word := map[versus]string{overhead: "overhead", speedup: "speedup"}[m.versus]; {
	case m.paired() && m.compared:
		noun = word + " of " + noun
	case m.paired():
		noun = word
	}
	noun = temperature(m.warm) + " " + noun
	if m.phase != "" {
		noun += " in " + m.phase
	}
	if m.growth {
		noun = "growth of " + noun
	}
	return noun
}

func temperature(warm bool) string {
	if warm {
		return "warm"
	}
	return "cold"
}

// format shows a value of the metric.
func (m metric) format(x float64) string {
	switch {
	case m.paired() && math.IsInf(x, 1):
		return "infinite"
	case m.growth:
		return "n^" + strconv.FormatFloat(x, 'f', 2, 64)
	case m.versus == overhead:
		return human.Signed(x, human.Percent)
	case m.versus == speedup:
		return human.Times(x)
	}
	switch m.kind {
	case bytesKind, peakRSSKind:
		if x >= 1<<20 {
			return fmt.Sprintf("%s B (%s)", human.Number(x), humanize.IBytes(uint64(x)))
		}
		return human.Number(x) + " B"
	case timeKind, costKind:
		return human.Time(x)
	case rateKind:
		return human.Rate(x, m.unit)
	case hiddenKind:
		return human.Times(x)
	case shareKind, rooflineKind:
		return human.Percent(x)
	}
	return human.Number(x)
}
