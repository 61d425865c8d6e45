package audit

import (
	"context"
	"sync"

	"github.com/perfvet/perfvet/internal/audit/cause"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/driver"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/trace"
	"github.com/perfvet/perfvet/internal/lint/usage"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A source asks the linter's facts how production uses a function. It reads
// nothing until it is first asked, which most audits never do.
type source struct {
	load func() (*driver.Module, error)

	mu        sync.Mutex
	asked     bool
	surveyors map[string]*usage.Surveyor // by import path
}

func newSource(ctx context.Context, c Config) *source {
	return &source{surveyors: map[string]*usage.Surveyor{}, load: sync.OnceValues(func() (*driver.Module, error) {
		return driver.Load(ctx, driver.Config{Dir: c.Dir, Patterns: c.Patterns, Tags: c.Tags, App: c.App})
	})}
}

// problems says why some of the code that was asked about could not be read.
func (s *source) problems() []string {
	if !s.asked {
		return nil
	}
	m, err := s.load()
	if err != nil {
		return []string{err.Error()}
	}
	return m.Problems()
}

// surveyor returns the surveyor for fn's package, or nil. The caller must hold s.mu.
func (s *source) surveyor(fn *block.Func) *usage.Surveyor {
	s.asked = true
	m, err := s.load()
	if err != nil {
		return nil // it is among the problems
	}
	path := fn.File.Package
	if s.surveyors[path] == nil {
		s.surveyors[path] = usage.NewSurveyor(suite.New(m.Code, path))
	}
	return s.surveyors[path]
}

func idOf(fn *block.Func) facts.ID { return facts.Qualify(fn.File.Package, fn.Name) }

func related(w *trace.Witness) *finding.Related {
	if w == nil {
		return nil
	}
	return &finding.Related{Position: finding.At(w.Position()), Message: w.Message}
}

// Misses implements [judge.Source].
func (s *source) Misses(c cause.Cause) (witness *finding.Related, hits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The module's code sees a cache in a dependency only through the function that it calls there.
	steps := c.Steps
	for len(steps) > 1 && !steps[0].Func.File.Own && !steps[1].Func.File.Own {
		steps = steps[1:]
	}
	if !steps[len(steps)-1].Func.File.Own {
		return nil, false // the benchmark calls the dependency itself
	}
	step := steps[0]
	surveyor := s.surveyor(step.Func)
	if surveyor == nil {
		return nil, false
	}
	var verdict usage.Verdict
	if c.Written { // or else any cache that the linter knows there is another
		verdict = surveyor.MissesIn(idOf(step.Func), func(line int) bool { return step.Func != c.Func || c.TestsOn(line) })
	}
	if e := verdict.Evidence(); e != nil {
		return related(&e.Witness), false
	}
	if step.Func.Lit {
		return nil, false // its parameters are not those of the declaration
	}
	for _, owner := range step.Owner {
		if verdict.Kept {
			break
		}
		if e := surveyor.Rebuilds("", idOf(step.Func), owner).Evidence(); e != nil {
			return related(&e.Witness), false
		}
	}
	// An argument that varies may be only a part of what a dependency takes, and no part of its key.
	if c.Kind != cause.Keyed || c.Partial || !c.Func.File.Own {
		return nil, false
	}
	// Arguments that differ may well have one length, as the frames of a signal do.
	if m, _ := s.load(); c.ByLength() && verdict.Kept && !m.Code.Public(idOf(step.Func)) {
		return nil, true
	}
	hits = len(step.Key) > 0
	for _, key := range step.Key {
		w, fixed := surveyor.Varies(idOf(step.Func), key)
		if w != nil {
			return related(w), false
		}
		hits = hits && fixed
	}
	return nil, hits
}

// BuildsOnce implements [judge.Source].
func (s *source) BuildsOnce(build *block.Func) *finding.Related {
	s.mu.Lock()
	defer s.mu.Unlock()
	surveyor := s.surveyor(build)
	if surveyor == nil {
		return nil
	}
	return related(surveyor.BuildsOnce(idOf(build)))
}
