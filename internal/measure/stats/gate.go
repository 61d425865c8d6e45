package stats

import "github.com/perfvet/perfvet/internal/measure/results"

// A Gate decides, block by block, whether a ratio is at most Limit.
type Gate struct {
	Limit, Alpha float64
	Aging        bool // a block's pairs come one after another from the same processes

	// Verdict is empty until the gate is decided, and then never changes.
	Verdict  results.Verdict
	Interval Interval

	Ratio   Ratio
	owed    int
	longest int // the most pairs in one block
}

// Add adds a block, unless the gate is decided.
func (g *Gate) Add(block []Pair) {
	if g.Verdict != "" {
		return
	}
	g.Ratio.Add(block)
	var verdict results.Verdict
	verdict, g.Interval = g.Ratio.Judge(g.Limit, g.Alpha)
	g.owed, g.longest = 0, max(g.longest, len(block))
	if verdict == results.Pass {
		exposure := g.Ratio.Exposure(g.Limit)
		g.owed = max(0, exposure-g.Ratio.Pairs())
		// A cost that comes in every so many calls needs one process that lives that long.
		if long := exposure / 3; g.Aging && g.longest < long {
			g.owed = max(g.owed, long)
		}
	}
	if verdict != results.Inconclusive && g.owed == 0 {
		g.Verdict = verdict
	}
}

// Owed returns how many more pairs a gate that is about to pass is waiting for.
func (g *Gate) Owed() int { return g.owed }

// Close decides a gate that will get no more blocks. It must have had one.
func (g *Gate) Close() {
	if g.Verdict == "" {
		g.Verdict, g.Interval = g.Ratio.Judge(g.Limit, g.Alpha)
	}
}
