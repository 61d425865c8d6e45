package wigner

import (
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// modes has a model for every path.
var modes = []mode{{2, 2, Full}, {2, 1, Slice}, {2, 1, Analytic}, {2, 1, Fused}}

type mode struct {
	LMax, MMax int
	Path       Path
}

func TestPathChoice(t *testing.T) {
	for _, c := range slices.Concat(modes, []mode{{0, 0, Full}, {1, 1, Analytic}, {2, 2, Fused}}) {
		m := newModel(t, c.LMax, c.MMax, c.Path)
		assert.Equal(t, c.Path, m.Path())
		assert.Equal(t, c.Path, build(t, m, Graph{}).path)
	}
	assert.Equal(t, "Path(4)", Path(4).String())
}

func TestAnalyticNeedsLowOrders(t *testing.T) {
	m := newModel(t, 3, 2, Slice)
	require.ErrorContains(t, m.SetAnalytic(true), "m_max is 2")
	assert.Equal(t, Slice, m.Path())
}

func TestAnalyticAndFusedExcludeOneAnother(t *testing.T) {
	for first, setOther := range map[Path]func(*Model, bool) error{Analytic: (*Model).SetFused, Fused: (*Model).SetAnalytic} {
		m := newModel(t, 2, 1, first)
		before := *m
		require.ErrorContains(t, setOther(m, true), "analytic and fused")
		assert.Equal(t, before, *m)
	}
}

func TestOnlyAnalyticRefusesTrainingOnForces(t *testing.T) {
	for _, c := range modes {
		_, err := newModel(t, c.LMax, c.MMax, c.Path).Build(along(directions[0]), TrainingOnForces)
		if c.Path == Analytic {
			require.ErrorContains(t, err, "not training on forces")
		} else {
			require.NoError(t, err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputIsNamed(t *testing.T) {
	g, atoms := molecule(1, 2, 1, 1, 2)
	m := newModel(t, 2, 1, Slice)
	r := build(t, m, g)
	rotated := rotate(t, r, atoms)
	for want, err := range map[string]error{
		"l_max is 13":                    errorOf(New(13, 0)),
		"m_max is 3":                     errorOf(New(2, 3)),
		"m_max is -1":                    errorOf(New(2, -1)),
		"unknown use 3":                  errorOf(m.Build(g, 3)),
		"atom 0 to atom 1 has length 0":  errorOf(m.Build(along([3]float64{}), Energies)),
		"has length NaN":                 errorOf(m.Build(along([3]float64{1, math.NaN(), 0}), Energies)),
		"has length +Inf":                errorOf(m.Build(along([3]float64{1, 0, math.Inf(-1)}), Energies)),
		"atoms 0 and 2, but there are 2": errorOf(m.Build(Graph{g.Positions, []Edge{{0, 2}}}, Energies)),
		"limit of 2 GiB":                 errorOf(newModel(t, 12, 12, Full).Build(Graph{Edges: make([]Edge, 10_000)}, Energies)),
		"number of rows is 0":            errorOf(r.Rotate(Features{})),
		"17 values for features":         errorOf(r.Rotate(Features{1, atoms.Data[1:]})),
		"0 values for Sin, want 1×2×6":   errorOf(r.Unrotate(Rotated{2, rotated.Cos, nil})),
		"1 warm-up and 0 timed runs":     errorOf(m.Breakdown(g, atoms, Runs{WarmUp: 1})),
		"0 values for features":          errorOf(m.Breakdown(g, Features{Rows: 1}, Runs{})),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestActiveLinesAppearForSliceAndAnalytic(t *testing.T) {
	active := map[Path][]string{
		Slice:    {"Wigner ACTIVE: slice build", "Wigner ACTIVE: slice apply"},
		Analytic: {"Wigner ACTIVE: analytic build", "Wigner ACTIVE: analytic apply"},
	}
	for _, c := range modes {
		g, atoms := molecule(1, 4, 6, 2, c.LMax)
		lines, err := newModel(t, c.LMax, c.MMax, c.Path).Breakdown(g, atoms, Runs{})
		require.NoError(t, err)
		var labels []string
		for _, line := range lines {
			labels = append(labels, line.Label)
		}
		always := []string{"Wigner: recursive build", "Wigner: full-block assembly", "Wigner: full product"}
		assert.Equal(t, slices.Concat(always, active[c.Path]), labels, c.Path.String())
	}
}

func TestLineIsTheMeanOfTheTimedRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var took time.Duration
		slowing := stage{run: func() error {
			took += time.Millisecond
			time.Sleep(took) // on the bubble's clock
			return nil
		}}
		mean, err := slowing.time(Runs{WarmUp: 3, Timed: 2})
		require.NoError(t, err)
		assert.Regexp(t, `^stage +4\.500 ms$`, Line{"stage", mean}.String())
	})
}
