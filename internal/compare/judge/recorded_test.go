package judge

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// testdata/ratios.txt holds head/base for each layout of 52 benchmarks of
// expr-lang/expr, timed across a harmless commit beside two busy loops. Their deviation is 4.4%.
func TestRecordedSamples(t *testing.T) {
	text, err := os.ReadFile("testdata/ratios.txt")
	require.NoError(t, err)
	var ratios []float64
	for field := range strings.FieldsSeq(string(text)) {
		ratio, err := strconv.ParseFloat(field, 64)
		require.NoError(t, err)
		ratios = append(ratios, ratio)
	}
	for _, tt := range []struct {
		why          string
		time         float64
		counted      bool    // and found equal
		wild         float64 // the share of runs that a stall makes four times as long
		want         results.Verdict
		trials, miss int // how many may stay inconclusive; none may be wrong
	}{
		{"harmless", 1, true, 0, results.Pass, 1000, 0},
		{"harmless, by the clock alone", 1, false, 0, results.Pass, 100, 1},
		{"slower, with equal counts", 1.15, true, 0, results.Fail, 100, 0},
		{"slower, by the clock alone", 1.14, false, 0, results.Fail, 100, 1},
		{"slower, with two wild samples in seventeen", 1.14, false, 1.0 / 17, results.Fail, 100, 1},
	} {
		r := rand.New(rand.NewPCG(5, 5))
		stall := func() float64 {
			if r.Float64() < tt.wild {
				return 4
			}
			return 1
		}
		missed := 0
		for range tt.trials {
			b := New(pair(results.Warm, 1, 1), terms(1.0/52))
			for verdict(b) == results.Inconclusive && b.Layouts() < 60 {
				b.Add([]Pair{pair(results.Warm, 1000*stall(), 1000*stall()*tt.time*ratios[r.IntN(len(ratios))])})
				if tt.counted && b.WantsInstructions() {
					b.AddInstructions(5000, 5000)
				}
			}
			if verdict(b) != tt.want {
				require.Equal(t, results.Inconclusive, verdict(b), tt.why)
				missed++
			}
		}
		t.Logf("%s: %d missed", tt.why, missed)
		assert.LessOrEqual(t, missed, tt.miss, tt.why)
	}
}
