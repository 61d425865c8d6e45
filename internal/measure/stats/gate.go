package stats

import "github.com/perfvet/perfvet/internal/measure/results"

// A Gate decides, block by block, whether a ratio is at most Limit.
type Gate struct {
	Limit, Alpha float64

	// Verdict is empty until the gate is decided, and then never changes.
	Verdict  results.Verdict
	Interval Interval

	Ratio Ratio
	owed  int
}

// Add adds a block, unless the gate is decided.
func (g *Gate) Add(block []Pair) {
	if g.Verdict != "" {
		return
	}
	g.Ratio.Add(block)
	var verdict results.Verdict
	verdict, g.Interval = g.Ratio.Judge(g.Limit, g.Alpha)
	g.owed = 0
	if verdict == results.Pass {
		g.owed = max(0, g.Ratio.Exposure(g.Limit)-g.Ratio.Pairs())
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
