package dataset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func skipNothing(string) []string { return nil }

func read(t *testing.T, text string) *Set {
	t.Helper()
	set, err := Read(t.Context(), []string{"-"}, strings.NewReader(text), skipNothing)
	require.NoError(t, err)
	return set
}

func written(t require.TestingT, set *Set) string {
	var b bytes.Buffer
	require.NoError(t, set.Write(&b))
	return b.String()
}

func events(pkg string, outputs ...string) string {
	var b strings.Builder
	for _, out := range outputs {
		_ = json.NewEncoder(&b).Encode(map[string]string{"Action": "output", "Package": pkg, "Output": out}) // strings always encode
	}
	return b.String()
}

const sample = `goos: linux
goarch: amd64
pkg: example.com/a
cpu: Fast
BenchmarkA/n=1-2	10	12.5 ns/op	3 B/op
# perftest {"version":1,"name":"BenchmarkA/n=1-2","commit":"abc"}
BenchmarkB-2	10	7 ns/op	0.1 MB/s
`

func TestHoweverSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for form, text := range map[string]string{
		"plain":            sample,
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(sample, "\n", "\r"),
		"byte-order mark":  "\ufeff" + sample,
		"joined files":     "PASS\n\ufeff" + sample,
		"UTF-16":           utf16,
		"blank lines":      strings.ReplaceAll(sample, "\n", " \t\n\n"),
		"no final newline": strings.TrimSpace(sample),
		"no-break spaces":  strings.ReplaceAll(sample, " ", "\u00a0"),
		"colours":          "\x1b[1;32m" + strings.ReplaceAll(sample, "\n", "\x1b[0m\n\x1b[36m"),
		"title":            "Benchmark results for Friday\n" + sample,
		"verbose":          strings.Replace(sample, "BenchmarkB", "BenchmarkB\n    b_test.go:9: note: slow\nBenchmarkB", 1) + "PASS\nok  \texample.com/a\t1s\n",
		"go's chatter":     "go: downloading example.com/b v1.0.0\n" + sample,
		"events":           events("example.com/a", sample),
	} {
		set := read(t, text)
		assert.Equal(t, sample, written(t, set), form)
		assert.Zero(t, set.Unreadable.Count, form)
	}
}

func TestEventsMaySplitLinesAnywhere(t *testing.T) {
	other := strings.ReplaceAll(sample, "example.com/a", "example.com/b")
	want := written(t, read(t, sample+other))
	rapid.Check(t, func(rt *rapid.T) {
		var stream strings.Builder
		for left := []string{sample, other}; left[0]+left[1] != ""; {
			i := rapid.IntRange(0, 1).Draw(rt, "package")
			n := min(len(left[i]), rapid.IntRange(10, 90).Draw(rt, "bytes"))
			stream.WriteString(events(fmt.Sprint("p", i), left[i][:n]))
			left[i] = left[i][n:]
		}
		assert.Equal(rt, want, written(rt, read(t, stream.String())))
	})
}

func TestWriteThenRead(t *testing.T) {
	lines := rapid.SampledFrom(append(slices.Collect(strings.Lines(sample)),
		"goos: darwin\n", "cpu:\n", "cpu: Slow\n", "host: a\n", "host: b\n", "host:\n", "pkg:\n",
		"BenchmarkB-2 1 1e-9 ns/op\n", "BenchmarkB 1 -1e300 x\n", "BenchmarkB 1 NaN x\n", "BenchmarkC 1\n"))
	rapid.Check(t, func(rt *rapid.T) {
		set := read(t, strings.Join(rapid.SliceOf(lines).Draw(rt, "lines"), ""))
		again := read(t, written(rt, set))
		assert.Equal(rt, set.Benchmarks, again.Benchmarks)
		assert.Zero(rt, again.Unreadable.Count)
	})
}

func TestUnreadableLines(t *testing.T) {
	for line, reason := range map[string]string{
		"BenchmarkX 10 1,5 ns/op":                        "parsing measurement",
		`12:00:01 # perftest {"version":1}`:              "a note must start its line",
		"BenchmarkX 10 15":                               "missing units",
		"BenchmarkX-2 \thello from the benchmark":        "parsing iteration count",
		"BenchmarkX 10 NaN ns/op":                        "NaN ns/op is left out",
		"    BenchmarkX 10 15 ns/op":                     "must start its line",
		"2026-01-02T03:04:05Z BenchmarkX 10 15 ns/op":    "must start its line",
		`# perftest {"version":1,"na`:                    "unreadable perftest note",
		`# perftest {"version":99}`:                      "version 99",
		`{"Action":"output","Outp`:                       "broken go test -json event",
		"BenchmarkX 1" + strings.Repeat(" 1 x", 20_000):  "limit of 64 KiB",
		"BenchmarkX 1" + strings.Repeat(" 1 x", maxLine): "limit of 1 MiB",
	} {
		set := read(t, "BenchmarkA 1 1 ns/op\n"+line+"\nBenchmarkB 1 1 ns/op\n")
		assert.Equal(t, 2, set.Results, reason)
		require.Equal(t, 1, set.Unreadable.Count, reason)
		p := set.Unreadable.Named[0]
		assert.Equal(t, 2, p.Line, reason)
		assert.Contains(t, p.Reason, reason)
		assert.Less(t, len(p.Text), 110, reason)
	}
}

