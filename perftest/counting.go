package perftest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// counts are the first two episodes of a process that counted.
type counts struct {
	cold, warm *episode.Episode
	build      *instrument.Binary // nil for the test binary itself
	took       time.Duration      // the whole process, as a hint of what else is affordable
}

func (c counts) at(warm bool) *episode.Episode {
	if warm {
		return c.warm
	}
	return c.cold
}

// name returns what a reader calls a counted mark or function.
func (c counts) name(t episode.Target) string {
	if t.Func == 0 {
		return "mark " + t.Mark
	}
	return funcname.Short(c.build.Funcs[t.Func-1].Name)
}

// count runs an arm under counters, in a counting build if one is given.
func (m *measurement) count(a *arm, build *instrument.Binary, everyPart bool) (counts, error) {
	c, err := m.command(a, episode.Count)
	if err != nil {
		return counts{}, err
	}
	if build != nil {
		c.Binary = build.Path
		for _, t := range m.targets() {
			if t.function == "" || build != m.build {
				continue
			}
			if id, err := build.Resolve(t.query()); err == nil { // an error is reported with its check
				c.Watch = append(c.Watch, id)
			}
		}
	}
	start := time.Now()
	p, err := child.Start(c)
	if err != nil {
		return counts{}, err
	}
	req := child.Request{Mode: episode.Count, EveryPart: everyPart}
	episodes, err := a.runAll(p, req, req)
	if err != nil {
		return counts{}, err
	}
	if build == nil && testing.CoverMode() != "" {
		m.coverPackages = p.CoverPackages()
	}
	return counts{episodes[0], episodes[1], build, time.Since(start)}, nil
}

// self returns what builds the test binary again. An arm must have been counted.
func (m *measurement) self() (*instrument.Self, error) {
	return instrument.FindSelf(m.tb.Context(), instrument.Origin{
		Dir: host.Dir, Env: host.Env, CoverMode: testing.CoverMode(), CoverPackages: m.coverPackages,
	})
}

// targets returns the marks and functions that the checks name.
func (m *measurement) targets() []target {
	var targets []target
	for _, c := range m.plan.checks {
		for _, of := range c.needs() {
			if of.target != (target{}) {
				targets = append(targets, of.target)
			}
		}
	}
	return targets
}

// prepareCounting makes one counting build for all the checks, if any needs it.
func (m *measurement) prepareCounting() error {
	var pkgs []string
	for _, c := range m.plan.checks {
		p, ok := c.(*samePath)
		if !ok {
			continue
		}
		self, err := m.self()
		if err != nil {
			return cannotCount(err)
		}
		if len(p.packages) == 0 {
			p.packages = self.UnderTest()
		}
		pkgs = append(pkgs, p.packages...)
	}
	if pkgs != nil { // SamePath compares every mark
		comments, err := m.commentMarks()
		if err != nil {
			return err
		}
		for _, c := range comments {
			pkgs = append(pkgs, c.Package)
		}
	}
	for _, t := range m.targets() {
		more, err := m.packagesOf(t)
		if err != nil {
			return err
		}
		pkgs = append(pkgs, more...)
	}
	return m.countIn(pkgs)
}

// packagesOf returns the packages that need counters for a target, if any does.
func (m *measurement) packagesOf(t target) ([]string, error) {
	if t.function == "" {
		return m.packagesWithMark(t.mark)
	}
	self, err := m.self()
	if err != nil {
		return nil, cannotCount(err)
	}
	return self.PackagesOf([]string{t.query()})
}

func cannotCount(err error) error {
	if unavailable(err) {
		return fmt.Errorf("counting calls: %w, or count a mark instead (package perftest/mark)", err)
	}
	return fmt.Errorf("counting calls: %w", err)
}

// countIn sees to it that m.build counts in pkgs.
func (m *measurement) countIn(pkgs []string) error {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.counted, pkgs))))
	if len(all) == len(m.counted) {
		return nil
	}
	self, err := m.self()
	if err != nil {
		return cannotCount(err)
	}
	build, err := self.CountFuncs(m.tb.Context(), all)
	if err != nil {
		return cannotCount(err)
	}
	m.build, m.counted = build, all
	return nil
}

// functionCounts returns the arm's counts from the counting build.
func (m *measurement) functionCounts(a *arm) (_ counts, err error) {
	if a.funcCounts.build != m.build {
		a.funcCounts, err = m.count(a, m.build, false)
	}
	return a.funcCounts, err
}

// locate returns the counts that hold a target, and its key in them.
func (m *measurement) locate(a *arm, t target) (counts, episode.Target, error) {
	key, built, err := m.resolve(t)
	switch {
	case err != nil:
		return counts{}, key, err
	case !built:
		return a.counts, key, m.validateMark(t.mark)
	}
	c, err := m.functionCounts(a)
	return c, key, err
}

// resolve returns a target's key, and reports whether it takes the counting build to count it.
func (m *measurement) resolve(t target) (key episode.Target, built bool, err error) {
	pkgs, err := m.packagesOf(t)
	if err == nil {
		err = m.countIn(pkgs)
	}
	if err != nil || t.function == "" {
		return episode.Target{Mark: t.mark}, len(pkgs) > 0, err
	}
	id, err := m.build.Resolve(t.query())
	return episode.Target{Func: id + 1}, true, err
}
