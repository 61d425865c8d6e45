package audit

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/perfvet/perfvet/internal/text/human"
)

var statusNames = [...]string{Sound: "sound", Faulty: "faulty", Scenario: "perftest", Skipped: "skipped", Failed: "FAILED"}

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

// WriteList writes a line for each benchmark, under the name of its package.
func (r *Report) WriteList(w io.Writer) error {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for i, result := range r.Results {
		if i == 0 || result.Package != r.Results[i-1].Package {
			fmt.Fprintln(table, result.Package)
		}
		detail, _, _ := strings.Cut(result.Detail, "\n")
		if result.Status == Scenario {
			detail = "not an ordinary benchmark: its scenario carries its own checks"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", result.Status, result.Name, detail)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// WriteSummary names the benchmarks that could not be audited, and counts all.
func (r *Report) WriteSummary(w io.Writer) error {
	var b strings.Builder
	for i, result := range r.Results {
		if result.Status != Skipped && result.Status != Failed {
			continue
		}
		why := result.Detail
		if i > 0 && strings.Contains(why, "\n") && why == r.Results[i-1].Detail {
			why = "likewise" // a build error is long
		}
		if result.Status == Skipped {
			why = strings.TrimSuffix("skipped: "+why, ": ")
		}
		fmt.Fprintf(&b, "not audited: %s %s: %s\n", result.Package, result.Name, why)
	}
	parts := []string{fmt.Sprintf("%d sound", r.Count(Sound)), fmt.Sprintf("%d faulty", r.Count(Faulty))}
	if n := r.Count(Skipped) + r.Count(Failed); n > 0 {
		parts = append(parts, fmt.Sprintf("%d not audited", n))
	}
	if n := r.Count(Scenario); n > 0 {
		parts = append(parts, fmt.Sprintf("%d left to perftest", n))
	}
	fmt.Fprintf(&b, "%s: %s\n", human.Plural(len(r.Results), "benchmark"), strings.Join(parts, ", "))
	_, err := io.WriteString(w, b.String())
	return err
}

// Write writes the share of production that is covered, and what is not.
func (c *Coverage) Write(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "the audited benchmarks cover %s of production time (%s of the time in this module's code)\n",
		percent(c.Covered, c.Samples), percent(c.Covered, c.Own))
	fmt.Fprintf(&b, "\t%s in %s\n", human.Plural(c.Samples, "sample"), strings.Join(c.Files, ", "))
	if len(c.Missed) > 0 {
		b.WriteString("hot in production, and timed by no audited benchmark:\n")
	}
	for _, hot := range c.Missed {
		fmt.Fprintf(&b, "\t%5s  %s\n", percent(hot.Samples, c.Samples), hot.Func)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// number formats a count, or a mean of counts.
func number[T int | float64](x T) string { return human.Number(math.Round(float64(x))) }

func percent(part, whole int) string { return human.Percent(float64(part) / float64(whole)) }

// clip makes a benchmark's own text fit on one line of a terminal.
func clip(text string) string {
	const maxRunes = 160
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }), " "))
	if len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "..."
	}
	return string(runes)
}
