package perftest

import (
	"cmp"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// command describes a child that will run an arm: of the test binary itself, or
// of its plain build for all but counting.
func (m *measurement) command(a *arm, mode episode.Mode) (child.Command, error) {
	self, err := os.Executable()
	if err != nil {
		return child.Command{}, err
	}
	if m.scratch == nil {
		if m.scratch, err = scratch.New(host.TempDir); err != nil {
			return child.Command{}, err
		}
		m.tb.Cleanup(func() {
			m.scratch.Remove()
			m.scratch = nil // an earlier cleanup may still ask for a value
		})
	}
	patience := min(defaultTimeout, m.timeLeft()/3)
	c := child.Command{
		Assignment: child.Assignment{
			Test: m.tb.Name(), Site: m.site, Arm: a.index, Mode: mode, Limit: cmp.Or(m.plan.timeout, patience), Slack: patience,
		},
		Binary:  self,
		Scratch: m.scratch.Path,
		Procs:   m.procs,
		Startup: max(patience, m.plan.timeout),
	}
	if m.plain != "" && mode != episode.Count {
		c.Binary = m.plain
	}
	return c, nil
}

// slowingFlag returns the go test flag, if any, under which the test binary's own times mean nothing.
func slowingFlag() string {
	for _, flag := range []string{"-race", "-msan", "-asan"} {
		if host.Setting(flag) == "true" {
			return flag
		}
	}
	if testing.CoverMode() != "" {
		return "-cover"
	}
	return ""
}

// usePlainBuild has episodes timed without the race detector and coverage from
// here on, and drops the times that were taken with them.
func (m *measurement) usePlainBuild() error {
	if m.plain != "" || slowingFlag() == "" {
		return nil
	}
	self, err := m.self()
	if err != nil {
		return err
	}
	if m.plain, err = self.Plain(m.tb.Context()); err != nil {
		return err
	}
	m.rounds = nil
	for _, a := range m.arms {
		a.samples = samples{}
	}
	return nil
}

// timeLeft returns how long it is until go test gives up on the whole package.
func (m *measurement) timeLeft() time.Duration {
	if t, ok := m.tb.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, ok := t.Deadline(); ok {
			return max(time.Until(deadline), time.Second)
		}
	}
	return 1<<63 - 1
}

func (m *measurement) start(a *arm, mode episode.Mode) (*child.Process, error) {
	c, err := m.command(a, mode)
	if err != nil {
		return nil, err
	}
	return child.Start(c)
}

// runFresh makes requests of a new child, whose mode is that of the last.
func (m *measurement) runFresh(a *arm, requests ...child.Request) ([]*episode.Episode, error) {
	p, err := m.start(a, requests[len(requests)-1].Mode)
	if err != nil {
		return nil, err
	}
	return a.runAll(p, requests...)
}

// runAll makes requests of a child, and closes it.
func (a *arm) runAll(p *child.Process, requests ...child.Request) ([]*episode.Episode, error) {
	defer p.Close()
	var episodes []*episode.Episode
	for _, req := range requests {
		e, err := a.run(p, req)
		if err != nil {
			return nil, err
		}
		episodes = append(episodes, e)
	}
	return episodes, nil
}

// run makes one request, and says in an error which arm it was.
func (a *arm) run(p *child.Process, req child.Request) (*episode.Episode, error) {
	e, err := p.Run(req)
	if err != nil && !errors.Is(err, child.ErrSkipped) {
		err = errors.New(a.about(err.Error()))
	}
	return e, err
}
