package compare

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/internal/text/shell"
)

// This file words a report for every format.

func amount(x float64, unit string) string {
	if unit == results.Warm || strings.HasSuffix(unit, "-"+results.Warm) {
		return human.Time(x)
	}
	if x < 0.005 {
		return "0"
	}
	return human.Number(x)
}

func percent(fraction float64) string {
	if math.Abs(fraction) < 0.0005 {
		return "0%"
	}
	return human.Signed(math.Round(1000*fraction)/1000, human.Percent)
}

func figureChange(f judge.Figure) string {
	if math.IsInf(f.Change(), 0) {
		return "from 0"
	}
	return percent(f.Change())
}

// interval returns "" for a figure that has none.
func interval(f judge.Figure) string {
	if math.IsInf(f.High, 0) {
		return ""
	}
	return percent(f.Low-1) + " to " + percent(f.High-1)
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
func verdict(f judge.Figure) Status { return statusOf(f.Verdict) }

// message says in one line what became of a benchmark.
func (r *Report) message(o *Outcome) string {
	var figures []string
	for i, f := range o.Figures {
		// Time and instructions are read together, whichever of them decided.
		isCost := i == 0 || f.Unit == results.Instructions
		if verdict(f) == o.Status && o.Status != Passed && f.Base != f.Head || isCost && o.DecidedBy != stats.ByAllocations && f.Base > 0 {
			figures = append(figures, describe(f))
		}
	}
	say := func(format string, args ...any) string {
		return strings.Join(append(figures, fmt.Sprintf(format, args...)), "; ")
	}
	switch o.Status {
	case Regressed:
		return say("want at most +%v (decided by %s)", o.Threshold, o.DecidedBy)
	case Inconclusive:
		return say("%s did not settle whether that is within +%v", human.Plural(o.Layouts, "layout"), o.Threshold)
	case Passed:
		if o.Improved {
			return say("improved (decided by %s)", o.DecidedBy)
		}
		return say("within +%v (decided by %s)", o.Threshold, o.DecidedBy)
	case Broken:
		return "broken in the working tree"
	case BrokenAtBase:
		return "broken at " + r.Ref + " only, so not compared"
	case Skipped:
		return "not compared"
	case Identical:
		return "identical: nothing that it runs or reads has changed"
	}
	return string(o.Status)
}

// statusWidth fits the longest status and a space.
const statusWidth = len(BrokenAtBase) + 1

// line says in brief what became of a benchmark, for a log.
func (r *Report) line(o *Outcome) string {
	var changes []string
	for _, f := range o.Figures {
		if f.Base > 0 && (f.Unit == results.Warm || f.Unit == results.Instructions) || f.Verdict == results.Fail {
			changes = append(changes, f.Unit+" "+figureChange(f))
		}
	}
	word := string(o.Status)
	if o.Improved {
		word = "faster" // whether that is an improvement is for the review to say
	}
	line := fmt.Sprintf("%-*s%s %s", statusWidth, word, o.Package, o.Name)
	if changes != nil {
		line += ": " + strings.Join(changes, ", ")
	}
	return printable(line)
}

// word is the status as a reader is shown it.
func (o *Outcome) word() string {
	if o.Improved {
		return "improved"
	}
	return string(o.Status)
}

// shortName drops Benchmark from a name, where a word is left.
func shortName(name string) string {
	short := strings.TrimPrefix(name, "Benchmark")
	if first, _ := utf8.DecodeRuneInString(short); !unicode.IsLetter(first) {
		return name
	}
	return short
}

// table returns a heading and a row for each time, and for each count that
// differs or is unsettled, of those outcomes that have figures; or else nil.
func table(outcomes []*Outcome) (rows [][]string) {
	for _, o := range outcomes {
		name := shortName(o.Name)
		for i, f := range o.Figures {
			isCost := f.IsTime() || f.Unit == results.Instructions
			isDull := f.Verdict == results.Pass || o.Status == Regressed || verdict(o.Figures[0]) == Inconclusive
			if i > 0 && !isCost && f.Base == f.Head && isDull {
				continue
			}
			status := string(verdict(f))
			switch {
			case o.Status == Regressed && f.Verdict == results.Inconclusive:
				status = "" // it stopped at the first figure to fail
			case o.Findings != nil && f.Verdict == results.Pass && isCost:
				status = o.Findings[0].Check
			case o.Improved && (f.Unit == results.Warm || f.Unit == results.Instructions):
				status = o.word()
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
		lines = slices.Concat(lines, e.functions(), e.lines(), e.hotChanged())
		lines = append(lines, "profiles: "+shell.Join("go", "tool", "pprof", "-diff_base", e.BaseProfile, e.HeadProfile))
	}
	if o.Rerun != "" {
		lines = append(lines, "rerun: "+o.Rerun)
	}
	return lines
}

func (e *Explanation) functions() []string {
	switch {
	case e.Grown != nil:
	case e.Unit == results.Instructions:
		return []string{"the rise is spread thinly over many functions"}
	case e.Hottest == nil:
		return []string{"the profiles are empty: the time went to sleeping, waiting or other processes"}
	default:
		return []string{"no function grew by more than the profiles can resolve", "hottest: " + shares(e.Hottest)}
	}
	rows := [][]string{{"functions that grew", "base", "head", e.Unit, ""}}
	for _, g := range e.Grown {
		mark := ""
		if g.Changed {
			mark = "changed"
		}
		rows = append(rows, e.row(funcname.Short(g.Function), g, mark))
	}
	return human.Table(rows)
}

func (e *Explanation) lines() []string {
	const widest = 60
	rows := [][]string{{"lines that grew", "base", "head", e.Unit, ""}}
	for _, g := range e.Lines {
		rows = append(rows, e.row(fmt.Sprintf("%s:%d", filepath.Base(g.File), g.Line), g, fmt.Sprintf("%.*s", widest, g.Text)))
	}
	if len(rows) == 1 {
		return nil
	}
	return human.Table(rows)
}

func (e *Explanation) row(name string, g Growth, last string) []string {
	return []string{name, amount(g.Base, e.Unit), amount(g.Head, e.Unit), "+" + amount(g.Head-g.Base, e.Unit), last}
}

func (e *Explanation) hotChanged() []string {
	if e.HotChanged == nil {
		return nil
	}
	return []string{"changed and hot: " + shares(e.HotChanged)}
}

func shares(list []profile.Share) string {
	var words []string
	for _, s := range list {
		words = append(words, funcname.Short(s.Function)+" "+human.Percent(s.Share))
	}
	return strings.Join(words, ", ")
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

func (r *Report) improved() string {
	n := len(slices.DeleteFunc(slices.Clone(r.Outcomes), func(o *Outcome) bool { return !o.Improved }))
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d improved)", n)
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
			counts = append(counts, fmt.Sprint(n, " passed")+r.improved())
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
	return r.misleading() + fmt.Sprintf("%s%s, against %s (%.12s) at a threshold of %s", strings.Join(counts, ", "), where, r.Ref, r.Commit, r.Threshold.String())
}
