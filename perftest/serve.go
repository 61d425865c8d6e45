package perftest

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
	"github.com/perfvet/perfvet/perftest/mark"
)

// counter exists in a child that counts. It starts with the process, so that a
// failure can say what had run before the episode.
var counter *episode.Counter

func init() {
	if child.Self == nil {
		return
	}
	mark.TallyShapes(false) // whatever PERFTEST_SHAPES says
	switch child.Self.Mode {
	case episode.Count:
		counter = episode.NewCounter()
	case episode.AllocProfile:
		runtime.MemProfileRate = 0
	case episode.Instructions:
		episode.AgeHeap()
	}
}

// serve runs episodes for the parent process, and then ends the test by
// skipping it, so that its cleanups and the rest of TestMain run.
func (m *measurement) serve() {
	tb, self := m.tb, child.Self
	if tb.Name() != self.Test {
		if strings.HasPrefix(self.Test, tb.Name()+"/") {
			fmt.Fprintf(os.Stderr, "%s measures too, so this is a second measurement: move the first into a subtest of its own\n", tb.Name())
		}
		tb.SkipNow()
	}
	if m.site != self.Site {
		tb.SkipNow() // a namesake, in the package's other test files
	}
	arms := slices.Concat(m.arms, m.production)
	if self.Arm >= len(arms) {
		tb.Fatal("perftest: the test has other sizes or checks in a child process: it must be repeatable")
	}
	scenario := arms[self.Arm].make()
	s := &S{tb, &episode.Recorder{Misuse: self.Fail}}
	play := func() { scenario(s) }
	if scenario == nil {
		play = func() { self.Fail("the scenario is nil") }
	}
	if counter != nil {
		funcs, _ := instrument.Watch(counter.HitFunc, counter.HitMark)
		counter.Watch(funcs, m.watched(self.Watch))
	}

	served, failedBefore := false, tb.Failed()
	defer func() {
		if !served && tb.Skipped() && !tb.Failed() {
			self.Skip()
		}
	}()
	self.Serve(func(req child.Request) (e *episode.Episode, err error) {
		switch ctx := tb.Context(); req.Mode {
		case episode.Time:
			e = s.rec.Time(ctx, play)
		case episode.Count:
			e = s.rec.Count(ctx, counter, req.EveryPart, play)
		case episode.Repeat:
			e = s.rec.Repeat(ctx, req.Duration, play)
		case episode.CPUProfile:
			e, err = s.rec.CPUProfile(ctx, req.Duration, play)
		case episode.AllocProfile:
			e, err = s.rec.AllocProfile(ctx, self.Phase, play)
		case episode.Instructions:
			e = s.rec.Instructions(ctx, self.Phase, req.Duration > 0, play)
		}
		if tb.Failed() && !failedBefore {
			tb.FailNow() // the parent shows what was logged
		}
		return e, err
	}, s.rec.Excused)
	served = true
	tb.SkipNow()
}

// watched returns the marks that checks name, and the given function counters.
func (m *measurement) watched(funcs []int) []episode.Target {
	var targets []episode.Target
	for _, t := range m.targets() {
		if t.mark != "" {
			targets = append(targets, episode.Target{Mark: t.mark})
		}
	}
	for _, id := range funcs {
		targets = append(targets, episode.Target{Func: id + 1})
	}
	return targets
}
