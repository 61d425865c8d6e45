package compare

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
)

// keep appends the trials' samples to the package's file for each side: one
// line a layout, under the head's names, so that benchstat can pair them.
func (s *suite) keep(trials []*trial) error {
	if s.Out == "" {
		return nil
	}
	var errs []error
	for _, side := range sides {
		var records []results.Record
		for _, t := range trials {
			records = append(records, t.records(side)...)
		}
		if len(records) > 0 {
			errs = append(errs, results.Append(filepath.Join(s.Out, side.String()), s.path(), s.cpu, records))
		}
	}
	return errors.Join(errs...)
}

func (t *trial) records(s side) []results.Record {
	var records []results.Record
	for i, layout := range t.layouts {
		var runs []bench.Result
		for _, p := range layout {
			runs = append(runs, both[bench.Result]{p.Base, p.Head}[s])
		}
		r := medianRecord(runs)
		if _, has := runs[0].Value(results.Instructions); !has && i < len(t.counts) {
			r.Values = append(r.Values, results.Value{Value: math.Round(100*t.counts[i][s].Total()) / 100, Unit: results.Instructions})
		}
		r.Note = results.Note{Name: t.Name + runs[0].Suffix, Started: t.suite.started, Commit: t.suite.label(s)}
		records = append(records, r)
	}
	if len(records) == 0 {
		return nil
	}
	last := &records[len(records)-1].Note
	if t.Explanation != nil {
		last.Profiles = []string{filepath.Base(both[string]{t.Explanation.BaseProfile, t.Explanation.HeadProfile}[s])}
	}
	if s == head {
		last.Rerun = t.Rerun
		for _, f := range t.Figures {
			last.Checks = append(last.Checks, t.check(f))
		}
	}
	return records
}

func (t *trial) check(f judge.Figure) results.Check {
	return results.Check{
		Check:   fmt.Sprintf("%s at most %s over %s", f.Unit, t.Threshold.String(), t.suite.Ref),
		Verdict: f.Verdict,
		Message: describe(f),
	}
}

// label names a side's commit. The head is told from a base of the same commit
// by the changes that it must have had to be measured at all.
func (c *comparison) label(s side) string {
	if s == head && c.commits[head] == c.commits[base] {
		return fmt.Sprintf("%.12s-dirty", c.commits[s])
	}
	return fmt.Sprintf("%.12s", c.commits[s])
}

// medianRecord returns the median of each figure over some runs.
func medianRecord(runs []bench.Result) results.Record {
	var r results.Record
	for _, run := range runs {
		r.Iterations += run.Iterations
	}
	for _, v := range runs[0].Values {
		var values []float64
		for _, run := range runs {
			if value, ok := run.Value(v.Unit); ok {
				values = append(values, value)
			}
		}
		r.Values = append(r.Values, results.Value{Value: stats.Median(values), Unit: v.Unit})
	}
	return r
}
