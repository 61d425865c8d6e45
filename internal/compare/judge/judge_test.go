package judge

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

const threshold = 0.05

func terms(share float64) Terms { return Terms{Threshold: threshold, Share: share} }

func verdict(b *Benchmark) results.Verdict {
	v, _ := b.Verdict()
	return v
}

func pair(unit string, base, head float64) Pair {
	result := func(x float64) bench.Result {
		return bench.Result{Iterations: 1000, Values: []results.Value{{Value: x, Unit: unit}}}
	}
	return Pair{result(base), result(head)}
}

// A noise draws the logarithm of the factor by which one side's run is off.
type noise func(*rand.Rand) float64

// The differences between sides have a deviation of about 4%, as measured on a busy virtual machine.
var noises = map[string]noise{
	"bell":                  func(r *rand.Rand) float64 { return 0.028 * r.NormFloat64() },
	"fast and slow layouts": func(r *rand.Rand) float64 { return 0.05*float64(r.IntN(2)) + 0.01*r.NormFloat64() },
	"wild stalls":           func(r *rand.Rand) float64 { return 1.2*float64(r.IntN(25)/24) + 0.02*r.NormFloat64() },
	"rare stalls":           func(r *rand.Rand) float64 { return 0.15*float64(r.IntN(50)/49) + 0.02*r.NormFloat64() },
}

// simulate judges a benchmark of a suite, with a look after each of at most so many layouts.
func simulate(r *rand.Rand, off noise, rise float64, suite, layouts int) *Benchmark {
	b := New(pair(results.Warm, 1, 1), terms(1/float64(suite)))
	for verdict(b) == results.Inconclusive && b.Layouts() < layouts {
		speed := 1000 * (1 + r.Float64()) // both sides meet the same
		b.Add([]Pair{pair(results.Warm, speed*math.Exp(off(r)), speed*(1+rise)*math.Exp(off(r)))})
	}
	return b
}

// The hardest suite to hold is one in which everything rose by exactly the threshold.
func TestRiskIsHeldOverTheSuite(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates thousands of benchmarks")
	}
	for name, off := range noises {
		t.Run(name, func(t *testing.T) {
			const suites, size = 200, 5
			r := rand.New(rand.NewPCG(1, 2))
			var failed, passed float64
			for range suites * size {
				switch verdict(simulate(r, off, threshold, size, 40)) {
				case results.Fail:
					failed++
				case results.Pass:
					passed++
				}
			}
			t.Logf("%v failed, %v passed", failed, passed)
			assert.LessOrEqual(t, failed/suites, Risk)
			assert.LessOrEqual(t, passed/(suites*size), Risk)
		})
	}
}

func TestPowerAndEarlyStopping(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates thousands of benchmarks")
	}
	for name, off := range noises {
		for _, tt := range []struct {
			rise           float64
			suite, layouts int // a lone benchmark pays for every link, and so has fewer layouts in its minute
			want           results.Verdict
			usual          float64
		}{
			{0.10, 1, 50, results.Fail, 22},
			{0.10, 100, 150, results.Fail, 35},
			{0.50, 100, 15, results.Fail, 10},
			{0, 100, 50, results.Pass, 22},
			{-0.50, 100, 6, results.Pass, 6},
		} {
			const trials = 100
			if name == "wild stalls" {
				tt.layouts += 12 // which is what it takes to outweigh one
			}
			r := rand.New(rand.NewPCG(3, 4))
			var right int
			var layouts []float64
			for range trials {
				b := simulate(r, off, tt.rise, tt.suite, tt.layouts)
				if layouts = append(layouts, float64(b.Layouts())); verdict(b) == tt.want {
					right++
				} else {
					require.Equal(t, results.Inconclusive, verdict(b), "%s: %+v", name, tt)
				}
			}
			t.Logf("%s: %+v: %d right, in %v layouts", name, tt, right, stats.Median(layouts))
			assert.GreaterOrEqual(t, right, trials*9/10, "%s: %+v", name, tt)
			assert.LessOrEqual(t, stats.Median(layouts), tt.usual, "%s: %+v", name, tt)
		}
	}
}

