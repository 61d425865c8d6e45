package wigner

import (
	"cmp"
	"fmt"
	"time"
)

// A Line is one stage of a breakdown.
type Line struct {
	Label string
	Mean  time.Duration
}

// String returns the label and the mean in milliseconds.
func (l Line) String() string {
	return fmt.Sprintf("%-32s %9.3f ms", l.Label, l.Mean.Seconds()*1000)
}

// Runs says how often a breakdown runs each stage.
// The zero value means 3 warm-up runs and 10 timed ones.
type Runs struct{ WarmUp, Timed int }

// Breakdown times the stages of rotating the features over g.
//
// Three reference lines always come first: the full block's recursive build,
// its assembly and its product. On the slice and analytic paths, two more
// start "Wigner ACTIVE:" and time [Model.Build] and [Rotation.Rotate] themselves.
// Both products include gathering and regrouping, so they can be compared.
func (m *Model) Breakdown(g Graph, atoms Features, runs Runs) ([]Line, error) {
	runs = cmp.Or(runs, Runs{WarmUp: 3, Timed: 10})
	if runs.WarmUp < 0 || runs.Timed < 1 {
		return nil, fmt.Errorf("wigner: %d warm-up and %d timed runs, want at least 0 and 1", runs.WarmUp, runs.Timed)
	}
	stages, err := m.referenceStages(g, atoms)
	if err != nil {
		return nil, err
	}
	if path := m.Path(); path == Slice || path == Analytic {
		stages = append(stages, m.activeStages(g, atoms)...)
	}
	lines := make([]Line, len(stages))
	for i, s := range stages {
		mean, err := s.time(runs)
		if err != nil {
			return nil, err
		}
		lines[i] = Line{s.label, mean}
	}
	return lines, nil
}

// A stage may be run any number of times once those before it have run.
type stage struct {
	label string
	run   func() error
}

func (s stage) time(runs Runs) (mean time.Duration, err error) {
	var start time.Time
	for i := -runs.WarmUp; i < runs.Timed; i++ {
		if i == 0 {
			start = time.Now()
		}
		if err := s.run(); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(runs.Timed), nil
}

// referenceStages takes the full block apart, whatever path m takes.
func (m *Model) referenceStages(g Graph, atoms Features) ([]stage, error) {
	full, _, err := m.newRotation(g, Full)
	if err != nil {
		return nil, err
	}
	size := blocksSize(m.lMax, m.lMax)
	var blocks []float64
	return []stage{
		{"Wigner: recursive build", func() error {
			frames, err := g.frames()
			blocks = make([]float64, len(frames)*size)
			for e, f := range frames {
				recurseFull(blocks[e*size:], f, m.lMax)
			}
			return err
		}},
		{"Wigner: full-block assembly", func() error {
			full.weights = make([]float64, len(full.weights)) // as every build must
			for e := range g.Edges {
				assembleFull(full.edgeWeights(e), blocks[e*size:], m.lMax)
			}
			return nil
		}},
		{"Wigner: full product", func() error {
			_, err := full.Rotate(atoms)
			return err
		}},
	}, nil
}

// activeStages goes through the model's own dispatcher, so it cannot time a
// path that the model has left.
func (m *Model) activeStages(g Graph, atoms Features) []stage {
	label := "Wigner ACTIVE: " + m.Path().String()
	var r *Rotation
	return []stage{
		{label + " build", func() (err error) {
			r, err = m.Build(g, Energies)
			return err
		}},
		{label + " apply", func() error {
			_, err := r.Rotate(atoms)
			return err
		}},
	}
}
