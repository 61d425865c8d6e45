package report

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/run/host"
)

// BenchmarkGenerate reports on 100,000 result lines, in the shapes that load
// different parts. The peak memory is the process's, so that of the largest shape so far.
func BenchmarkGenerate(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(GCPercent))
	const lines = 100_000
	const note = `# perftest {"version":1,"name":%q,"started":"2026-01-02T03:04:05Z","commit":"0123456789ab","rerun":"go test -run %[1]s",` +
		`"phases":[{"name":"build"}],"checks":[{"check":"Time().AtMost(1s)","verdict":"pass","message":"took 1 ms, want at most 1 s"}]}` + "\n"
	for _, shape := range []struct {
		name      string
		benchmark func(i int) string
		notes     bool
	}{
		{"runs", func(i int) string { return fmt.Sprintf("BenchmarkF%d/n=%d-8", i%10, 1<<(i/10%10)) }, false},
		{"functions", func(i int) string { return fmt.Sprintf("BenchmarkF%d-8", i) }, false},
		{"sweeps", func(i int) string { return fmt.Sprintf("BenchmarkF%d/n=%d-8", i/10, 1<<(i%10)) }, false},
		{"grid", func(i int) string { return fmt.Sprintf("BenchmarkF/a=%d/b=%d/c=%d-8", i/10_000, i/1000%10, i%1000) }, false},
		{"perftests", func(i int) string { return fmt.Sprintf("BenchmarkTestF%d-8", i) }, true},
	} {
		b.Run(shape.name, func(b *testing.B) {
			f, err := os.Create(filepath.Join(b.TempDir(), "results.txt"))
			require.NoError(b, err)
			w := bufio.NewWriter(f)
			for i := range lines {
				name, ns := shape.benchmark(i), 1000+i*7919%997
				fmt.Fprintf(w, "%s\t100\t%d ns/op\t%d B/op\t%d allocs/op", name, ns, i%4096, i%7)
				if shape.notes {
					fmt.Fprintf(w, "\t%d cold-ns/op\t%d build-ns/op\t%d build-cold-ns/op\n"+"%s", 2*ns, ns/2, ns, fmt.Sprintf(note, name))
				}
				fmt.Fprintln(w)
			}
			require.NoError(b, w.Flush())
			require.NoError(b, f.Close())
			opts := Options{Inputs: []string{f.Name()}, Out: b.TempDir(), Warn: func(string) {}}
			for b.Loop() {
				_, err := Generate(b.Context(), opts)
				require.NoError(b, err)
			}
			b.ReportMetric(float64(host.PeakRSS())/1e6, "peak-MB")
		})
	}
}
