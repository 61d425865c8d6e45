package compare

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/shell"
)

// A Report is the result of a comparison.
type Report struct {
	Ref, Commit string // of the base
	Threshold   Threshold
	Budget      time.Duration
	Shard       shard.Shard
	Outcomes    []*Outcome // by package, and then as in the source
}

// A Status is what became of a benchmark. Its text is part of the JSON output.
type Status string

// The statuses. Only the first three come with figures.
const (
	Regressed    Status = "regression"
	Inconclusive Status = "inconclusive"
	Passed       Status = "pass"
	Broken       Status = "broken"
	BrokenAtBase Status = "broken-at-base"
	Added        Status = "added"
	Removed      Status = "removed"
	Skipped      Status = "skipped"
	Identical    Status = "identical" // the package's two binaries are
)

// An Outcome tells of one benchmark or sub-benchmark.
type Outcome struct {
	Package string
	Name    string
	Was     string // its name at the base, if that differs
	File    string // of the top-level function; for a removed one, where it was
	Line    int

	Status Status
	Cause  string // why it is broken or skipped

	Layouts     int
	Spent       time.Duration // on sizing, its share of linking, running and profiling
	Figures     []judge.Figure
	Notes       []string     // what a reader of the figures should know
	Explanation *Explanation // of a regression, unless profiling failed
	Rerun       string
}

// An Explanation shows where a regression's cost went.
type Explanation struct {
	Unit                     string // of Grown
	BaseProfile, HeadProfile string
	Grown                    []profile.Growth
	Hottest                  []profile.Share // at the head, if nothing stands out as grown
}

// end gives a status that has no figures.
func (o *Outcome) end(status Status, cause string) {
	o.Status, o.Cause, o.Figures, o.Layouts = status, cause, nil, 0
}

// Count returns how many benchmarks have one of these statuses.
func (r *Report) Count(statuses ...Status) (n int) {
	for _, o := range r.Outcomes {
		if slices.Contains(statuses, o.Status) {
			n++
		}
	}
	return n
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Outcomes, func(a, b *Outcome) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
}

// rerun returns the command that compares one benchmark again, with more time
// if it ran out.
func (c *comparison) rerun(o *Outcome) string {
	words := []string{"perfvet", "compare", "-bench", testname.Pattern(o.Name)}
	if c.Threshold != DefaultThreshold {
		words = append(words, "-threshold", c.Threshold.String())
	}
	switch {
	case o.Status == Inconclusive:
		words = append(words, "-budget", max(4*c.Budget, DefaultBudget).String())
	case c.Budget != DefaultBudget:
		words = append(words, "-budget", c.Budget.String())
	}
	if c.Benchtime != DefaultBenchtime {
		words = append(words, "-benchtime", c.Benchtime.String())
	}
	if c.Serial {
		words = append(words, "-serial")
	}
	if c.Tags != "" {
		words = append(words, "-tags", c.Tags)
	}
	return shell.Join(append(words, fmt.Sprintf("%.12s", c.commits[base]), o.Package)...)
}
