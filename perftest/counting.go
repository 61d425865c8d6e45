package perftest

import (
	"fmt"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/measure/funcname"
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
func (m *measurement) count(a *arm, build *instrument.Binary) (counts, error) {
	c, err := m.command(a, episode.Count)
	if err != nil {
		return counts{}, err
	}
	if build != nil {
		c.Binary = build.Path
		for _, name := range m.functionTargets() {
			if id, err := build.Resolve(name); err == nil { // an error is reported with its check
				c.Watch = append(c.Watch, id)
			}
		}
	}
	req, start := child.Request{Mode: episode.Count}, time.Now()
	episodes, err := a.runAll(c, req, req)
	if err != nil {
		return counts{}, err
	}
	return counts{episodes[0], episodes[1], build, time.Since(start)}, nil
}

func (m *measurement) functionTargets() []string {
	var names []string
	for _, c := range m.plan.checks {
		for _, of := range c.needs() {
			if of.target.function != "" {
				names = append(names, of.target.function)
			}
		}
	}
	return names
}

// prepareCounting makes one counting build for all the checks, if any needs it.
func (m *measurement) prepareCounting() error {
	var pkgs []string
	for _, c := range m.plan.checks {
		if p, ok := c.(*samePath); ok {
			pkgs = append(pkgs, p.packages...)
		}
	}
	return m.countIn(pkgs, m.functionTargets())
}

// countIn sees to it that m.build counts in pkgs and in the packages of the named functions.
func (m *measurement) countIn(pkgs, functions []string) error {
	if len(functions) > 0 {
		more, err := instrument.PackagesOf(m.tb.Context(), host.Dir, functions)
		if err != nil {
			return err
		}
		pkgs = append(pkgs, more...)
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.counted, pkgs))))
	if len(all) == len(m.counted) {
		return nil
	}
	build, err := instrument.Self(m.tb.Context(), host.Dir, all)
	if err != nil {
		return fmt.Errorf("counting functions: %w", err)
	}
	m.build, m.counted = build, all
	return nil
}

// functionCounts returns the arm's counts from the counting build.
func (m *measurement) functionCounts(a *arm) (_ counts, err error) {
	if a.funcCounts.build != m.build {
		a.funcCounts, err = m.count(a, m.build)
	}
	return a.funcCounts, err
}

// locate returns the counts that hold a target, and its key in them.
func (m *measurement) locate(a *arm, t target) (counts, episode.Target, error) {
	if t.function == "" {
		return a.counts, episode.Target{Mark: t.mark}, nil
	}
	key, err := m.resolve(t)
	if err != nil {
		return counts{}, key, err
	}
	c, err := m.functionCounts(a)
	return c, key, err
}

func (m *measurement) resolve(t target) (episode.Target, error) {
	if t.function == "" {
		return episode.Target{Mark: t.mark}, nil
	}
	if err := m.countIn(nil, []string{t.function}); err != nil {
		return episode.Target{}, err
	}
	id, err := m.build.Resolve(t.function)
	return episode.Target{Func: id + 1}, err
}
