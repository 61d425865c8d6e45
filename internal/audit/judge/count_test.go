package judge

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

// simulate returns a loop of 2^doublings iterations with the given costs.
func simulate(doublings int, cost func(i int) int) *collect.Loop {
	l := new(collect.Loop)
	for first := 0; first < 1<<doublings; {
		w := collect.Window{First: first, Len: 1}
		if first >= 16 {
			w.Len = first
		}
		for i := first; i < first+w.Len; i++ {
			w.Statements += cost(i)
		}
		l.Windows, first = append(l.Windows, w), first+w.Len
	}
	return l
}

func TestOnlyRealGrowthClimbs(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		doublings, scale := rapid.IntRange(8, 12).Draw(t, "doublings"), rapid.IntRange(1, 1000).Draw(t, "scale")
		period := rapid.IntRange(1, 1<<(doublings-2)).Draw(t, "period")
		grows := func(cost func(int) int) bool { return climbs(steps(simulate(doublings, cost), measures[0]), 3, 1.6) }

		assert.True(t, grows(func(i int) int { return 3 + scale*i }), "linear")
		assert.False(t, grows(func(i int) int { return scale * int(math.Log2(float64(i+2))) }), "logarithmic")
		assert.False(t, grows(func(i int) int { return scale * (i % period) }), "periodic")
		assert.False(t, grows(func(i int) int {
			if i&(i-1) == 0 {
				return scale * i
			}
			return 1
		}), "amortised")
	})
}

func TestTailCoversTheLaterHalf(t *testing.T) {
	for doublings := 1; doublings < 8; doublings++ {
		l := simulate(doublings, func(int) int { return 1 })
		assert.Equal(t, max(1, l.Iterations()/2), l.Tail()[0].First)
	}
}

func TestOmissionSaysWhenItIsFair(t *testing.T) {
	o := Omission{Timed: &block.Func{Name: "Match"}, Statements: 480, Built: &block.Func{Name: "Compile"}, BuiltCost: 61_234}
	assert.Equal(t, "times Match, 480 statements; leaves out Compile, 61,000: fair only past 130 uses", o.String())
}

func TestNothingIsSaidOfAnIterationWhoseWorkIsUnknown(t *testing.T) {
	fn := &block.Func{Name: "Match", File: &block.File{Own: true}}
	fn.Blocks = []*block.Block{{Func: fn}}
	counts := func(statements float64) work.Counts {
		return work.Counts{Statements: statements, Paths: []work.Path{{Frames: []work.Frame{{Block: fn.Entry()}}, Statements: statements}}}
	}
	_, ok := LeftOut(&collect.Trace{First: counts(1000), Later: counts(5)})
	assert.True(t, ok)
	_, ok = LeftOut(&collect.Trace{First: counts(1000), Later: counts(0.2)})
	assert.False(t, ok)
}
