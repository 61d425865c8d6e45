package perftest

import (
	"fmt"
	"math"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A gate holds a quotient to a bound.
type gate struct {
	quotient
	stats.Gate
	relation relation
	bound    float64
	format   func(float64) string
	meaning  string       // of a failure, where the limit does not say
	pending  []stats.Pair // cold pairs that do not yet make a block

	rounds  int
	least   float64 // of the rounds' ratios
	grounds string  // of a verdict that is not the interval's
	counted *scope  // the instructions that settled it, if they did
}

func newGate(q quotient, r relation, bound float64, format func(float64) string) *gate {
	g := &gate{quotient: q, relation: r, bound: bound, format: format, least: math.Inf(1)}
	g.Limit = q.ratio(bound)
	if r == atLeast { // a stats.Gate is an upper limit, so turn the ratio over
		g.Limit = 1 / g.Limit
		g.num, g.den = q.den, q.num
		g.pair = func(turn, steady []*episode.Episode) stats.Pair {
			p := q.pair(turn, steady)
			return stats.Pair{Num: p.Den, Den: p.Num}
		}
		g.value = func(r float64) float64 { return q.value(1 / r) }
	}
	return g
}

// add takes the pairs of one round, and makes a block once there are as many as group.
func (g *gate) add(pairs []stats.Pair, group int) {
	if len(pairs) == 0 {
		return
	}
	var num, den float64
	for _, p := range pairs {
		num, den = num+stats.Sum(p.Num), den+stats.Sum(p.Den)
	}
	g.rounds, g.least = g.rounds+1, min(g.least, num/den)
	if g.pending = append(g.pending, pairs...); len(g.pending) >= group {
		g.Add(g.pending)
		g.pending = nil
	}
}

// enoughRounds all fall past a limit that the typical round keeps with a chance
// of 1 in 16,384 at most, however they are spread.
const enoughRounds = 14

// alarming reports whether the gate is undecided though every round was past its limit.
func (g *gate) alarming() bool { return g.Verdict == "" && g.rounds > 0 && g.least > g.Limit }

// close decides a gate that will get no more rounds. cutShort says that go
// test's -timeout, and no budget, is why.
func (g *gate) close(cutShort bool) {
	if g.Ratio.Blocks() == 0 {
		g.Add(g.pending)
	}
	alarming := g.alarming()
	g.Close()
	switch {
	case g.Verdict != results.Inconclusive || !alarming:
	case g.rounds >= enoughRounds:
		g.Verdict, g.grounds = results.Fail, fmt.Sprintf("each of %d rounds was past the limit", g.rounds)
	case cutShort && g.least > stats.Far*g.Limit:
		g.Verdict = results.Fail
		g.grounds = fmt.Sprintf("go test's -timeout left time for %s, and none came near the limit", human.Plural(g.rounds, "round"))
	}
}

// blur withdraws a verdict that one tick of the clock on each side could turn.
func (g *gate) blur(tick time.Duration, warm bool) {
	ticks := func(s *span) float64 {
		if s == nil {
			return 0
		}
		return float64(tick) / max(s.arm.samples.typical(warm).In(s.phase).Time(), 1)
	}
	num, den := ticks(g.num), ticks(g.den)
	low, high := g.Interval.Estimate*(1-num)/(1+den), g.Interval.Estimate*(1+num)/max(1-den, 0)
	if g.Verdict == "" || high <= g.Limit || low > g.Limit || max(num, den) < 0.001 {
		return
	}
	if g.Verdict != results.Inconclusive || max(num, den) > 0.1 {
		g.Verdict = results.Inconclusive
		g.grounds = fmt.Sprintf("inconclusive, since the time is too near the clock's resolution of %s: give the scenario more work", human.Time(float64(tick)))
	}
}

// estimate returns the value of the gate's quotient.
func (g *gate) estimate() float64 { return g.value(g.Interval.Estimate) }

func (g *gate) bounded() bool { return !math.IsInf(g.Interval.High, 0) }

func (g *gate) describe() string {
	in := g.Interval.Map(g.value)
	interval := "too few samples for an interval"
	if g.bounded() {
		interval = fmt.Sprintf("interval %s to %s", g.format(in.Low), g.format(in.High))
	}
	return fmt.Sprintf("%s is %s (%s), want %s %s", g.noun, g.format(in.Estimate), interval, g.relation, g.format(g.bound))
}

// advise says what would settle an inconclusive gate.
func (g *gate) advise(spent time.Duration) string {
	advice := fmt.Sprintf("inconclusive after %s; ", human.Time(float64(spent)))
	times := g.Ratio.Shortfall(g.Limit, g.Alpha)
	if !g.bounded() { // too few samples to tell their spread
		times = 8 / float64(g.Ratio.Blocks())
	}
	if times == 0 || times > 1000 {
		advice += "no budget is likely to settle a value so near the limit"
	} else {
		advice += fmt.Sprintf("a Budget of about %v should settle it", (time.Duration(2*times*float64(spent)) + time.Second).Truncate(time.Second))
	}
	if g.bounded() {
		advice += fmt.Sprintf(", and a limit of %s would pass", g.format(g.value(g.Interval.High)))
	}
	return advice
}
