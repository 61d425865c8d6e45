package compare

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// measure gives every benchmark of the suites its verdict. Each suite first has a
// short look, which settles most. The time that is left goes where doubt is greatest.
func (c *comparison) measure(ctx context.Context, suites []*suite) error {
	functions := 0
	for _, s := range suites {
		functions += len(s.matches)
	}
	var reached, trials int
	for i, s := range suites {
		if i%linkedTogether == 0 {
			c.linkAhead(ctx, suites[i:min(i+linkedTogether, len(suites))])
		}
		// Under a budget for the whole run, the first suites leave the last their part of it.
		reached += len(s.matches)
		var deadline time.Time
		if c.Total > 0 {
			deadline = c.started.Add(time.Duration(float64(c.Total) * float64(reached) / float64(functions)))
		}
		if err := s.lookFirst(ctx, deadline); err != nil {
			return err
		}
		trials += len(s.trials)
	}
	deadline := time.Now().Add(time.Duration(min(float64(c.Budget)*(overtime+float64(trials)/4), 1<<62)))
	if c.Total > 0 {
		deadline = c.started.Add(c.Total)
	}
	for {
		if suites = slices.DeleteFunc(suites, func(s *suite) bool { return len(s.open()) == 0 }); len(suites) == 0 {
			return ctx.Err()
		}
		s := slices.MaxFunc(suites, func(a, b *suite) int { return cmp.Compare(a.urgency(), b.urgency()) })
		if err := s.round(ctx, deadline); err != nil {
			return err
		}
	}
}

// lookFirst begins the suite and runs its first rounds: one, whatever the
// deadline, and the rest of a short look unless that has passed. The zero time never does.
func (s *suite) lookFirst(ctx context.Context, deadline time.Time) error {
	if err := s.begin(ctx); err != nil {
		return err
	}
	for i, t := range s.trials {
		s.Progress("%s: sizing %s (%d of %d)", s.path(), t.Name, i+1, len(s.trials))
		t.begin(ctx)
	}
	if len(s.open()) == 0 {
		return errors.Join(s.end(), ctx.Err())
	}
	for s.rounds < stats.ShortLook && len(s.open()) > 0 && (s.rounds == 0 || !passed(deadline)) {
		if err := s.round(ctx, time.Time{}); err != nil {
			return err
		}
	}
	return nil
}

func passed(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }

// urgency ranks the suites for the next round. It falls with the rounds that one
// has had, so that a benchmark that sits on the threshold cannot starve the rest.
func (s *suite) urgency() (doubt float64) {
	for _, t := range s.open() {
		doubt = max(doubt, t.judge.Doubt(), 0.05)
	}
	return doubt / float64(s.rounds)
}

// round gives each open trial a count of its instructions, if it wants one, and
// one more layout. Past the deadline it closes those that are not alarming.
func (s *suite) round(ctx context.Context, deadline time.Time) error {
	isLate := func(t *trial) bool {
		if passed(deadline) && !t.judge.Alarming() {
			t.close(ctx, "the time for the whole run is spent")
		}
		return t.done()
	}
	for again := true; again && ctx.Err() == nil; {
		wanting := slices.DeleteFunc(s.open(), func(t *trial) bool { return isLate(t) || !t.wantsCount() })
		s.count(ctx, wanting)
		for _, t := range wanting {
			if verdict, _ := t.judge.Verdict(); verdict != results.Inconclusive {
				t.close(ctx, "")
			}
		}
		// Once the clock has had its short look, another count is worth more than another link.
		again = len(wanting) > 0 && s.rounds >= stats.ShortLook
	}
	open := slices.DeleteFunc(s.open(), isLate)
	slices.SortStableFunc(open, func(a, b *trial) int { return cmp.Compare(b.judge.Doubt(), a.judge.Doubt()) })
	start := time.Now()
	if s.rounds++; s.rounds > 1 && len(open) > 0 {
		s.Progress("%s: %d of %d done; linking layout %d", s.path(), len(s.trials)-len(open), len(s.trials), s.rounds)
		if err := s.relink(ctx); err != nil {
			return errors.Join(ctx.Err(), err)
		}
	}
	linking := time.Since(start) / time.Duration(max(len(open), 1))
	s.sampleAbreast(ctx, open)
	for _, t := range open {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !isLate(t) {
			s.Progress("%s: %d of %d done; layout %d of %s", s.path(), len(s.trials)-len(s.open()), len(s.trials), s.rounds, t.Name)
			t.sample(ctx, linking)
		}
	}
	if len(s.open()) == 0 && ctx.Err() == nil {
		return s.end()
	}
	return ctx.Err()
}

// end keeps the results of a suite that is settled, and frees its binaries' space.
func (s *suite) end() error {
	if s.timer.Plain != nil && slices.ContainsFunc(s.trials, func(t *trial) bool { return t.Layouts > 0 }) {
		s.report.warn("times are by the plain timer, which includes the wait for a processor, so a busy machine leaves more undecided: " + s.timer.Plain.Error())
	}
	return errors.Join(s.keep(s.trials), os.RemoveAll(s.dir))
}
