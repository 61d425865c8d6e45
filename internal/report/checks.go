package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/dataset"
)

// A check is one limit over all of a benchmark's runs. It has the worst of
// their verdicts, so that a later pass hides nothing.
type check struct {
	results.Check
	times, runs int // with that verdict, and with any
}

// severity orders verdicts. One that is not known counts as inconclusive.
func severity(v results.Verdict) int {
	switch v {
	case "":
		return 0
	case results.Pass:
		return 1
	case results.Fail:
		return 3
	}
	return 2
}

func checksOf(b *dataset.Benchmark) []check {
	// Two checks of one test can read alike, so they are matched in order.
	type id struct {
		text string
		nth  int
	}
	var ids ordered[id]
	var checks []check
	for _, r := range b.Runs {
		if r.Note == nil {
			continue
		}
		seen := map[string]int{}
		for _, c := range r.Note.Checks {
			seen[c.Check]++
			i := ids.add(id{c.Check, seen[c.Check]})
			if i == len(checks) {
				checks = append(checks, check{})
			}
			kept := &checks[i]
			kept.runs++
			if worse := severity(c.Verdict) - severity(kept.Verdict); worse > 0 {
				kept.Check, kept.times = c, 1
			} else if worse == 0 {
				kept.Check, kept.times = c, kept.times+1
			}
		}
	}
	return checks
}

// A tally counts checks by verdict.
type tally struct{ passed, failed, inconclusive int }

func tallyOf(families ...*family) tally {
	var t tally
	for _, f := range families {
		for _, p := range f.points {
			for _, c := range p.checks {
				switch c.Verdict {
				case results.Pass:
					t.passed++
				case results.Fail:
					t.failed++
				default:
					t.inconclusive++
				}
			}
		}
	}
	return t
}

// verdict returns the worst verdict, or "" if there is no check.
func (t tally) verdict() results.Verdict {
	switch {
	case t.failed > 0:
		return results.Fail
	case t.inconclusive > 0:
		return results.Inconclusive
	case t.passed > 0:
		return results.Pass
	}
	return ""
}

func (t tally) String() string {
	part := func(n int, outcome string) string {
		if n == 0 {
			return ""
		}
		return whole(n) + " " + outcome
	}
	return joined(", ", part(t.failed, "failed"), part(t.inconclusive, "inconclusive"), part(t.passed, "passed"))
}

func (s *section) checksTable() table {
	type row struct {
		at *point
		check
	}
	var rows []row
	for _, p := range s.points {
		for _, c := range p.checks {
			rows = append(rows, row{p, c})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(severity(b.Verdict), severity(a.Verdict)) })
	t := table{Title: "Checks", Caption: tallyOf(s.family).String() + ".", Folded: s.Verdict == results.Pass && len(rows) > 6}
	t.head(words("verdict", "point", "check", "evidence", "rerun")...)
	for _, r := range rows {
		verdict := cell{Text: string(r.Verdict), Verdict: r.Verdict}
		if r.times < r.runs {
			verdict.Detail = fmt.Sprintf("in %d of %d runs", r.times, r.runs)
		}
		rerun := cell{Code: true, Prose: true}
		if r.Verdict != results.Pass {
			rerun.Text = r.at.note().Rerun
		}
		t.add(verdict, cell{Text: label(r.at, s.tests)}, cell{Text: r.Check.Check, Code: true}, cell{Text: r.Message, Prose: true}, rerun)
	}
	return t
}
