package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"

	"github.com/perfvet/perfvet/internal/compare"
)

// benchstat runs go test -bench at a revision and then in the working tree, if
// -count asks for it, and applies benchstat's test.
func (c *calibration) benchstat(ctx context.Context, head repo, revision, pattern string, packages []string) error {
	if *count == 0 {
		return nil
	}
	base := repo(filepath.Join(c.dir, "base"))
	defer os.RemoveAll(string(base))
	if err := base.clone(ctx, head, revision); err != nil {
		return err
	}
	defer load(ctx)()
	start := time.Now()
	var times [2]map[string][]float64
	for i, r := range []repo{base, head} {
		var err error
		if times[i], err = r.bench(ctx, append([]string{"-bench=" + pattern, fmt.Sprint("-count=", *count)}, packages...)...); err != nil {
			return err
		}
	}
	c.benchstatWalls = append(c.benchstatWalls, time.Since(start).Seconds())
	for name := range times[0] {
		if times[1][name] == nil {
			continue
		}
		base := benchmath.NewSample(times[0][name], &benchmath.DefaultThresholds)
		head := benchmath.NewSample(times[1][name], &benchmath.DefaultThresholds)
		test := benchmath.AssumeNothing.Compare(base, head)
		change := benchmath.AssumeNothing.Summary(head, 0.95).Center/benchmath.AssumeNothing.Summary(base, 0.95).Center - 1
		if c.benchstatJudged++; test.P <= test.Alpha && change > compare.DefaultThreshold {
			c.benchstatSlower++
		}
	}
	return nil
}

// bench runs go test, and returns the times of each benchmark.
func (r repo) bench(ctx context.Context, args ...string) (map[string][]float64, error) {
	out, err := r.exec(ctx, append([]string{"go", "test", "-run=^$", "-vet=off", "-benchtime=" + benchtime.String()}, args...)...)
	times := map[string][]float64{}
	for reader := benchfmt.NewReader(bytes.NewReader(out), "go test"); reader.Scan(); {
		if line, ok := reader.Result().(*benchfmt.Result); ok {
			name := line.GetConfig("pkg") + " " + line.Name.String()
			seconds, _ := line.Value("sec/op")
			times[name] = append(times[name], seconds)
		}
	}
	return times, err
}
