package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/proc"
)

// An outcome is a line of perfvet compare -json.
type outcome struct {
	Check, Package, Benchmark, Sub, Message string

	Verdict   compare.Status
	DecidedBy stats.Basis `json:"decided_by"`
	Layouts   int
	Figures   []struct {
		Unit   string
		Change float64
	}
	Grown    []struct{ Function string }
	Findings []struct{ Check, Message string }
}

func (o outcome) name() string { return strings.TrimSuffix(o.Benchmark+"/"+o.Sub, "/") }

// A tally holds what came of some comparisons.
type tally struct {
	walls, cpus []float64      // seconds, of each comparison
	verdicts    map[string]int // by verdict and basis
	culprits    map[string]int // by the first function that a regression names

	counted, agreed int // benchmarks with instructions, and those whose time is on the same side of the default threshold

	benchstatWalls                   []float64
	benchstatJudged, benchstatSlower int
}

// compare runs perfvet compare, beside the busy loops.
func (c *calibration) compare(ctx context.Context, r repo, args ...string) error {
	defer load(ctx)()
	cmd := proc.Command(ctx, string(r), nil, c.perfvet, append([]string{"compare", "-json"}, args...)...)
	start := time.Now()
	out, err := cmd.Output()
	if len(out) == 0 || ctx.Err() != nil { // any other failure is told by the verdicts
		return fmt.Errorf("perfvet compare: %w", err)
	}
	wall, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	if *keep != "" {
		name := filepath.Join(*keep, fmt.Sprintf("%03d.json", len(c.walls)))
		if err := errors.Join(os.MkdirAll(*keep, 0o777), os.WriteFile(name, out, 0o666)); err != nil {
			return err
		}
	}
	benchmarks := 0
	for line := range bytes.Lines(out) {
		var o outcome
		if err := json.Unmarshal(line, &o); err != nil {
			return err
		}
		if o.Check != "compare" {
			continue // it tells of code that no benchmark times
		}
		benchmarks++
		c.add(o)
	}
	c.walls, c.cpus = append(c.walls, wall.Seconds()), append(c.cpus, cpu.Seconds())
	log.Printf("%d benchmarks in %.0f s, with %.0f s of CPU", benchmarks, wall.Seconds(), cpu.Seconds())
	return nil
}

func (t *tally) add(o outcome) {
	if t.verdicts == nil {
		t.verdicts, t.culprits = map[string]int{}, map[string]int{}
	}
	verdict := strings.TrimSuffix(fmt.Sprint(o.Verdict, " by ", o.DecidedBy), " by ")
	t.verdicts[verdict]++
	if o.Grown != nil {
		t.culprits[o.Grown[0].Function]++
	}
	for _, f := range o.Findings {
		t.verdicts["finding of "+f.Check]++
		log.Printf("    %-36s %s: %s", o.name(), f.Check, f.Message)
	}
	changes := map[string]float64{}
	for _, f := range o.Figures {
		changes[f.Unit] = f.Change
	}
	figures := fmt.Sprintf("time %+.1f%%", 100*changes[results.Warm])
	if instructions, ok := changes[results.Instructions]; ok {
		figures += fmt.Sprintf(", instructions %+.1f%%", 100*instructions)
		if t.counted++; (instructions > compare.DefaultThreshold) == (changes[results.Warm] > compare.DefaultThreshold) {
			t.agreed++
		}
	}
	switch o.Verdict {
	case compare.Passed, compare.Regressed:
		log.Printf("    %-36s %-26s %2d layouts, %s", o.name(), verdict, o.Layouts, figures)
	case compare.Identical, compare.Added, compare.Removed:
	default:
		log.Printf("    %-36s %s: %s", o.name(), verdict, o.Message)
	}
}

func (t *tally) summary() string {
	var b strings.Builder
	spread := func(xs []float64) string {
		return fmt.Sprintf("median %.0f s, longest %.0f s, in all %.0f s", stats.Median(xs), slices.Max(xs), stats.Sum(xs))
	}
	fmt.Fprintf(&b, "comparisons: %d\nwall time: %s\nCPU time: %s\n", len(t.walls), spread(t.walls), spread(t.cpus))
	for _, verdict := range slices.Sorted(maps.Keys(t.verdicts)) {
		fmt.Fprintf(&b, "%s: %d\n", verdict, t.verdicts[verdict])
	}
	for _, function := range slices.Sorted(maps.Keys(t.culprits)) {
		fmt.Fprintf(&b, "named %s first: %d\n", function, t.culprits[function])
	}
	fmt.Fprintf(&b, "instructions and time on the same side of +5%%: %d of %d\n", t.agreed, t.counted)
	if t.benchstatWalls != nil {
		fmt.Fprintf(&b, "go test -bench: %s\nbenchstat says slower by over 5%%: %d of %d\n", spread(t.benchstatWalls), t.benchstatSlower, t.benchstatJudged)
	}
	return b.String()
}
