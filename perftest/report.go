package perftest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/internal/text/shell"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// report words the whole measurement: what went wrong first, then the figures,
// then what passed, and for a failure the profiles and how to rerun it.
func (m *measurement) report(failed bool) string {
	var trouble, passed []string
	for _, o := range m.outcomes {
		lines := []string{o.Message}
		for _, line := range o.evidence {
			lines = append(lines, "    "+line)
		}
		if o.Verdict == results.Pass {
			lines[0] = "ok: " + lines[0]
			passed = append(passed, lines...)
		} else {
			trouble = append(trouble, lines...)
		}
	}
	if trouble == nil {
		trouble = []string{""} // the table starts on a line of its own
	}
	lines := slices.Concat(trouble, m.tables(), passed, m.notes, m.profiles())
	if failed {
		lines = append(lines, "rerun:   "+m.rerun())
	}
	return strings.Join(lines, "\n")
}

// rerun returns the command, for the root of the module, that runs this test alone.
func (m *measurement) rerun() string {
	words := []string{"go", "test", "-count=1"}
	if tags := host.Setting("-tags"); tags != "" {
		words = append(words, "-tags="+tags)
	}
	if host.Setting("-race") == "true" {
		words = append(words, "-race")
	}
	if _, benchmark := m.tb.(*testing.B); benchmark {
		words = append(words, "-run", "^$", "-bench")
	} else {
		words = append(words, "-run")
	}
	command := shell.Join(append(words, testname.Pattern(m.tb.Name()), host.PackagePattern())...)
	if m.settings.strict {
		return "PERFTEST_STRICT=1 " + command
	}
	return command
}

func (m *measurement) tables() (lines []string) {
	arms := slices.DeleteFunc(slices.Clone(m.arms), func(a *arm) bool { return len(a.samples.cold) == 0 })
	if m.form == series && len(arms) > 1 {
		lines, arms = sizeTable(arms), arms[len(arms)-1:]
		if len(arms[0].phases()) == 0 {
			return slices.Concat(lines, arms[0].rates(), arms[0].shapes())
		}
	}
	for _, a := range arms {
		lines = slices.Concat(lines, a.phaseTable(), a.rates(), a.shapes())
	}
	return lines
}

func partName(p episode.Part) string {
	if p.Name == "" {
		return "(no phase)"
	}
	return p.Name
}

// row returns the cold, warm, allocation, steady and statement cells of a phase, or of the episode.
func (a *arm) row(name string, pick func(*episode.Episode) episode.Selection) []string {
	row := []string{name, "", "", "", "", "", ""}
	if e := a.counts.cold; !e.Lumped || e.Tells("") && len(pick(e)) == len(whole(e)) {
		row[3] = human.SI(pick(e).Allocs(), "")
	}
	for i, warm := range []bool{false, true} {
		if parts := pick(a.samples.typical(warm)); len(parts) > 0 {
			row[1+i] = human.Time(parts.Time())
		}
	}
	if steady := a.samples.typicalSteady(); steady != nil && pick(steady).SteadyRuns() > 0 {
		row[4] = human.Time(pick(steady).Steady())
	}
	if c := a.statements; c.build != nil {
		row[5] = human.Number(c.statements(pick(c.cold)).Total())
	}
	return row
}

func whole(e *episode.Episode) episode.Selection { return e.In("") }

func outside(e *episode.Episode) episode.Selection { return e.Parts[:1] }

func (a *arm) phaseTable() []string {
	heading := "phase"
	if a.label != "" {
		heading = strings.TrimPrefix(a.label, "arm=")
	}
	rows := [][]string{{heading, "cold", "warm", "allocs", "steady", "statements", ""}}
	var references [][]string
	for _, p := range a.phases() {
		if p.Reference {
			references = append(references, []string{p.Name, "", human.Time(a.samples.reference(p.Name)), "", "", "", "reference"})
			continue
		}
		row := a.row(p.Name, func(e *episode.Episode) episode.Selection { return e.In(p.Name) })
		row[6] = a.paths[p.Name]
		rows = append(rows, row)
	}
	cold, warm := a.samples.typical(false), a.samples.typical(true)
	const visible = 0.05
	if len(rows) > 1 && (a.paths[""] == "STALE" || outside(cold).Time() > visible*whole(cold).Time() || outside(warm).Time() > visible*whole(warm).Time()) {
		row := a.row(partName(cold.Parts[0]), outside)
		row[6] = a.paths[""]
		rows = append(rows, row)
	}
	total := a.row("episode", whole)
	total[6] = a.hides()
	if len(rows) == 1 {
		total[6] = a.paths[""]
	}
	return human.Table(slices.Concat(rows, [][]string{total}, references))
}

func (a *arm) hides() string {
	steady := a.samples.typicalSteady()
	if steady == nil || whole(steady).Steady() == 0 {
		return ""
	}
	hidden := whole(a.samples.typical(false)).Time() / whole(steady).Steady()
	if hidden < 1.2 { // within the noise of so few episodes
		return "a warmed benchmark hides little"
	}
	return "a warmed benchmark hides " + human.Times(hidden)
}

func sizeTable(arms []*arm) []string {
	rows := [][]string{{"size", "cold", "warm", "allocs", "steady", "statements", "peak RSS", ""}}
	for _, a := range arms {
		row := append(a.row(a.label, whole), "")
		if rss := a.counts.cold.PeakRSS; rss > 0 {
			row[6] = humanize.IBytes(uint64(rss))
		}
		rows = append(rows, row)
	}
	return human.Table(rows)
}

func (a *arm) rates() (lines []string) {
	cold, warm := whole(a.samples.typical(false)), whole(a.samples.typical(true))
	for _, unit := range cold.Units() {
		rate := func(parts episode.Selection) string {
			return human.Rate(1e9*parts.Amount(unit)/max(parts.Time(), 1), unit)
		}
		lines = append(lines, fmt.Sprintf("rate: %s cold, %s warm", rate(cold), rate(warm)))
	}
	return lines
}

func (a *arm) shapes() []string {
	shapes := a.counts.cold.Shapes
	if len(shapes) == 0 {
		return nil
	}
	lines := []string{"top shapes by FLOPs:"}
	for i, s := range shapes[:min(len(shapes), 5)] {
		lines = append(lines, fmt.Sprintf("%4d) %s", i+1, s))
	}
	return lines
}
