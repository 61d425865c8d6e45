package main

import (
	"bytes"
	"context"
	"time"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchmath"
)

// A benchstatRow is what benchstat would print for one benchmark's time.
type benchstatRow struct {
	significant bool
	change      float64
}

// benchstat runs the base ten times and then the working tree, as go test
// -count=10 does, and applies benchstat's test.
func (r repo) benchstat(ctx context.Context, pattern string, benchtime time.Duration) ([]benchstatRow, error) {
	if _, err := r.exec(ctx, "go", "test", "-c", "-o", r.path(".git", "head.exe")); err != nil {
		return nil, err
	}
	var times [2]map[string][]float64
	for i, binary := range []string{"base.exe", "head.exe"} {
		out, err := r.exec(ctx, r.path(".git", binary), "-test.bench="+pattern, "-test.count=10", "-test.benchtime="+benchtime.String())
		if err != nil {
			return nil, err
		}
		times[i] = map[string][]float64{}
		for reader := benchfmt.NewReader(bytes.NewReader(out), binary); reader.Scan(); {
			if line, ok := reader.Result().(*benchfmt.Result); ok {
				seconds, _ := line.Value("sec/op")
				times[i][line.Name.String()] = append(times[i][line.Name.String()], seconds)
			}
		}
	}
	var rows []benchstatRow
	for name := range times[0] {
		base := benchmath.NewSample(times[0][name], &benchmath.DefaultThresholds)
		head := benchmath.NewSample(times[1][name], &benchmath.DefaultThresholds)
		test := benchmath.AssumeNothing.Compare(base, head)
		change := benchmath.AssumeNothing.Summary(head, 0.95).Center/benchmath.AssumeNothing.Summary(base, 0.95).Center - 1
		rows = append(rows, benchstatRow{test.P <= test.Alpha, change})
	}
	return rows, nil
}
