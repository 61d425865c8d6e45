package perftest

import (
	"errors"
	"os"
	"time"

	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// command describes a child of the test binary itself that will run an arm.
func (m *measurement) command(a *arm, mode episode.Mode) (child.Command, error) {
	patience := min(defaultTimeout, m.timeLeft()/3)
	c := child.Command{
		Assignment: child.Assignment{Test: m.tb.Name(), Arm: a.index, Mode: mode, Limit: patience},
		Procs:      m.procs,
		Startup:    max(patience, m.plan.timeout),
	}
	if m.plan.timeout > 0 {
		c.Limit = m.plan.timeout
	}
	var err error
	c.Binary, err = os.Executable()
	return c, err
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
	c, err := m.command(a, requests[len(requests)-1].Mode)
	if err != nil {
		return nil, err
	}
	return a.runAll(c, requests...)
}

func (a *arm) runAll(c child.Command, requests ...child.Request) ([]*episode.Episode, error) {
	p, err := child.Start(c)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	episodes := make([]*episode.Episode, len(requests))
	for i, req := range requests {
		if episodes[i], err = a.run(p, req); err != nil {
			return nil, err
		}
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
