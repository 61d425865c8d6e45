package compare

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/compare/review"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/text/human"
)

// This file words what the review found, for every format.

// mostBrief is how many benchmarks or functions a one-line account names.
const mostBrief = 3

// Findings returns the findings of all benchmarks. Of sub-benchmarks that share one, the first stands for the rest.
func (r *Report) Findings() (all []finding.Finding) {
	for _, o := range r.Outcomes {
		for _, f := range o.Findings {
			isSame := func(g finding.Finding) bool {
				return g.Check == f.Check && g.Package == f.Package && g.Benchmark == f.Benchmark && g.Position == f.Position
			}
			if !slices.ContainsFunc(all, isSame) {
				all = append(all, f)
			}
		}
	}
	return all
}

// misleading returns what the summary begins with, or "" if there is no finding.
func (r *Report) misleading() string {
	var checks []string
	n := 0
	for _, o := range r.Outcomes {
		for _, f := range o.Findings {
			checks = append(checks, f.Check)
		}
		n += min(1, len(o.Findings))
	}
	if n == 0 {
		return ""
	}
	slices.Sort(checks)
	return fmt.Sprintf("%s (%s); ", human.Plural(n, "misleading benchmark"), strings.Join(slices.Compact(checks), ", "))
}

// findingLines returns the findings as the linter prints them.
func (r *Report) findingLines(findings ...finding.Finding) (lines []string) {
	var b bytes.Buffer
	_ = finding.WriteText(&b, findings, r.Dir) // a buffer takes anything
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

// untimed returns a line that names the first few changed functions that no benchmark times, or "".
func (r *Report) untimed(most int) string {
	var names []string
	for _, fn := range r.Untimed {
		names = append(names, fn.Name+ofProduction(fn))
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("%s: no benchmark times %s", review.Untimed, human.List(names, most))
}

func ofProduction(fn review.Function) string {
	if fn.Share == 0 {
		return ""
	}
	return " (" + human.Percent(fn.Share) + " of production)"
}

// untimedFindings returns one object for each of them, for a line of JSON.
func (r *Report) untimedFindings() (all []finding.Finding) {
	for _, fn := range r.Untimed {
		all = append(all, finding.Finding{
			Check: review.Untimed, Package: fn.Package, Position: fn.Position,
			Message: fn.Name + ofProduction(fn) + " has changed, and no benchmark times it",
		})
	}
	return all
}

// opening returns the two lines that follow the summary in a comment: what
// needs a reviewer's action, and what else the change does to the benchmarks.
func (r *Report) opening() string {
	var act, know []string
	for _, f := range r.Findings() {
		claim, _, _ := strings.Cut(f.Message, "\n")
		act = append(act, fmt.Sprintf("%s is misleading (%s): %s", f.Name(), f.Check, claim))
	}
	for _, o := range r.Outcomes {
		switch {
		case o.Status == Regressed:
			act = append(act, o.Name+" regressed"+headline(o))
		case o.Status == Broken, o.Unchecked:
			act = append(act, o.Name+" could not be checked")
		case o.Findings != nil:
		case o.Caveat != "":
			know = slices.Insert(know, 0, o.Name+headline(o)+", but "+o.Caveat)
		case o.Accepted:
			know = slices.Insert(know, 0, o.Name+headline(o)+" is accepted by a commit")
		case o.Improved:
			know = append(know, o.Name+" improved"+headline(o))
		}
	}
	brief := func(items []string, most int) []string {
		if len(items) > most {
			return append(items[:most:most], fmt.Sprintf("%d more below", len(items)-most))
		}
		return items
	}
	if know = brief(know, 2); r.Untimed != nil {
		know = append(know, r.untimed(mostBrief))
	}
	line := func(label string, items []string, otherwise string) string {
		return fmt.Sprintf("- **%s:** %s.\n", label, escape(fmt.Sprintf("%.1000s", cmp.Or(strings.Join(brief(items, mostBrief+1), "; "), otherwise))))
	}
	return line("To act on", brief(act, mostBrief), "no regression or misleading benchmark was found") + line("To know", know, "no gain was shown")
}

// headline gives the change of the figure that failed, or else of the first.
func headline(o *Outcome) string {
	if len(o.Figures) == 0 {
		return ""
	}
	f := o.Figures[max(0, slices.IndexFunc(o.Figures, func(f judge.Figure) bool { return f.Verdict == results.Fail }))]
	return fmt.Sprintf(" (%s %s)", f.Unit, figureChange(f))
}

// markdownFindings returns a block for each finding, and one for untimed code.
func (r *Report) markdownFindings() (blocks []string) {
	for _, f := range r.Findings() {
		text := strings.Join(r.findingLines(f), "\n")
		fence := ticksFor(text) + "``"
		blocks = append(blocks, fmt.Sprintf("\n%s\n%s\n%s\n", fence, text, fence))
	}
	if len(r.Untimed) > mostBrief {
		blocks = append(blocks, "\n"+escape(r.untimed(mostNames))+".\n")
	}
	return blocks
}