func TestGoodFiguresOutliveBadOnes(t *testing.T) {
	set := read(t, "BenchmarkA 1 +Inf MB/s 5 ns/op\nBenchmarkA 1 6 ns/op 7 ns/op\n--- FAIL: BenchmarkB\n")
	assert.Equal(t, "BenchmarkA\t1\t5 ns/op\nBenchmarkA\t1\t6 ns/op\n", written(t, set))
	assert.Equal(t, 2, set.Unreadable.Count)
	assert.Equal(t, 1, set.Failed.Count)
}

func TestWhatIsPooled(t *testing.T) {
	const run = "BenchmarkA 1 1 ns/op\n"
	noted := func(commit string) string {
		return run + `# perftest {"version":1,"name":"BenchmarkA","commit":"` + commit + "\"}\n"
	}
	for _, c := range []struct {
		text       string
		benchmarks int
		why        string
	}{
		{sample + sample, 2, "a second run appends"},
		{"cpu: A\n" + run + "cpu: B\n" + run, 2, "another processor"},
		{"goos: linux\ncpu: A\n" + run + "goos: linux\n" + run, 2, "a processor that is not named"},
		{"cpu: A\ngoos: linux\n" + run + "cpu: A\ngoos: linux\n" + run, 1, "configuration in another order"},
		{"host: a\n" + run + "host: b\n" + run, 2, "any other configuration"},
		{noted("a") + noted("b") + noted("a"), 2, "another commit"},
	} {
		assert.Len(t, read(t, c.text).Benchmarks, c.benchmarks, c.why)
	}
}

func TestFilesAreNotPooled(t *testing.T) {
	const a, b = "BenchmarkA 1 1 ns/op\n", "BenchmarkB 1 1 ns/op\n"
	for _, c := range []struct {
		files  map[string]string
		labels []string
		why    string
	}{
		{map[string]string{"old.txt": a + b, "new.txt": a}, []string{"new.txt", "old.txt", "old.txt"}, "before and after"},
		{map[string]string{"old/b.txt": a, "new/b.txt": a}, []string{"new/b.txt", "old/b.txt"}, "one name in two folders"},
		{map[string]string{"1.txt": a, "2.txt": b}, nil, "shards share no benchmark"},
		{map[string]string{"1.txt": "file: x\n" + a, "2.txt": "file: x\n" + a}, []string{"1.txt: x", "2.txt: x"}, "two reports' results"},
	} {
		dir := t.TempDir()
		for name, text := range c.files {
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
		}
		set, err := Read(t.Context(), []string{dir}, nil, skipNothing)
		require.NoError(t, err)
		var labels []string
		for _, b := range set.Benchmarks {
			assert.Len(t, b.Runs, 1, c.why)
			for _, s := range b.Settings {
				labels = append(labels, s.Value)
			}
		}
		assert.Equal(t, c.labels, labels, c.why)
		assert.Len(t, read(t, written(t, set)).Benchmarks, len(set.Benchmarks), "%s: one file keeps them apart too", c.why)
	}
}

func TestLatestNoteIsKept(t *testing.T) {
	note := func(year int) string {
		return fmt.Sprintf("BenchmarkA 1 1 ns/op\n"+`# perftest {"version":1,"name":"BenchmarkA","started":"%d-01-01T00:00:00Z","rerun":"%[1]d"}`+"\n", year)
	}
	assert.Equal(t, "2003", read(t, note(2001)+note(2003)+note(2002)).Benchmarks[0].Note.Rerun)
}

func TestReadsWhatPerftestKeeps(t *testing.T) {
	dir := t.TempDir()
	record := results.Record{Iterations: 3, Values: []results.Value{{Value: 0.3, Unit: results.Cold}}, Note: results.Note{Name: "BenchmarkA", Rerun: "go test"}}
	require.NoError(t, results.Append(dir, "example.com/a", "", []results.Record{record}))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cpu.pprof"), []byte("\x1f\x8b\x08\x00"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".hidden"), []byte(sample), 0o666))

	set, err := Read(t.Context(), []string{dir, filepath.Join(dir, results.FileName("example.com/a")+".txt")}, nil, skipNothing)
	require.NoError(t, err)
	require.Equal(t, 1, set.Results, "a file that is named twice is read once")
	assert.Equal(t, record.Values, set.Benchmarks[0].Runs[0].Values)
	assert.Equal(t, "go test", set.Benchmarks[0].Note.Rerun)
	assert.Zero(t, set.Empty.Count)

	_, err = Read(t.Context(), []string{filepath.Join(dir, "cpu.pprof")}, nil, skipNothing)
	require.ErrorContains(t, err, "cpu.pprof: not a text file")
}

func TestStat(t *testing.T) {
	assert.Equal(t, Stat{"u", 1, 3, 3, 3, None}, newStat("u", []float64{3}))
	assert.Equal(t, Stat{"u", 4, 2.5, 1, 9, Range}, newStat("u", []float64{9, 2, 3, 1}))
	assert.Equal(t, Stat{"u", 10, 5.5, 2, 9, Confidence}, newStat("u", []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 1000}))
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1e308, 1e308), 1, 80).Draw(t, "values")
		s := newStat("u", slices.Clone(values))
		assert.True(t, slices.IsSorted([]float64{slices.Min(values), s.Low, s.Median, s.High, slices.Max(values)}), "%+v", s)
		assert.Equal(t, len(values) >= 6, s.Interval == Confidence)
	})
}
