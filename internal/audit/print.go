package audit

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/text/human"
)

var statusNames = [...]string{NoFault: "no fault found", Faulty: "faulty", Scenario: "perftest", Skipped: "not judged", Failed: "not judged"}

func (s Status) String() string { return statusNames[s] }

// Count returns how many benchmarks have the status.
func (r *Report) Count(s Status) (n int) {
	for _, result := range r.Results {
		if result.Status == s {
			n++
		}
	}
	return n
}

// label returns the benchmark's name, in a form that no other in its package has.
func (r Result) label() string {
	if r.namesake {
		return r.Name + " (external test)"
	}
	return r.Name
}

// why returns the detail of a result, with the cause if it was not judged.
func (r Result) why() string {
	if r.Status == Skipped {
		return strings.TrimSuffix("skipped: "+r.Detail, ": ")
	}
	return r.Detail
}

// WriteList writes each benchmark with its counts, what was excused and what it
// leaves out, under the name of its package.
func (r *Report) WriteList(w io.Writer) error {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for i, result := range r.Results {
		if i == 0 || result.Package != r.Results[i-1].Package {
			fmt.Fprintln(table, result.Package)
		}
		detail, _, _ := strings.Cut(result.why(), "\n")
		fmt.Fprintf(table, "  %s\t%s\t%s\n", result.Status, result.label(), detail)
		for _, excuse := range result.Excuses {
			fmt.Fprintf(table, "\t\texcused: %s\n", excuse)
		}
		if result.omission != nil {
			fmt.Fprintf(table, "\t\t%s\n", result.omission)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteOmissions writes the few benchmarks that leave most out, one for each top-level benchmark.
func (r *Report) WriteOmissions(w io.Writer) error {
	const few = 5
	all := slices.DeleteFunc(slices.Clone(r.Results), func(r Result) bool { return r.omission == nil })
	slices.SortStableFunc(all, func(a, b Result) int { return cmp.Compare(b.omission.Uses(), a.omission.Uses()) })
	var shown []Result
	for _, result := range all {
		alike := func(other Result) bool { return other.omission.Timed == result.omission.Timed }
		if len(shown) < few && !slices.ContainsFunc(shown, alike) {
			shown = append(shown, result)
		}
	}
	var b strings.Builder
	if len(shown) > 0 {
		b.WriteString("these leave most out, which is no fault if production uses the code that often:\n")
	}
	for _, result := range shown {
		fmt.Fprintf(&b, "\t%s %s: %s\n", result.Package, result.label(), result.omission)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteUnused writes the benchmarks of features that the workload does not use, one for each top-level benchmark.
func (r *Report) WriteUnused(w io.Writer) error {
	unused := slices.DeleteFunc(slices.Clone(r.Results), func(r Result) bool { return r.unused == "" })
	unused = slices.CompactFunc(unused, func(a, b Result) bool { return a.Package == b.Package && testname.Top(a.Name) == testname.Top(b.Name) })
	var b strings.Builder
	if len(unused) > 0 {
		b.WriteString("these say which way they time, so it is no fault that the workload goes another:\n")
	}
	for _, result := range unused {
		fmt.Fprintf(&b, "\t%s %s: %s\n", result.Package, result.label(), result.unused)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteSummary names the benchmarks that were not judged and the packages that were not finished, and counts all.
func (r *Report) WriteSummary(w io.Writer) error {
	var b strings.Builder
	for i, result := range r.Results {
		if result.Status != Skipped && result.Status != Failed {
			continue
		}
		why := result.why()
		if i > 0 && strings.Contains(why, "\n") && why == r.Results[i-1].Detail {
			why = "likewise" // a build error is long
		}
		fmt.Fprintf(&b, "not judged: %s: %s\n", strings.TrimSpace(result.Package+" "+result.label()), why)
	}
	for _, path := range r.Unfinished {
		fmt.Fprintf(&b, "not finished: %s\n", path)
	}
	parts := []string{fmt.Sprintf("%d with no fault found", r.Count(NoFault)), fmt.Sprintf("%d faulty", r.Count(Faulty))}
	if n := r.Count(Skipped) + r.Count(Failed); n > 0 {
		parts = append(parts, fmt.Sprintf("%d not judged", n))
	}
	if n := r.Count(Scenario); n > 0 {
		parts = append(parts, fmt.Sprintf("%d left to perftest", n))
	}
	fmt.Fprintf(&b, "%s: %s\n", human.Plural(len(r.Results), "benchmark"), strings.Join(parts, ", "))
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteCoverage writes the share of production that is covered, and what is not.
func (r *Report) WriteCoverage(w io.Writer) error {
	c := r.Coverage
	if c == nil {
		return nil
	}
	var b strings.Builder
	unit := "sample"
	if c.Exact {
		unit = "statement"
		fmt.Fprintf(&b, "the audited benchmarks time functions that hold %s of the workload's statements\n", human.Percent(c.Covered/c.All))
	} else {
		fmt.Fprintf(&b, "the audited benchmarks cover %s of production time (%s of the time in this module's code)\n",
			human.Percent(c.Covered/c.All), human.Percent(c.Covered/c.Own))
	}
	fmt.Fprintf(&b, "\t%s in %s\n", human.Plural(int(math.Round(c.All)), unit), strings.Join(c.Files, ", "))
	if len(c.Missed) > 0 {
		b.WriteString("hot in production, and timed by no audited benchmark:\n")
	}
	for _, hot := range c.Missed {
		fmt.Fprintf(&b, "\t%5s  %s\n", human.Percent(hot.Weight/c.All), hot.Func)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
