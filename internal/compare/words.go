package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/funcname"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/internal/text/shell"
)

// This file words a report for every format.

func amount(x float64, unit string) string {
	if strings.HasSuffix(unit, results.Warm) {
		return human.Time(x)
	}
	if x < 0.005 {
		return "0"
	}
	return human.Number(x)
}

func change(fraction float64) string {
	if math.Abs(fraction) < 0.0005 {
		return "0%"
	}
	return human.Signed(math.Round(1000*fraction)/1000, human.Percent)
}

func figureChange(f judge.Figure) string {
	if math.IsInf(f.Change(), 0) {
		return "from 0"
	}
	return change(f.Change())
}

// interval returns "" for a figure that has none.
func interval(f judge.Figure) string {
	if math.IsInf(f.High, 0) {
		return ""
	}
	return change(f.Low-1) + " to " + change(f.High-1)
}

func describe(f judge.Figure) string {
	text := fmt.Sprintf("%s went from %s to %s", f.Unit, amount(f.Base, f.Unit), amount(f.Head, f.Unit))
	switch {
	case interval(f) != "":
		return fmt.Sprintf("%s, %s (%s)", text, figureChange(f), interval(f))
	case f.Base > 0:
		return text + ", " + figureChange(f)
	}
	return text
}

// verdict names a figure's verdict as its benchmark's would be named.
func verdict(f judge.Figure) Status {
	return map[results.Verdict]Status{results.Fail: Regressed, results.Pass: Passed, results.Inconclusive: Inconclusive}[f.Verdict]
}

// message says in one line what became of a benchmark.
func (r *Report) message(o *Outcome) string {
	var figures []string
	for _, f := range o.Figures {
		if verdict(f) == o.Status && (figures == nil || f.Base != f.Head) {
			figures = append(figures, describe(f))
		}
	}
	limit := r.Threshold.String()
	switch o.Status {
	case Regressed:
		return fmt.Sprintf("%s; want at most +%s", strings.Join(figures, "; "), limit)
	case Inconclusive:
		return fmt.Sprintf("%s; %s did not settle whether that is within +%s, and the budget of %v is spent",
			strings.Join(figures, "; "), human.Plural(o.Layouts, "layout"), limit, r.Budget)
	case Passed:
		return "within +" + limit
	case Broken:
		return "broken in the working tree"
	case BrokenAtBase:
		return "broken at " + r.Ref + " only, so not compared"
	case Skipped:
		return "not compared"
	case Identical:
		return "not run: the package's two binaries are identical"
	}
	return string(o.Status)
}

// table returns a heading and a row for each time, and for each count that
// differs or is unsettled, of those outcomes that have figures; or else nil.
func table(outcomes []*Outcome) (rows [][]string) {
	for _, o := range outcomes {
		name := strings.TrimPrefix(o.Name, "Benchmark")
		if name == "" || name[0] == '/' {
			name = o.Name
		}
		for i, f := range o.Figures {
			if i > 0 && !f.IsTime() && f.Base == f.Head && (f.Verdict == results.Pass || o.Status == Regressed || verdict(o.Figures[0]) == Inconclusive) {
				continue
			}
			status := string(verdict(f))
			if o.Status == Regressed && f.Verdict == results.Inconclusive {
				status = "" // it stopped at the first figure to fail
			}
			rows = append(rows, []string{name, f.Unit, amount(f.Base, f.Unit), amount(f.Head, f.Unit), figureChange(f), interval(f), status})
			name = ""
		}
	}
	if rows == nil {
		return nil
	}
	return slices.Insert(rows, 0, []string{"benchmark", "unit", "base", "head", "change", "interval", "verdict"})
}

// details returns the lines that follow a benchmark's message.
func details(o *Outcome) []string {
	var lines []string
	if o.Cause != "" {
		lines = strings.Split(o.Cause, "\n")
	}
	for _, note := range o.Notes {
		lines = append(lines, strings.Split("note: "+note, "\n")...)
	}
	if e := o.Explanation; e != nil {
		lines = append(lines, e.functions()...)
		lines = append(lines, "profiles: "+shell.Join("go", "tool", "pprof", "-diff_base", e.BaseProfile, e.HeadProfile))
	}
	if o.Rerun != "" {
		lines = append(lines, "rerun: "+o.Rerun)
	}
	return lines
}

func (e *Explanation) functions() []string {
	if len(e.Grown) == 0 {
		var hottest []string
		for _, s := range e.Hottest {
			hottest = append(hottest, funcname.Short(s.Function)+" "+human.Percent(s.Share))
		}
		if hottest == nil {
			return []string{"the profiles are empty: the time went to sleeping, waiting or other processes"}
		}
		return []string{"no function grew by more than the profiles can resolve", "hottest: " + strings.Join(hottest, ", ")}
	}
	rows := [][]string{{"functions that grew", "base", "head", e.Unit}}
	for _, g := range e.Grown {
		rows = append(rows, []string{funcname.Short(g.Function), amount(g.Base, e.Unit), amount(g.Variant, e.Unit), "+" + amount(g.Variant-g.Base, e.Unit)})
	}
	return human.Table(rows)
}

// An item is what a reader is told about one benchmark or several, besides the table.
type item struct {
	names   []string
	message string
	details []string
}

// items returns what the table does not say about one package. Benchmarks of
// which the same is said, as when the package does not build, share an item.
func (r *Report) items(outcomes []*Outcome) (items []item) {
	add := func(name, message string, details []string) {
		i := slices.IndexFunc(items, func(it item) bool { return it.message == message && slices.Equal(it.details, details) })
		if i < 0 {
			i, items = len(items), append(items, item{nil, message, details})
		}
		items[i].names = append(items[i].names, name)
	}
	for _, o := range outcomes {
		if o.Was != "" {
			add(o.Name, "renamed from "+o.Was, nil)
		}
		if o.Status != Passed || o.Notes != nil {
			add(o.Name, r.message(o), details(o))
		}
	}
	return items
}

// packages returns the outcomes, a package at a time.
func (r *Report) packages() (groups [][]*Outcome) {
	for i, o := range r.Outcomes {
		if i == 0 || o.Package != r.Outcomes[i-1].Package {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], o)
	}
	return groups
}

// summary counts the benchmarks of each status.
func (r *Report) summary() string {
	var counts []string
	for _, s := range []Status{Regressed, Broken, Inconclusive, Passed, BrokenAtBase, Added, Removed, Skipped, Identical} {
		switch n := r.Count(s); {
		case n == 0:
		case s == Regressed:
			counts = append(counts, human.Plural(n, string(s)))
		case s == Passed:
			counts = append(counts, fmt.Sprint(n, " passed"))
		default:
			counts = append(counts, fmt.Sprint(n, " ", strings.ReplaceAll(string(s), "-", " ")))
		}
	}
	if counts == nil {
		counts = []string{"no benchmarks"}
	}
	where := ""
	if !r.Shard.Whole() {
		where = " in shard " + r.Shard.String()
	}
	return fmt.Sprintf("%s%s, against %s (%.12s) at a threshold of %s", strings.Join(counts, ", "), where, r.Ref, r.Commit, r.Threshold.String())
}
