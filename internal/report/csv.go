package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/dataset"
	"github.com/perfvet/perfvet/internal/report/outdir"
)

// maxColumns bounds the units in a section's own files. allFigures has them all.
const maxColumns = 200

// runsColumn ends the header of a section's summary.
const runsColumn = "runs"

// dataFiles returns the results, the tables of all families, and those of each section.
func dataFiles(set *dataset.Set, families []*family, sections []*section) []outdir.File {
	files := []outdir.File{
		{Name: allResults, Write: set.Write},
		pointsFile(allFigures, families, []string{"unit", "runs", "median", "low", "high", "interval"}, figureRows),
	}
	if tallyOf(families...) != (tally{}) {
		files = append(files, pointsFile(allChecks, families, []string{"check", "verdict", "runs_with_verdict", "runs", "message"}, checkRows))
	}
	if slices.ContainsFunc(set.Benchmarks, func(b *dataset.Benchmark) bool { return b.Note != nil && len(b.Note.Shapes) > 0 }) {
		files = append(files, pointsFile(allShapes, families, []string{"kind", "m", "n", "k", "calls", "flops"}, shapeRows))
	}
	for _, s := range sections {
		files = append(files, csvFile(s.Data[0], s.writeRuns), csvFile(s.Data[1], s.writeSummary))
	}
	return files
}

// A rowWriter takes a row. It does not keep the slice.
type rowWriter func(fields ...string)

func csvFile(name string, rows func(rowWriter)) outdir.File {
	return outdir.File{Name: name, Write: func(to io.Writer) error {
		w := csv.NewWriter(to)
		var row []string
		rows(func(fields ...string) {
			row = row[:0]
			for _, f := range fields {
				row = append(row, inert(f))
			}
			_ = w.Write(row) // Error reports it
		})
		w.Flush()
		return w.Error()
	}}
}

// inert keeps a spreadsheet from taking a field for a formula.
func inert(field string) string {
	field = printable(field)
	if start := strings.TrimLeft(field, " "); start != "" && strings.IndexByte("=+-@", start[0]) >= 0 {
		if _, err := strconv.ParseFloat(field, 64); err != nil {
			return "'" + field
		}
	}
	return field
}

// pointsFile is a table with some rows for every benchmark, each after the columns that identify it.
func pointsFile(name string, families []*family, columns []string, rows func(*point, rowWriter)) outdir.File {
	return csvFile(name, func(write rowWriter) {
		write(append([]string{"goos", "goarch", "cpu", "pkg", "git", "config", "benchmark"}, columns...)...)
		var id []string
		for _, f := range families {
			for _, p := range f.points {
				var config []string
				for _, s := range p.Settings {
					config = append(config, s.Key+": "+s.Value)
				}
				id = append(id[:0], p.OS, p.Arch, p.CPU, p.Package, p.git(), strings.Join(config, "; "), p.Name)
				id = slices.Grow(id, len(columns))
				rows(p, func(fields ...string) { write(append(id, fields...)...) })
			}
		}
	})
}

func figureRows(p *point, write rowWriter) {
	for s := range p.Stats() {
		var low, high string
		if s.Interval != dataset.None {
			low, high = dataset.Number(s.Low), dataset.Number(s.High)
		}
		write(s.Unit, strconv.Itoa(s.Runs), dataset.Number(s.Median), low, high, string(s.Interval))
	}
}

func checkRows(p *point, write rowWriter) {
	for _, c := range p.checks {
		write(c.Check.Check, string(c.Verdict), strconv.Itoa(c.times), strconv.Itoa(c.runs), c.Message)
	}
}

func shapeRows(p *point, write rowWriter) {
	for _, s := range p.note().Shapes {
		write(s.Kind, fmt.Sprint(s.M), fmt.Sprint(s.N), fmt.Sprint(s.K), fmt.Sprint(s.Calls), fmt.Sprint(s.FLOPs))
	}
}

func (p *point) git() string { return cmp.Or(p.setting(commitKey), "NA") }

// started returns when a note's test binary started, or "" if that is not known.
func started(n *results.Note) string {
	if n == nil || n.Started.IsZero() {
		return ""
	}
	return n.Started.UTC().Format(time.RFC3339)
}

// A column of a section's file holds a unit, divided by size.
type column struct {
	name, unit string
	size       float64
}

func (s *section) columns() []column {
	var columns []column
	for _, unit := range first(s.units(), maxColumns) {
		columns = append(columns, column{unit, unit, 1})
	}
	return columns
}

// header numbers a parameter or a unit whose name is taken, so that columns can be found by name.
func (s *section) header(columns []column) []string {
	names := keysOf(s.params)
	for _, c := range columns {
		names = append(names, c.name)
	}
	var header ordered[string]
	for _, name := range append([]string{"ts", "git", "arch"}, names...) {
		free := name
		for n := 2; header.has(free) || free == runsColumn; n++ {
			free = fmt.Sprintf("%s_%d", name, n)
		}
		header.add(free)
	}
	return header.values
}

func (p *point) row(note *results.Note, columns []column, values []results.Value) []string {
	row := append([]string{started(note), p.git(), p.Arch}, p.values...)
	for _, c := range columns {
		field := ""
		if i := slices.IndexFunc(values, func(v results.Value) bool { return v.Unit == c.unit }); i >= 0 {
			field = dataset.Number(values[i].Value / c.size)
		}
		row = append(row, field)
	}
	return row
}

// writeRuns writes a row for each run.
func (s *section) writeRuns(write rowWriter) {
	columns := s.columns()
	write(s.header(columns)...)
	for _, p := range s.points {
		for _, r := range p.Runs {
			write(p.row(r.Note, columns, r.Values)...)
		}
	}
}

// writeSummary writes a row of medians for each point, with sizes in KiB also in MiB and GiB.
func (s *section) writeSummary(write rowWriter) {
	columns := s.columns()
	for _, c := range columns {
		if stem, ok := strings.CutSuffix(c.unit, kibSuffix); ok {
			for _, larger := range []column{{stem + "_mb", c.unit, 1 << 10}, {stem + "_gb", c.unit, 1 << 20}} {
				if !slices.ContainsFunc(columns, func(c column) bool { return c.name == larger.name }) {
					columns = append(columns, larger)
				}
			}
		}
	}
	write(append(s.header(columns), runsColumn)...)
	for _, p := range s.points {
		var medians []results.Value
		for stat := range p.Stats() {
			medians = append(medians, results.Value{Value: stat.Median, Unit: stat.Unit})
		}
		write(append(p.row(p.Note, columns, medians), strconv.Itoa(len(p.Runs)))...)
	}
}
