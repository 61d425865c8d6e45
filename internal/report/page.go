package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/report/dataset"
	"github.com/perfvet/perfvet/internal/text/human"
)

// These bound the page, and with it the time that a report takes.
const (
	maxSections = 200
	maxFigures  = 80
)

// A page is what the HTML and the Markdown both show.
type page struct {
	Title, Summary string
	Warnings       []string
	Tables         []table // about the results as a whole
	Sections       []*section
	Method         string
}

const method = "Each figure is the median of a benchmark's runs. Error bars and ± give its 95% confidence interval " +
	"when there are six runs or more, and the range of the runs when there are two to five. " +
	"Cold is the first episode of a fresh process, warm is a later one, and steady is what a usual warmed benchmark would claim."

func newPage(title string, set *dataset.Set, families []*family, lostProfiles []string) *page {
	p := &page{Title: printable(cmp.Or(title, defaultTitle(families))), Method: method}
	p.Summary = human.Plural(set.Results, "result") + " of " + human.Plural(len(set.Benchmarks), "benchmark")
	if checks := tallyOf(families...).String(); checks != "" {
		p.Summary += "; checks: " + checks
	}
	if set.Failed.Count > 0 {
		p.Summary += "; go test reported a failure"
	}
	if n := set.Unreadable.Count; n > 0 {
		p.Summary += "; " + human.Plural(n, "unreadable line")
	}

	var machines ordered[dataset.Machine]
	for _, f := range families {
		machines.add(f.Machine)
	}
	files := namer{}
	shown := first(worstFirst(families), maxSections)
	p.Sections = make([]*section, len(shown))
	for _, f := range families { // in this order, so that no file's name depends on a verdict
		i := slices.Index(shown, f)
		if i < 0 {
			continue
		}
		machine := ""
		if len(machines.values) > 1 {
			machine = fmt.Sprintf("machine %d", machines.add(f.Machine)+1)
		}
		p.Sections[i] = newSection(f, machine, files)
	}
	undrawn := p.rationFigures()

	if n := len(machines.values); n > 1 {
		p.warn("the results come from %s, which are shown apart: %s", human.Plural(n, "machine"), some(describeMachines(machines.values)))
	}
	if keys := keptApart(families); len(keys) > 0 {
		p.warn("runs of one benchmark differ in %s, and are shown apart", some(keys))
	}
	if len(lostProfiles) > 0 {
		p.warn("%s could not be included: %s", human.Plural(len(lostProfiles), "profile"), some(lostProfiles))
	}
	if len(families) > maxSections {
		p.warn("the page has room for %d of %s sections; %s holds every figure", maxSections, whole(len(families)), allFigures)
	}
	if undrawn > 0 {
		p.warn("the page has room for %d of %s charts; report fewer benchmarks at once to see the rest", maxFigures, whole(maxFigures+undrawn))
	}
	p.Tables = finished(
		setupTable(families, machines.values),
		p.contentsTable(commonPath(families)),
		problemTable("Failures in the input", "line", "What failed may be missing from the results.", set.Failed),
		problemTable("Unreadable lines", "line", "", set.Unreadable),
		problemTable("Inputs without results", "file", "", set.Empty))
	return p
}

func (p *page) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, printable(fmt.Sprintf(format, args...)))
}

// commonPath returns the longest import path that every family's package is, or is below.
func commonPath(families []*family) string {
	pkg := families[0].pkg
	for _, f := range families {
		for strings.Contains(pkg, "/") && !strings.HasPrefix(f.pkg+"/", pkg+"/") {
			pkg = path.Dir(strings.TrimLeft(pkg, "/"))
		}
		if !strings.HasPrefix(f.pkg+"/", pkg+"/") {
			pkg = ""
		}
	}
	return pkg
}

func defaultTitle(families []*family) string {
	pkg := commonPath(families)
	if pkg == "" {
		return "Performance snapshot"
	}
	return "Performance of " + path.Base(pkg)
}

// worstFirst brings forward the families that failed, then the inconclusive ones.
func worstFirst(families []*family) []*family {
	var failed, unsure, rest []*family
	for _, f := range families {
		switch t := tallyOf(f); {
		case t.failed > 0:
			failed = append(failed, f)
		case t.inconclusive > 0:
			unsure = append(unsure, f)
		default:
			rest = append(rest, f)
		}
	}
	return slices.Concat(failed, unsure, rest)
}

