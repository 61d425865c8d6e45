package baseline

import (
	"slices"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/outline"
)

// passedAt returns the lines at which e may record a fault that the linter
// leaves to the audit. It returns none once the recorded line is gone.
//
// Only an entry without a message can: a linter that writes messages finds
// whatever it has recorded.
func (c *comparison) passedAt(e entry) []outline.Span {
	if e.Tool != finding.Lint || e.Message != "" || !finding.Passed(e.Check) {
		return nil
	}
	var lines []outline.Span
	for _, span := range c.index.Code(e.Package, e.Benchmark, c.path(e)) {
		for p := (finding.Position{File: span.File, Line: span.First}); p.Line <= span.Last; p.Line++ {
			if sameLine(e.Code, c.src.Excerpt(p)) {
				lines = append(lines, outline.Line(p))
			}
		}
	}
	return lines
}

// takeOver accepts the audit's findings that the linter's entries among spare
// stand for. It returns spare without the entries that are the audit's from here
// on: those whose fault the linter does not find.
func (c *comparison) takeOver(spare []entry) ([]entry, error) {
	var rest, passed []entry
	for _, e := range spare {
		if len(c.passedAt(e)) > 0 {
			passed = append(passed, e)
		} else {
			rest = append(rest, e)
		}
	}
	if len(passed) == 0 {
		return spare, nil
	}
	linted, err := c.run.Linted()
	if err != nil {
		return nil, err
	}
	_, orphans := c.pair(passed, c.entriesFor(finding.Lint, linted))
	for _, e := range passed {
		if !slices.Contains(orphans, e) {
			// The linter still needs it. It stands for the same finding of the audit's, and no other.
			c.accept(e, func(f finding.Finding) bool { return f.Check == e.Check && sameLine(e.Code, c.src.Excerpt(f.Position)) })
			rest = append(rest, e)
			continue
		}
		lines := c.passedAt(e)
		used := c.accept(e, func(f finding.Finding) bool {
			near := func(line outline.Span) bool { return c.index.Near(line, f) }
			return slices.Contains(finding.PassedAs(e.Check), f.Check) && slices.ContainsFunc(lines, near)
		})
		off := func(check string) bool { return !c.on(check) }
		switch {
		case !c.examined(e) || slices.ContainsFunc(finding.PassedAs(e.Check), off):
			rest = append(rest, e) // its fault may be in what the run left out
		case !used:
			c.stale++
		}
	}
	return rest, nil
}

// accept accepts the findings in e's benchmark that are its fault, and reports whether there is any.
func (c *comparison) accept(e entry, isFault func(finding.Finding) bool) (used bool) {
	for i, f := range c.run.Findings {
		if f.Package == e.Package && f.Benchmark == e.Benchmark && !c.ofNamesake(e, c.found[i]) && isFault(f) {
			c.accepted[i], used = true, true
		}
	}
	return used
}