func TestALayoutIsOneSample(t *testing.T) {
	b := New(pair(results.Warm, 1, 1), terms(1))
	var layout []Pair
	for range 1000 {
		layout = append(layout, pair(results.Warm, 100, 116))
	}
	for range fewestLayouts {
		assert.Equal(t, results.Inconclusive, verdict(b))
		b.Add(layout)
	}
	assert.Equal(t, results.Fail, verdict(b))
	assert.InDelta(t, 0.16, b.Figures()[0].Change(), 1e-9)
}

func TestCounts(t *testing.T) {
	calls := results.CallsUnit("regexp.Compile")
	for _, tt := range []struct {
		why        string
		unit       string
		base, head float64
		want       results.Verdict
	}{
		{"the first allocation", results.Allocs, 0, 1, results.Fail},
		{"none on either side", results.Allocs, 0, 0, results.Pass},
		{"exactly the threshold", results.Allocs, 100, 105, results.Pass},
		{"past the threshold", results.Allocs, 100, 106, results.Fail},
		{"the runtime's own bytes, spread over the run", results.Bytes, 0, 5, results.Pass},
		{"calls are exact", calls, 1, 2, results.Fail},
		{"fewer calls", calls, 8, 0, results.Pass},
	} {
		p := pair(tt.unit, tt.base, tt.head)
		b := New(p, terms(0.01))
		for range 20 {
			b.Add([]Pair{p})
		}
		assert.Equal(t, tt.want, verdict(b), tt.why)
	}
}

// A pool that the collector empties now and then allocates in some runs and not in others.
func TestUnsteadyCountsHoldTheRisk(t *testing.T) {
	const trials = 1000
	r := rand.New(rand.NewPCG(5, 6))
	var failed float64
	for range trials {
		b := New(pair(results.Allocs, 0, 0), terms(1))
		for verdict(b) == results.Inconclusive && b.Layouts() < 50 {
			b.Add([]Pair{pair(results.Allocs, float64(r.IntN(20)), float64(r.IntN(20)))})
		}
		if verdict(b) == results.Fail {
			failed++
		}
	}
	assert.LessOrEqual(t, failed/trials, Risk)
}

func TestWhichUnitsAreJudged(t *testing.T) {
	var example Pair
	for _, unit := range []string{results.Allocs, "MB/s", results.Warm, "build-ns/op", results.Cold, results.CPU, results.Steady, "f-calls/op"} {
		example.Base.Values = append(example.Base.Values, results.Value{Value: 1, Unit: unit})
	}
	example.Head.Values = append([]results.Value{{Value: 1, Unit: "new-calls/op"}}, example.Base.Values...)
	var units []string
	for _, f := range New(example, terms(1)).Figures() {
		units = append(units, f.Unit)
	}
	assert.Equal(t, []string{results.Warm, results.Cold, results.Steady, "new-calls/op", results.Allocs, "f-calls/op"}, units)
}

func TestAVerdictAgreesWithItsIntervalAndStays(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		rise, scale := rapid.Float64Range(0.5, 2).Draw(t, "rise"), rapid.Float64Range(1, 1e10).Draw(t, "scale")
		b := New(pair(results.Warm, 1, 1), terms(1))
		for _, off := range rapid.SliceOfN(rapid.Float64Range(0.9, 1.1), 10, 30).Draw(t, "noise") {
			before := b.Figures()[0]
			b.Add([]Pair{pair(results.Warm, scale, scale*rise*off)})
			switch f := b.Figures()[0]; {
			case before.Verdict != results.Inconclusive:
				assert.Equal(t, before, f)
			case f.Verdict == results.Fail:
				assert.Greater(t, f.Low, 1+threshold)
			case f.Verdict == results.Pass:
				assert.LessOrEqual(t, f.High, 1+threshold)
			default:
				assert.False(t, math.IsNaN(f.Head+f.Low+f.High))
			}
		}
	})
}

func TestAMarkThatWasNeverHitCountsAsZero(t *testing.T) {
	p := pair(results.Cold, 1e6, 1e6)
	p.Head.Values = append(p.Head.Values, results.Value{Value: 8, Unit: "fallback-calls/op"})
	b := New(p, terms(1))
	b.Add(slices.Repeat([]Pair{p}, 20))
	v, by := b.Verdict()
	assert.Equal(t, results.Fail, v)
	assert.Equal(t, stats.ByCalls, by)
}

