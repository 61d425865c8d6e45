package compare

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/compare/bench"
)

func TestMatchFuncs(t *testing.T) {
	// A function is written as its name and then its body, a letter each.
	funcs := func(text string) (list []bench.Func) {
		for f := range strings.FieldsSeq(text) {
			list = append(list, bench.Func{Name: f[:1], Body: f[1:]})
		}
		return list
	}
	for _, tt := range []struct{ why, base, head, want string }{
		{"a name outweighs a body", "Ax By", "Ay Bx", "AA BB"},
		{"renamed", "Ax", "Bx", "AB"},
		{"renamed and edited", "Ax", "By", "A- -B"},
		{"copied", "Ax", "Ax Bx", "AA -B"},
		{"either could be the old one", "Ax", "Bx Cx", "A- -B -C"},
	} {
		var got []string
		for _, m := range matchFuncs(both[[]bench.Func]{funcs(tt.base), funcs(tt.head)}) {
			names := []string{"-", "-"}
			for s, f := range m {
				if f != nil {
					names[s] = f.Name
				}
			}
			got = append(got, strings.Join(names, ""))
		}
		assert.Equal(t, tt.want, strings.Join(got, " "), tt.why)
	}
}

func TestSizing(t *testing.T) {
	const us, ms = time.Microsecond, time.Millisecond
	for _, tt := range []struct {
		why                           string
		setup, each, untimed, startup time.Duration
		want                          int
	}{
		{"a plain one fills the benchtime", 0, us, 0, 5 * ms, 75_000},
		{"a slow one runs once", 0, 3 * time.Second, 0, 5 * ms, 1},
		{"timed setup is a twentieth", 10 * ms, us, 0, 5 * ms, 200_000},
		{"untimed setup is at most half", 0, us, 0, 400 * ms, 400_000},
		{"one that is mostly untimed lasts a second", 0, us, 999 * us, 5 * ms, 1000},
	} {
		var spent time.Duration
		c, err := findCost(func(n int) (probe, error) {
			timed := tt.setup + time.Duration(n)*tt.each
			wall := timed + tt.startup + time.Duration(n)*tt.untimed
			spent += wall
			return probe{iterations: n, timed: timed, wall: wall, used: wall}, nil
		})
		require.NoError(t, err)
		assert.InEpsilon(t, tt.want, chooseIterations(both[cost]{c, c}, DefaultBenchtime), 0.01, tt.why)
		assert.Less(t, spent, 4*time.Second, tt.why)
	}

	_, err := findCost(func(int) (probe, error) { return probe{}, errors.ErrUnsupported })
	require.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestWaitingForAProcessorIsNotSetup(t *testing.T) {
	c, err := findCost(func(n int) (probe, error) {
		timed := time.Duration(n) * time.Microsecond
		return probe{iterations: n, timed: timed, wall: timed + 400*time.Millisecond, used: timed + 5*time.Millisecond}, nil
	})
	require.NoError(t, err)
	assert.InEpsilon(t, 75_000, chooseIterations(both[cost]{c, c}, DefaultBenchtime), 0.01)
}

func TestAHugeRegressionIsNotRunForLong(t *testing.T) {
	assert.Equal(t, 100, chooseIterations(both[cost]{{each: 10, allEach: 10}, {each: 1e7, allEach: 1e7}}, DefaultBenchtime))
}