// rationFigures keeps maxFigures figures, and returns how many it dropped. Minor
// ones go first, and every section has its first before any has its second.
func (p *page) rationFigures() (dropped int) {
	rank := map[*figure]int{}
	all := p.figures()
	for _, s := range p.Sections {
		for i, f := range s.Figures {
			if rank[f] = i; f.minor {
				rank[f] += len(all)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *figure) int { return cmp.Compare(rank[a], rank[b]) })
	kept := first(all, maxFigures)
	for _, s := range p.Sections {
		s.Figures = slices.DeleteFunc(s.Figures, func(f *figure) bool { return !slices.Contains(kept, f) })
	}
	return len(all) - len(kept)
}

func (p *page) figures() []*figure {
	var all []*figure
	for _, s := range p.Sections {
		all = append(all, s.Figures...)
	}
	return all
}

func keptApart(families []*family) []string {
	var keys ordered[string]
	for _, f := range families {
		for _, key := range f.apart {
			keys.add(key)
		}
	}
	return keys.values
}

func describeMachines(machines []dataset.Machine) []string {
	names := make([]string, len(machines))
	for i, m := range machines {
		names[i] = cmp.Or(joined(" on ", joined("/", m.OS, m.Arch), m.CPU), "not recorded")
	}
	return names
}

func setupTable(families []*family, machines []dataset.Machine) table {
	t := table{Title: "Setup"}
	t.head(words("setting", "value")...)
	add := func(name, value string) { t.add(cell{Text: name}, cell{Text: value, Prose: true}) }
	for i, name := range describeMachines(machines) {
		if len(machines) == 1 {
			add("machine", name)
		} else {
			add(fmt.Sprintf("machine %d", i+1), name)
		}
	}

	var settings ordered[dataset.Setting]
	var starts ordered[string]
	switch common := commonPath(families); {
	case common == "":
	case slices.ContainsFunc(families, func(f *family) bool { return f.pkg != common }):
		add("packages", common+"/...")
	default:
		add("package", common)
	}
	for _, f := range families {
		for _, p := range f.points {
			settings.add(dataset.Setting{Key: "GOMAXPROCS", Value: p.procs})
			settings.add(dataset.Setting{Key: commitKey, Value: p.Commit})
			for _, s := range p.Settings {
				settings.add(s)
			}
			for _, r := range p.Runs {
				if start := started(r.Note); start != "" {
					starts.add(start)
				}
			}
		}
	}
	known := slices.DeleteFunc(settings.values, func(s dataset.Setting) bool { return s.Value == "" })
	for _, same := range groupBy(known, func(s dataset.Setting) string { return s.Key }) {
		values := make([]string, len(same))
		for i, s := range same {
			values[i] = s.Value
		}
		add(same[0].Key, some(values))
	}
	if s := starts.values; len(s) > 0 {
		add("started", strings.Join(slices.Compact([]string{slices.Min(s), slices.Max(s)}), " to "))
	}
	return t
}

// contentsTable names each package from below the common path.
func (p *page) contentsTable(common string) table {
	t := table{Title: "Contents"}
	if len(p.Sections) == 1 {
		return t
	}
	t.head(words("section", "package")...)
	t.head(append(numbers("points"), cell{Text: "checks"})...)
	for _, s := range p.Sections {
		t.Rows = append(t.Rows, []cell{
			{Text: s.Title, Link: "#" + s.Anchor}, {Text: strings.TrimPrefix(strings.TrimPrefix(s.pkg, common), "/")}, {Text: whole(len(s.points))},
			{Text: tallyOf(s.family).String(), Verdict: s.Verdict},
		})
	}
	return t
}

func problemTable(title, noun, caption string, problems dataset.Problems) table {
	t := table{Title: title, Caption: joined(" ", human.Plural(problems.Count, noun)+".", caption), Folded: problems.Count > 10}
	t.head(words("where", "why", "text")...)
	for _, p := range problems.Named {
		t.add(cell{Text: place(p.Short, p.Line)}, cell{Text: p.Reason, Prose: true}, cell{Text: p.Text, Code: true, Prose: true})
	}
	t.more = problems.Count - len(t.Rows)
	return t
}
