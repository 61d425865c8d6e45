// Package report turns benchmark results into a folder to share: CSV files,
// plots, a Markdown snapshot and one HTML page.
//
// Package dataset reads the results. Here they are grouped into families of
// like benchmarks, and each family becomes a section of tables and charts in a
// page, which is plain values that both the HTML and the Markdown are written
// from. Package chart draws, and package outdir writes.
//
// Nothing here knows of any one benchmark, and nothing in the output depends
// on when or where it was made.
package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/report/dataset"
	"github.com/perfvet/perfvet/internal/report/outdir"
)

// Options say what to report and where.
type Options struct {
	Inputs []string  // files, folders, and "-" for Stdin
	Stdin  io.Reader // needed only for "-"
	Out    string    // the folder to write
	Title  string    // of the page; by default it is made from the packages

	// Warn is given each line that the user should see on the way.
	Warn func(string)
}

// The names of the files that every report has.
const (
	Index    = "index.html"
	snapshot = "snapshot.md"
	readme   = "README.md"

	allResults = "data/results.txt"
	allFigures = "data/results.csv"
	allChecks  = "data/checks.csv"
	allShapes  = "data/shapes.csv"
)

// GCPercent is the collector's setting for a process that calls [Generate].
// Every result is held to the end, so the default would double the memory.
const GCPercent = 50

// Generate writes the report, and returns a line that sums it up.
// It is an error for the inputs to hold no results.
func Generate(ctx context.Context, opts Options) (summary string, err error) {
	if err := outdir.Check(opts.Out); err != nil {
		return "", err
	}
	// An earlier report holds a copy of its results, which must not count twice.
	set, err := dataset.Read(ctx, opts.Inputs, opts.Stdin, outdir.Generated)
	if err != nil {
		return "", err
	}
	for _, problems := range []dataset.Problems{set.Unreadable, set.Failed, set.Empty} {
		warnOf(problems, opts.Warn)
	}
	if set.Results == 0 {
		return "", fmt.Errorf("no benchmark results in %s; want what go test -bench prints, as text or as one JSON event a line",
			strings.Join(opts.Inputs, ", "))
	}

	families := group(set.Benchmarks)
	profiles, lost := adoptProfiles(set.Benchmarks)
	p := newPage(opts.Title, set, families, lost)
	for _, w := range p.Warnings {
		opts.Warn(w)
	}

	data := dataFiles(set, families, p.Sections)
	files := slices.Concat(data, profiles)
	for _, f := range p.figures() {
		files = append(files, outdir.File{Name: f.File, Write: f.write})
	}
	files = append(files,
		outdir.Text(snapshot, p.markdown()),
		outdir.Text(readme, p.readme(data, len(profiles) > 0)),
		outdir.File{Name: Index, Write: p.writeHTML}) // last, when the figures in it have been drawn
	return p.Summary, outdir.Write(ctx, opts.Out, files)
}

func warnOf(problems dataset.Problems, warn func(string)) {
	const most = 20
	for _, p := range first(problems.Named, most) {
		line := place(p.File, p.Line) + ": " + p.Reason
		if p.Text != "" {
			line += ": " + p.Text
		}
		warn(printable(line))
	}
	if problems.Count > most {
		warn(fmt.Sprintf("and %s more like these", whole(problems.Count-most)))
	}
}
