package perftest

import (
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/internal/text/shell"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// An exactProfile says where each unit of a count came from.
type exactProfile struct {
	kind  string // a word for its file
	pprof *profile.Profile
	lines valgrind.Lines // the innermost that are not the runtime's, where there are stacks
}

// exactProfile returns the profile of a count in one arm, or nil if it can have none.
func (m *measurement) exactProfile(a *arm, of metric, s scope) (*exactProfile, error) {
	switch of.kind {
	case statementsKind:
		c, err := m.statementCounts(a)
		if err != nil {
			return nil, err
		}
		p := newExactProfile("statements")
		for _, part := range c.at(of.warm).In(of.phase) {
			p.addLines(c.statements(episode.Selection{part}), partName(part))
		}
		return p.done()
	case instructionsKind:
		lines, err := m.instructions(a, s)
		if err != nil {
			return nil, err
		}
		p := newExactProfile("instructions")
		p.addLines(lines, of.phase)
		return p.done()
	case callsKind:
		c, key, err := m.locate(a, of.target)
		if err != nil {
			return nil, err
		}
		return callsProfile(c.at(of.warm), key, of.phase).done()
	case totalKind:
		p := newExactProfile("total")
		for _, part := range a.counts.at(of.warm).In(of.phase) {
			p.add([]symtab.Place{{Function: partName(part)}}, part.Amounts[of.unit], partName(part))
		}
		return p.done()
	case allocsKind, bytesKind:
		return m.allocationsProfile(a, of)
	}
	return nil, nil
}

func callsProfile(e *episode.Episode, key episode.Target, phase string) *exactProfile {
	p := newExactProfile("calls")
	for _, part := range e.In(phase) {
		left := episode.Selection{part}.Calls(key)
		for _, t := range e.Traces {
			if t.Target == key && t.Phase == part.Name && len(t.Stack) > 0 {
				p.add(t.Stack, float64(t.N), partName(part))
				left -= t.N
			}
		}
		p.add([]symtab.Place{{Function: "(later calls)"}}, float64(left), partName(part))
	}
	return p
}

func (m *measurement) allocationsProfile(a *arm, of metric) (*exactProfile, error) {
	all, err := m.allocProfile(a, !of.warm, of.phase)
	if err != nil {
		return nil, err
	}
	kind, column := "objects", 0 // as in every allocation profile
	if of.kind == bytesKind {
		kind, column = "bytes", 1
	}
	p := newExactProfile(kind)
	for _, s := range all.Sample {
		var stack []symtab.Place
		for _, location := range s.Location {
			for _, l := range location.Line {
				stack = append(stack, symtab.Place{Function: l.Function.Name, File: l.Function.Filename, Line: int(l.Line)})
			}
		}
		p.add(stack, float64(s.Value[column]), of.phase)
	}
	return p.done()
}

func newExactProfile(kind string) *exactProfile {
	unit := &pprof.ValueType{Type: kind, Unit: "count"}
	if kind == "bytes" {
		unit.Unit = kind
	}
	return &exactProfile{kind, &profile.Profile{SampleType: []*pprof.ValueType{unit}, PeriodType: unit, Period: 1}, valgrind.Lines{}}
}

func (p *exactProfile) addLines(lines valgrind.Lines, phase string) {
	for place, n := range lines {
		p.add([]symtab.Place{place}, n, phase)
	}
}

// add adds a sample, whose stack starts with its innermost frame.
func (p *exactProfile) add(stack []symtab.Place, n float64, phase string) {
	if n <= 0 || len(stack) == 0 {
		return
	}
	own := slices.IndexFunc(stack, func(f symtab.Place) bool { return !funcname.InRuntime(f.Function) })
	p.lines[stack[max(own, 0)]] += n
	s := &pprof.Sample{Value: []int64{int64(n + 0.5)}}
	if phase != "" {
		s.Label = map[string][]string{profile.PhaseLabel: {phase}}
	}
	for _, f := range stack {
		id := uint64(len(p.pprof.Location) + 1)
		function := &pprof.Function{ID: id, Name: f.Function, SystemName: f.Function, Filename: f.File}
		location := &pprof.Location{ID: id, Line: []pprof.Line{{Function: function, Line: int64(f.Line)}}}
		p.pprof.Function, p.pprof.Location = append(p.pprof.Function, function), append(p.pprof.Location, location)
		s.Location = append(s.Location, location)
	}
	p.pprof.Sample = append(p.pprof.Sample, s)
}

// done merges the functions and locations that are the same.
func (p *exactProfile) done() (_ *exactProfile, err error) {
	p.pprof, err = profile.Merge([]*profile.Profile{p.pprof})
	return p, err
}

// explainCount keeps the exact profiles of a failed count, and says what is in them.
func (m *measurement) explainCount(c *failedCount, dirs []string) (lines []string, err error) {
	var profiles []*exactProfile
	var kept []string
	for _, a := range c.arms {
		p, err := m.exactProfile(a, c.of, c.scope)
		if err != nil || p == nil {
			return nil, err
		}
		path, err := m.keepProfile(a, a.unusedKind(p.kind), p.pprof, dirs)
		if err != nil {
			return nil, err
		}
		profiles, kept = append(profiles, p), append(kept, path)
	}
	last := len(profiles) - 1
	if last == 0 {
		lines = mostOf(c.of.noun(), profiles[0].lines)
	} else {
		lines = grownLines(c.of.noun(), c.arms, profiles[0].lines, profiles[last].lines)
	}
	for i, path := range kept {
		lines = append(lines, c.arms[i].about("exact:   "+shell.Join("go", "tool", "pprof", path)))
	}
	return lines, nil
}

// unusedKind numbers the profiles of one kind, which several failed checks may each have.
func (a *arm) unusedKind(kind string) string {
	a.kinds[kind]++
	if n := a.kinds[kind]; n > 1 {
		return fmt.Sprint(kind, n)
	}
	return kind
}
