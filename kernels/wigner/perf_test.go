package wigner

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// A workload is a model in one mode, and a molecule for it.
type workload struct {
	mode
	Edges int
}

func workloads(edges int, modes ...mode) []workload {
	var all []workload
	for _, m := range modes {
		all = append(all, workload{m, edges})
	}
	return all
}

func (w workload) setUp(s *perftest.S) (m *Model, g Graph, atoms Features) {
	s.Setup(func() {
		m = newModel(s, w.LMax, w.MMax, w.Path)
		g, atoms = molecule(1, 64, w.Edges, 16, w.LMax)
	})
	return m, g, atoms
}

// production is how a program uses the package.
func (w workload) production(s *perftest.S) {
	m, g, atoms := w.setUp(s)
	perftest.Keep(rotate(s, build(s, m, g), atoms))
}

// stages returns the bodies of the very stages that Breakdown times.
func (w workload) stages(s *perftest.S) (reference, active []func()) {
	m, g, atoms := w.setUp(s)
	bodies := func(stages []stage) (all []func()) {
		for _, st := range stages {
			all = append(all, func() { require.NoError(s, st.run()) })
		}
		return all
	}
	s.Setup(func() {
		stages, err := m.referenceStages(g, atoms)
		require.NoError(s, err)
		reference, active = bodies(stages), bodies(m.activeStages(g, atoms))
	})
	return reference, active
}

// breakdown times the model's own path, with the full block beside it.
// Atoms move between steps, so production pays for the build every time.
func (w workload) breakdown(s *perftest.S) {
	reference, active := w.stages(s)
	s.Reference("recursion", reference[0])
	s.Reference("assembly", reference[1])
	s.Reference("product", reference[2])
	s.Phase("build", active[0])
	s.Steady("apply", active[1])
}

// oldBreakdown times the full block, whatever path the model takes.
func (w workload) oldBreakdown(s *perftest.S) {
	reference, _ := w.stages(s)
	s.Phase("recursion", reference[0])
	s.Phase("assembly", reference[1])
	s.Steady("product", reference[2])
}

func TestPerfBreakdown(t *testing.T) {
	slow.Skip(t)
	perftest.Sweep(t, workloads(64, modes...), func(tb testing.TB, w workload) {
		perftest.Run(tb, w.breakdown, perftest.SamePath(w.production), perftest.Takes(applied[w.Path]).In("apply"))
	})
}

func TestPerfOldBreakdownIsStale(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, func(t *testing.T) {
		w := workload{mode{2, 1, Slice}, 64}
		perftest.Run(t, w.oldBreakdown, perftest.SamePath(w.production))
	})
	assert.Regexp(t, `only production ran: .*buildSlice`, out)
	assert.Regexp(t, `only production ran: .*wigner\.slice`, out)
	assert.Regexp(t, `only the benchmark ran: .*wigner\.full`, out)
	for _, phase := range []string{"recursion", "assembly", "product"} {
		assert.Regexp(t, phase+` .* STALE`, out)
	}
}

// TestPerfBreakdownRunsWhatItsLinesSay counts the products behind the printed lines.
func TestPerfBreakdownRunsWhatItsLinesSay(t *testing.T) {
	perftest.Sweep(t, workloads(4, modes...), func(tb testing.TB, w workload) {
		const runs = 3 + 10
		want := [len(applied)]int{Full: runs}
		if w.Path == Slice || w.Path == Analytic {
			want[w.Path] = runs
		}
		var checks []perftest.Option
		for path, n := range want {
			checks = append(checks, perftest.Calls(applied[path]).Exactly(n))
		}
		perftest.Run(tb, func(s *perftest.S) {
			m, g, atoms := w.setUp(s)
			_, err := m.Breakdown(g, atoms, Runs{})
			require.NoError(s, err)
		}, checks...)
	})
}

func BenchmarkBreakdown(b *testing.B) {
	large := []mode{{6, 6, Full}, {6, 1, Slice}, {6, 1, Analytic}, {6, 1, Fused}}
	perftest.Sweep(b, workloads(512, slices.Concat(modes, large)...), func(tb testing.TB, w workload) {
		perftest.Run(tb, w.breakdown, perftest.SamePath(w.production))
	})
}

// BenchmarkStaleness shows by how much the old breakdown misreports each path.
func BenchmarkStaleness(b *testing.B) {
	points := workloads(512, mode{6, 1, Slice}, mode{6, 1, Analytic}, mode{6, 1, Fused})
	perftest.Sweep(b, points, func(tb testing.TB, w workload) {
		perftest.Compare(tb, w.oldBreakdown, w.breakdown, perftest.Speedup().Warm().AtLeast(1.5))
	})
}
