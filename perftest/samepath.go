package perftest

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A SamePathCheck is the [Option] that [SamePath] returns.
type SamePathCheck struct{ path samePath }

type samePath struct {
	scenario Scenario
	packages []string
	scope    metric // its phase, its text and any error
	ignored  []target
	arm      *arm
}

// SamePath checks that the scenario and production, each in a cold episode,
// enter the same functions of pkgs and hit the same marks. Functions in test
// files, and whatever runs in Setup, are left out. It is an error if there is
// nothing to compare.
//
// production should call the program's real entry point. pkgs are import paths,
// which may be relative to the package under test. The default is that package
// and, if it holds only tests or is in a module that perfvet init made, what it
// imports of the module round it. The functions are counted as for [Calls].
//
// The phase table then marks a phase ACTIVE if production runs all that it ran,
// and STALE if not.
func SamePath(production Scenario, pkgs ...string) SamePathCheck {
	p := samePath{scenario: production, packages: slices.Clone(pkgs), scope: metric{kind: callsKind, text: "SamePath(production)"}}
	return SamePathCheck{p}
}

// In narrows both scenarios to a phase, which must run in both.
func (c SamePathCheck) In(phase string) SamePathCheck {
	c.path.scope = c.path.scope.in(phase)
	return c
}

// Ignoring excuses targets, as for [Calls], that only one side runs. What they
// call is not excused with them.
func (c SamePathCheck) Ignoring(targets ...any) SamePathCheck {
	for _, v := range targets {
		t, err := newTarget(v)
		c.path.ignored = append(slices.Clip(c.path.ignored), t)
		c.path.scope.err = errors.Join(c.path.scope.err, err)
	}
	return c
}

func (c SamePathCheck) apply(p *plan) {
	if c.path.scenario == nil {
		p.err = errors.New("the production scenario of SamePath is nil")
	}
	p.checks = append(p.checks, &c.path)
}

func (p *samePath) String() string { return p.scope.text }

func (p *samePath) needs() []metric {
	metrics := []metric{p.scope}
	for _, t := range p.ignored {
		metrics = append(metrics, metric{kind: callsKind, target: t})
	}
	return metrics
}

func (p *samePath) judge(m *measurement) ([]outcome, *timedCheck, error) {
	ignored := map[episode.Target]bool{}
	for _, t := range p.ignored {
		key, _, err := m.resolve(t)
		if err != nil {
			return nil, nil, err
		}
		ignored[key] = true
	}
	production, err := m.functionCounts(p.arm)
	if err != nil {
		return nil, nil, err
	}
	if err := p.scope.measurableIn(production.cold, false); err != nil {
		return nil, nil, fmt.Errorf("production: %w", err)
	}
	entered := func(parts episode.Selection) (targets []episode.Target) {
		for _, t := range parts.Targets() {
			if !ignored[t] && p.covers(production, t) {
				targets = append(targets, t)
			}
		}
		return targets
	}
	live := entered(production.cold.In(p.scope.phase))
	if live == nil {
		return nil, nil, fmt.Errorf("nothing to compare, an empty set: production hit no mark and entered no function of %s outside test files", p.packageList(m))
	}

	var outcomes []outcome
	for _, a := range m.judged() {
		c, err := m.functionCounts(a)
		if err != nil {
			return nil, nil, err
		}
		parts := c.cold.In(p.scope.phase)
		for _, part := range parts {
			a.markPath(part.Name, entered(episode.Selection{part}), live)
		}
		outcomes = append(outcomes, p.compare(a, production, entered(parts), live))
	}
	return outcomes, nil, nil
}

// covers reports whether t is a mark, or a production function of one of the packages.
func (p *samePath) covers(c counts, t episode.Target) bool {
	if t.Func == 0 {
		return true
	}
	f := c.build.Funcs[t.Func-1]
	return !f.Test && slices.ContainsFunc(p.packages, func(pkg string) bool { return f.Package == importPath(c.build.Package, pkg) })
}

func importPath(underTest, pkg string) string {
	if strings.HasPrefix(pkg, ".") {
		return path.Join(underTest, pkg)
	}
	return pkg
}

func (p *samePath) packageList(m *measurement) string {
	var paths []string
	for _, pkg := range p.packages {
		paths = append(paths, importPath(m.build.Package, pkg))
	}
	return strings.Join(paths, ", ")
}

func (p *samePath) compare(a *arm, c counts, ran, live []episode.Target) outcome {
	onlyLive, onlyRan := without(live, ran), without(ran, live)
	if len(onlyLive)+len(onlyRan) == 0 {
		return newOutcome(p, true, a.about(fmt.Sprintf("the scenario takes production's path, through %d functions and marks", len(live))))
	}
	message := "the scenario does not take production's path"
	if p.scope.phase != "" {
		message += " in phase " + p.scope.phase
	}
	o := newOutcome(p, false, a.about(message), a)
	list := func(targets []episode.Target) string {
		if len(targets) == 0 {
			return "nothing"
		}
		var names []string
		for _, t := range targets {
			names = append(names, c.name(t))
		}
		return human.List(names, 30)
	}
	o.evidence = []string{"only production ran:    " + list(onlyLive), "only the benchmark ran: " + list(onlyRan)}
	o.warmShows = true
	return o
}

func without(targets, others []episode.Target) []episode.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t episode.Target) bool { return slices.Contains(others, t) })
}

// markPath notes whether production runs all that a phase ran.
func (a *arm) markPath(phase string, ran, live []episode.Target) {
	if a.paths == nil {
		a.paths = map[string]string{}
	}
	switch {
	case len(without(ran, live)) > 0:
		a.paths[phase] = "STALE"
	case len(ran) > 0 && a.paths[phase] == "":
		a.paths[phase] = "ACTIVE"
	}
}
