package perftest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// samples are the timed episodes of one arm.
type samples struct {
	cold   []*episode.Episode
	warm   episode.Average
	steady []*episode.Episode
	procs  int // of a benchmark's run
}

// typical returns the median cold episode, or the mean warm one. A mean keeps
// the cost that comes only now and then.
func (s *samples) typical(warm bool) *episode.Episode {
	if warm {
		return s.warm.Episode()
	}
	return episode.Median(s.cold, episode.Selection.Time)
}

// typicalSteady returns nil if the scenario has no steady phase and no reference.
func (s *samples) typicalSteady() *episode.Episode {
	return episode.Median(s.steady, episode.Selection.Steady)
}

func (s *samples) reference(name string) float64 {
	var times []float64
	for _, e := range s.steady {
		times = append(times, e.In(name).Time())
	}
	return stats.Median(times)
}

// A round is one fresh process for each arm, taking turns episode by episode.
// Processes differ by more than their episodes do, so a round is one sample.
type round struct {
	turns  [][]*episode.Episode // by turn, the cold one first, and then by arm
	steady []*episode.Episode   // by arm, where wanted
}

// A pairing makes a quotient from one turn of a round.
type pairing func(turn, steady []*episode.Episode) stats.Pair

func (r *round) turnsOf(warm bool) [][]*episode.Episode {
	if warm {
		return r.turns[1:]
	}
	return r.turns[:1]
}

func (r *round) pairs(pair pairing, warm bool) []stats.Pair {
	turns := r.turnsOf(warm)
	pairs := make([]stats.Pair, len(turns))
	for i, turn := range turns {
		pairs[i] = pair(turn, r.steady)
	}
	return pairs
}

// A roundPlan says how much a round should run.
type roundPlan struct {
	warm   int       // turns after the cold one
	until  time.Time // after which it takes no warm turn but the first
	steady bool
}

// sampleRounds adds rounds until there are n.
func (m *measurement) sampleRounds(n int) error {
	if len(m.rounds) >= n {
		return nil
	}
	done, err := child.TakeTurn()
	if err != nil {
		return err
	}
	defer done()
	for len(m.rounds) < n {
		if _, err := m.round(roundPlan{warm: 5, until: time.Now().Add(25 * time.Millisecond)}); err != nil {
			return err
		}
	}
	return nil
}

// round runs a round. The first one has a warm turn and steady figures whatever
// the plan says, for the table.
func (m *measurement) round(plan roundPlan) (*round, error) {
	if len(m.rounds) == 0 {
		plan.warm, plan.steady = max(plan.warm, 1), true
	}
	r := &round{steady: make([]*episode.Episode, len(m.arms))}
	if err := m.takeTurns(r, plan); err != nil {
		return nil, err
	}
	for i, a := range m.arms {
		a.samples.cold = append(a.samples.cold, r.turns[0][i])
		for _, turn := range r.turns[1:] {
			a.samples.warm.Add(turn[i])
		}
		if plan.steady {
			var err error
			if r.steady[i], err = m.repeat(a, &a.samples); err != nil {
				return nil, err
			}
		}
	}
	m.rounds = append(m.rounds, r)
	return r, nil
}

func (m *measurement) takeTurns(r *round, plan roundPlan) error {
	// They start one by one, since TestMain may not be safe to run twice at once.
	processes := make([]*child.Process, len(m.arms))
	defer func() { child.CloseAll(processes) }()
	for _, i := range rand.Perm(len(m.arms)) {
		p, err := m.start(m.arms[i], episode.Time)
		if err != nil {
			return err
		}
		processes[i] = p
	}
	for n := 0; n <= plan.warm && (n <= 1 || time.Now().Before(plan.until)); n++ {
		turn := make([]*episode.Episode, len(m.arms))
		req := child.Request{Mode: episode.Time, Processor: host.Processor()}
		for _, i := range rand.Perm(len(m.arms)) {
			var err error
			if turn[i], err = m.arms[i].run(processes[i], req); err != nil {
				return err
			}
		}
		r.turns = append(r.turns, turn)
	}
	return nil
}

// repeat adds to s, and returns, an episode with steady figures and references,
// if the arm has either.
func (m *measurement) repeat(a *arm, s *samples) (*episode.Episode, error) {
	const allowance = 8 * time.Millisecond // for all the repeats of an episode
	counted := a.counts.cold
	runs := counted.In("").SteadyRuns()
	requests := []child.Request{{Mode: episode.Repeat, Duration: allowance / time.Duration(max(runs, 1))}}
	warmUp := 0
	if slices.ContainsFunc(counted.Parts, func(p episode.Part) bool { return p.Reference }) {
		// A reference runs once an episode, so it takes several for a median.
		warmUp = 1
		if a.counts.took < time.Second {
			requests[0].Duration /= 3
			requests = slices.Repeat(requests, 3)
		}
		requests = slices.Insert(requests, 0, child.Request{Mode: episode.Repeat})
	} else if runs == 0 {
		return nil, nil
	}
	episodes, err := m.runFresh(a, requests...)
	if err != nil {
		return nil, err
	}
	s.steady = append(s.steady, episodes[warmUp:]...)
	return episodes[len(episodes)-1], nil
}
