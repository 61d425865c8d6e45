package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/report/outdir"
	"github.com/perfvet/perfvet/internal/text/shell"
)

// readme says what each file is, and how to make it again.
func (p *page) readme(data []outdir.File, hasProfiles bool) []byte {
	var d document
	d.block("# %s", escape(p.Title))
	d.block("%s. Open [%s](%[2]s) in a browser, or read [%s](%[3]s).", escape(p.Summary), Index, snapshot)

	d.block("## Files")
	t := table{Head: words("file", "what it holds")}
	linked := func(name, about string) { t.add(cell{Text: name, Link: name}, cell{Text: about}) }
	linked(Index, "the whole report on one page, with the charts inside it")
	linked(snapshot, "the same in Markdown")
	if len(p.figures()) > 0 {
		t.add(words("plots/", "the charts")...)
	}
	for _, f := range [][2]string{
		{allResults, "every result that was read, in Go's benchmark format, which benchstat reads too"},
		{allFigures, "the median and the interval of every benchmark, a row for each unit"},
		{allChecks, "every check and its verdict"},
		{allShapes, "calls and FLOPs by shape, for each benchmark"},
	} {
		if slices.ContainsFunc(data, func(file outdir.File) bool { return file.Name == f[0] }) {
			linked(f[0], f[1])
		}
	}
	t.add(words("data/NAME.csv", "one section's runs, with a column for each parameter and unit")...)
	t.add(words("data/NAME.summary.csv", "the same with a row of medians for each point")...)
	if hasProfiles {
		t.add(words("data/profiles/", "profiles, for go tool pprof")...)
	}
	linked(outdir.Manifest, "checksums of these files: perfvet replaces only those that still match")
	d.table(t)

	d.block("## Make this report again")
	d.block("In this folder, from the same results:")
	d.code(shell.Join("perfvet", "report", "-o", ".", "-title", p.Title, allResults))

	d.block("## Measure again")
	d.block("In the module that was measured, at the commit and on the machine that the report's setup names:")
	d.code(slices.Concat(
		[]string{`export PERFTEST_OUT="$(mktemp -d)"`},
		p.measurements(),
		[]string{`perfvet report -o snapshot "$PERFTEST_OUT"`})...)
	return d.Bytes()
}

// measurements returns the commands that put the page's results in $PERFTEST_OUT.
func (p *page) measurements() []string {
	var commands ordered[string]
	for _, s := range p.Sections {
		var plain ordered[string]
		runs := 0
		for _, pt := range first(s.points, maxRows) {
			if rerun := pt.note().Rerun; rerun != "" {
				commands.add(rerun)
				continue
			}
			plain.add(regexp.QuoteMeta(pt.function))
			runs = max(runs, len(pt.Runs))
		}
		if runs == 0 {
			continue
		}
		pkg := s.pkg
		if pkg == "" || pkg[0] == '-' {
			pkg = "./..."
		}
		commands.add(shell.Join("go", "test", "-run=^$", "-bench=^("+strings.Join(plain.values, "|")+")$", "-count="+strconv.Itoa(runs), pkg) +
			` >>"$PERFTEST_OUT/bench.txt"`)
	}
	return commands.values
}
