package bench

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

var errExit = errors.New("exit status 2")

// read parses a binary's output, written in pieces of this size, in which ^ stands for the marker.
func read(output string, piece int, exit error) *Transcript {
	r := &reader{started: func() {}}
	for rest := []byte(strings.ReplaceAll(output, "^", marker)); len(rest) > 0; rest = rest[min(piece, len(rest)):] {
		_, _ = r.Write(rest[:min(piece, len(rest))])
	}
	return r.finish(exit)
}

func TestFailuresAreBlamedOnTheRightBenchmark(t *testing.T) {
	const (
		sound = "^=== RUN   BenchmarkA\nBenchmarkA\n^=== RUN   BenchmarkA/ok\nBenchmarkA/ok\nBenchmarkA/ok-2 \t 1\t 5 ns/op\n"
		next  = sound + "^=== RUN   BenchmarkA/x\nBenchmarkA/x\n"
	)
	for _, tt := range []struct {
		why, output string
		exit        error
		want        string
	}{
		{"Fatal", next + "    a_test.go:9: no\n^--- FAIL: BenchmarkA/x\n^--- FAIL: BenchmarkA\n^FAIL\n", errExit, "failed:\n    a_test.go:9: no"},
		{"Fatal after the first run", next + "    a_test.go:9: no\n^--- FAIL: BenchmarkA/x-2\n^FAIL\n", errExit, "failed:\n    a_test.go:9: no"},
		{"Fatal in Go 1.27", next + "\x0f    a_test.go:9: n\x1b\x16o\x0e\n^--- FAIL: BenchmarkA/x\n^FAIL\n", errExit, "failed:\n    a_test.go:9: no"},
		{"a panic", next + "panic: no\n\ngoroutine 7\n", errExit, "exit status 2:\npanic: no\ngoroutine 7"},
		{"a line of no iterations, then a panic", next + "BenchmarkA/x-2 \t 0\t NaN ns/op\npanic: no\n", errExit, "exit status 2:\npanic: no"},
		{"os.Exit(0)", next, nil, "the process exited early"},
		{"a skip", next + "^--- SKIP: BenchmarkA/x\n^PASS\n", nil, "it ran once and then skipped"},
		{"a name that changes", sound + "^PASS\n", nil, "it ran once and then not again: a benchmark must keep its name from run to run"},
		{"its parent fails first", sound + "    a_test.go:9: no\n^--- FAIL: BenchmarkA\n^FAIL\n", errExit, "failed:\n    a_test.go:9: no"},
	} {
		t.Run(tt.why, func(t *testing.T) {
			transcript := read(tt.output, 1000, tt.exit)
			_, err := transcript.Result("BenchmarkA/x")
			require.EqualError(t, err, tt.want)
			_, err = transcript.Result("BenchmarkA/ok")
			assert.NoError(t, err)
		})
	}
}

func TestFailureOfTestMain(t *testing.T) {
	_, err := read("no database\n", 1000, errExit).Result("BenchmarkA")
	assert.EqualError(t, err, "exit status 2:\nno database")
}

func TestResultsSurviveWhatBenchmarksPrint(t *testing.T) {
	chatter := rapid.SampledFrom([]string{"", "", "hello\n", "no newline", "PASS\n", "--- FAIL: BenchmarkA\n", "cpu: toaster\n", "\xff\n\n"})
	seeded.Check(t, func(t *rapid.T) {
		output := "goos: linux\ncpu: EPYC\n"
		want := map[string]Result{}
		for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`BenchmarkA(/[a-c=é#0-9-]{1,4}){0,2}`), 1, 5, rapid.ID).Draw(t, "names") {
			r := Result{Suffix: rapid.SampledFrom([]string{"", "-2", "-128"}).Draw(t, "suffix"), Iterations: rapid.IntRange(1, 1e9).Draw(t, "n")}
			output += fmt.Sprintf("%s^=== RUN   %s\n%[2]s\n%s%-20s\t%8d", chatter.Draw(t, "before"), name, chatter.Draw(t, "during"), name+r.Suffix, r.Iterations)
			for _, unit := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"ns/op", "B/op", "MB/s"}), rapid.ID).Draw(t, "units") {
				v := results.Value{Value: rapid.Float64Range(0, 1e12).Draw(t, "value"), Unit: unit}
				r.Values, output = append(r.Values, v), output+fmt.Sprintf("\t %v %s", v.Value, v.Unit)
			}
			want[name], output = r, output+"\n"
		}
		output = strings.ReplaceAll(output+"^PASS\n", "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))

		transcript := read(output, rapid.IntRange(1, 300).Draw(t, "piece"), nil)
		assert.Equal(t, "EPYC", transcript.CPU)
		assert.Len(t, transcript.Entries, len(want))
		for name, r := range want {
			got, err := transcript.Result(name)
			require.NoError(t, err)
			assert.Equal(t, r, got)
		}
	})
}

func TestAFailedRunIsNeverSilent(t *testing.T) {
	line := rapid.OneOf(rapid.String(), rapid.StringMatching(`\^(=== RUN  |--- FAIL:|--- SKIP:) BenchmarkA(/x)?|\^PASS|\^FAIL|BenchmarkA(/x)?\t[01]\t1 ns/op`))
	seeded.Check(t, func(t *rapid.T) {
		transcript := read(strings.Join(rapid.SliceOf(line).Draw(t, "lines"), "\n"), 50, errExit)
		err := transcript.Err
		for _, e := range transcript.Entries {
			err = errors.Join(err, e.Err)
		}
		assert.Error(t, err)
	})
}

func TestExcerptKeepsTheStartOfACrash(t *testing.T) {
	output := strings.Repeat("chatter\n", 1000) + "panic: " + strings.Repeat("é", 5000) + "\n" + strings.Repeat("frame\n", 1000)
	message := read(output, 4096, errExit).Err.Error()
	assert.Contains(t, message, "chatter\npanic: éé")
	assert.Contains(t, message, "(and 1981 more lines)")
	assert.Less(t, len(message), 1000)
}
