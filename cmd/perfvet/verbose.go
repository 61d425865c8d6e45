package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/driver"
	"github.com/perfvet/perfvet/internal/lint/note"
)

// listBenchmarks prints, for -v, each benchmark that the linter saw and what became of it.
func listBenchmarks(out streams, rep *reporter, run *driver.Result) error {
	unignored, fresh, err := standing(rep, run.Run)
	if err != nil {
		return err
	}
	var text strings.Builder
	for i, b := range run.Benchmarks {
		if i == 0 || b.Package != run.Benchmarks[i-1].Package {
			fmt.Fprintln(&text, b.Package)
		}
		notes, faults := slices.Clone(b.Notes), []string{}
		for _, f := range run.Findings {
			switch {
			case f.Package != b.Package || f.Benchmark != b.Name:
			case holds(fresh, f):
				faults = append(faults, f.Check)
			case holds(unignored, f):
				notes = append(notes, note.Note{Benchmark: f.Name(), Check: f.Check, Kind: note.KindExcused, Reason: "the baseline holds it"})
			default:
				notes = append(notes, note.Note{Benchmark: f.Name(), Check: f.Check, Kind: note.KindExcused, Reason: "a //perfvet:ignore directive covers it"})
			}
		}
		slices.Sort(faults)
		fmt.Fprintf(&text, "    %s: %s\n", b.Name, cmp.Or(strings.Join(slices.Compact(faults), ", "), quietOutcome(notes)))
		for _, n := range mergeChecks(notes) {
			fmt.Fprintf(&text, "        %s\n", describeNote(n, b.Name))
		}
	}
	fmt.Fprintf(&text, "%s in %s\n", english.Plural(len(run.Benchmarks), "benchmark", ""), english.Plural(len(run.Packages), "package", ""))
	w := out.stdout
	if rep.json {
		w = out.stderr // standard output holds findings alone
	}
	_, err = fmt.Fprint(w, text.String())
	return err
}

func holds(findings []finding.Finding, f finding.Finding) bool {
	return slices.ContainsFunc(findings, func(g finding.Finding) bool {
		return g.Position == f.Position && g.Check == f.Check && g.Name() == f.Name()
	})
}

func quietOutcome(notes []note.Note) string {
	if slices.ContainsFunc(notes, func(n note.Note) bool { return n.Kind == note.KindGaveUp }) {
		return "judged in part"
	}
	return "no fault found"
}

// mergeChecks makes one note of those that differ only in their check.
func mergeChecks(notes []note.Note) (merged []note.Note) {
	for _, n := range notes {
		i := slices.IndexFunc(merged, func(m note.Note) bool { return m.Benchmark == n.Benchmark && m.Kind == n.Kind && m.Reason == n.Reason })
		if i < 0 {
			merged = append(merged, n)
		} else if merged[i].Check != n.Check {
			merged[i].Check += ", " + n.Check
		}
	}
	return merged
}

func describeNote(n note.Note, top string) string {
	line := fmt.Sprintf("%s %s: %s", n.Check, n.Kind, n.Reason)
	if sub, ok := strings.CutPrefix(n.Benchmark, top+"/"); ok {
		line = sub + ": " + line
	}
	return strings.Join(strings.Fields(line), " ") // a name may hold a line break
}