func TestAnAllowanceAcceptsARiseFromZero(t *testing.T) {
	for head, want := range map[float64]results.Verdict{2: results.Pass, 3: results.Fail} {
		p := pair(results.Allocs, 0, head)
		b := New(p, Terms{Threshold: threshold, Share: 1, Allowances: map[string]float64{results.Allocs: 2}})
		b.Add(slices.Repeat([]Pair{p}, 20))
		assert.Equal(t, want, verdict(b))
	}
}

func TestTimesNearTheResolutionAreNotJudged(t *testing.T) {
	const tick = 15_600 // in nanoseconds for each of 1000 iterations
	for head, want := range map[float64]results.Verdict{tick: results.Inconclusive, 3 * tick: results.Inconclusive, 300 * tick: results.Fail} {
		p := pair(results.Warm, tick, head)
		b := New(p, Terms{Threshold: threshold, Share: 1, Resolution: 15600 * time.Microsecond})
		for range 20 {
			b.Add([]Pair{p})
		}
		assert.Equal(t, want, verdict(b))
		assert.Equal(t, want == results.Inconclusive, b.Unresolved())
	}
}

func TestInstructionsAndTheClock(t *testing.T) {
	for _, tt := range []struct {
		why                string
		instructions, time float64
		want               results.Verdict
		by                 stats.Basis
		improved           bool
	}{
		{"harmless", 1, 1, results.Pass, stats.ByInstructions, false},
		{"more work", 1.18, 1.14, results.Fail, stats.ByInstructions, false},
		{"instructions that take no time", 1.18, 0.99, results.Pass, stats.ByTime, false},
		{"a longer sleep", 1, 3, results.Fail, stats.ByTime, false},
		{"a worse stride", 1, 1.3, results.Fail, stats.ByTime, false},
		{"less work", 0.8, 0.85, results.Pass, stats.ByInstructions, true},
		{"fewer instructions, and a lock", 0.8, 1.5, results.Fail, stats.ByTime, false},
	} {
		r := rand.New(rand.NewPCG(9, 9))
		b := New(pair(results.Warm, 1, 1), terms(0.1))
		for verdict(b) == results.Inconclusive && b.Layouts() < 60 {
			b.Add([]Pair{pair(results.Warm, 1000, 1000*tt.time*math.Exp(0.03*r.NormFloat64()))})
			if b.WantsInstructions() {
				b.AddInstructions(5000, 5000*tt.instructions*math.Exp(0.001*r.NormFloat64()))
			}
		}
		v, by := b.Verdict()
		assert.Equal(t, tt.want, v, tt.why)
		assert.Equal(t, tt.by, by, tt.why)
		assert.Equal(t, tt.improved, v == results.Pass && b.Improved(), tt.why)
	}
}

func TestEqualCountsLeaveTheClockAMarginForWhereDataLies(t *testing.T) {
	for rise, want := range map[float64]results.Verdict{1.03: results.Pass, 1.1: results.Fail} {
		b := New(pair(results.Warm, 1, 1), Terms{Threshold: 0.01, Share: 1})
		b.AddInstructions(5000, 5000)
		for i := 0; verdict(b) == results.Inconclusive && i < 60; i++ {
			b.Add([]Pair{pair(results.Warm, 1000, 1000*rise+float64(i%3))})
		}
		assert.Equal(t, want, verdict(b), rise)
		assert.Equal(t, want == results.Pass, b.Placed(), rise)
	}
}

func TestCountsThatAgreeAreNotRepeated(t *testing.T) {
	for head, again := range map[float64]bool{10_000: false, 10_005: false, 10_100: true, 9_000: true, 20_000: true} {
		b := New(pair(results.Warm, 1, 1), terms(1))
		b.AddInstructions(10_000, head)
		assert.Equal(t, again, b.WantsInstructions(), head)
	}
}

func TestUnsteadyInstructionsDecideNothing(t *testing.T) {
	b := New(pair(results.Warm, 1, 1), terms(1))
	b.AddInstructions(1000, 2000)
	b.AddInstructions(1100, 2300)
	b.Add([]Pair{pair(results.Warm, 100, 200)})
	b.Close()
	assert.True(t, b.Unsteady())
	assert.Equal(t, results.Inconclusive, verdict(b))
}
