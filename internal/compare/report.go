package compare

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/compare/review"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/shard"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/internal/text/shell"
)

// A Report is the result of a comparison.
type Report struct {
	Ref, Commit string // of the base
	Threshold   Threshold
	Shard       shard.Shard
	Outcomes    []*Outcome // by package, and then as in the source
	Warnings    []string   // about the whole comparison

	Untimed []review.Function // changed, and timed by no benchmark; the hottest first
	Dir     string            // that file names are printed relative to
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
	Identical    Status = "identical" // the change cannot touch it
)

// An Outcome tells of one benchmark or sub-benchmark.
type Outcome struct {
	Package string
	Name    string
	Was     string // its name at the base, if that differs
	File    string // of the top-level function; for a removed one, where it was
	Line    int

	Status Status
	Cause  string // why it is broken, skipped or inconclusive

	// Unchecked says that the change itself, or this clone, kept a benchmark from
	// being compared. Whatever its status, the comparison must not pass.
	Unchecked bool

	Threshold Threshold   // its own
	Accepted  bool        // a commit's trailer has raised that
	DecidedBy stats.Basis // of a pass or a regression
	Improved  bool        // a pass that is faster by more than the threshold

	Layouts     int
	Spent       time.Duration // on sizing, its share of linking, running and profiling
	Figures     []judge.Figure
	Notes       []string     // what a reader of the figures should know
	Explanation *Explanation // of a regression, unless profiling failed
	Rerun       string

	// These are as in a [review.Reading].
	Findings  []finding.Finding
	BreakEven int
	Caveat    string
}

// An Explanation shows where a regression's cost went.
type Explanation struct {
	Unit                     string // of Grown and Lines
	BaseProfile, HeadProfile string
	Grown                    []Growth        // functions
	Lines                    []Growth        // for instructions only
	HotChanged               []profile.Share // without instructions: changed functions in the head's profile
	Hottest                  []profile.Share // at the head, if nothing stands out as grown
}

// A Growth is the cost of a function or a line in one operation. Instructions
// are its own, and other costs include its callees'.
type Growth struct {
	Function   string
	Changed    bool // the function's code differs
	Base, Head float64

	File string // of a line, at the head
	Line int
	Text string
}

func statusOf(v results.Verdict) Status {
	return map[results.Verdict]Status{results.Fail: Regressed, results.Pass: Passed, results.Inconclusive: Inconclusive}[v]
}

func (r *Report) warn(warning string) {
	if !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// Err returns why the comparison proves nothing, or nil. A regression or a finding is proof.
func (r *Report) Err() error {
	unchecked := slices.DeleteFunc(slices.Clone(r.Outcomes), func(o *Outcome) bool { return !o.Unchecked })
	switch broken := r.Count(Broken); {
	case r.Count(Regressed) > 0, r.Findings() != nil:
		return nil
	case broken > 0:
		return fmt.Errorf("%s broken in the working tree", human.Plural(broken, "benchmark"))
	case len(unchecked) > 0:
		cause, _, _ := strings.Cut(unchecked[0].Cause, "\n")
		return fmt.Errorf("%s could not be checked; %s: %s", human.Plural(len(unchecked), "benchmark"), unchecked[0].Name, strings.TrimSuffix(cause, ":"))
	case r.Count(Passed) > 0:
		return nil
	case r.Count(Inconclusive, BrokenAtBase) > 0:
		return ErrUndecided
	case r.Count(Identical) == 0 && r.Shard.Whole():
		return errors.New("nothing to compare: no benchmark that was selected gave a result on both sides; " +
			"check -bench, or compare with a revision at which they run")
	}
	return nil
}

// ErrUndecided is the [Report.Err] of a comparison that had something to measure and decided nothing.
var ErrUndecided = errors.New("nothing was decided: each benchmark that the change may touch is inconclusive, or broken at the base")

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
func (c *comparison) rerun(o *Outcome, status Status) string {
	words := []string{"perfvet", "compare", "-bench", testname.Pattern(o.Name)}
	if c.Threshold != DefaultThreshold {
		words = append(words, "-threshold", c.Threshold.String())
	}
	switch {
	case status == Inconclusive:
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
	if c.Generate != "" {
		words = append(words, "-generate", c.Generate)
	}
	for _, path := range c.Omit {
		words = append(words, "-omit", path)
	}
	return shell.Join(append(words, fmt.Sprintf("%.12s", c.commits[base]), o.Package)...)
}
