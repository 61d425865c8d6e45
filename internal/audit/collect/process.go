package collect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/run/proc"
	"github.com/perfvet/perfvet/internal/run/scratch"
)

var errTimeout = errors.New("timed out")

// An outcome is what a process left.
type outcome struct {
	records []*probe.Record
	output  string
	err     error
}

// process runs one process, which takes up the given share of those allowed.
func (r *runner) process(ctx context.Context, plan probe.Plan, share int) outcome {
	limits := r.pkg.shared
	if err := limits.processes.Acquire(ctx, int64(share)); err != nil {
		return outcome{err: err}
	}
	defer limits.processes.Release(int64(share))
	folder, err := scratch.New("")
	if err != nil {
		return outcome{err: err}
	}
	defer folder.Remove()
	tmp, records := folder.Path, filepath.Join(folder.Path, probe.RecordFile)
	if err := os.WriteFile(filepath.Join(tmp, probe.PlanFile), plan.Encode(), 0o666); err != nil {
		return outcome{err: err}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if limits.Timeout > 0 {
		go watch(ctx, records, limits.Timeout, cancel)
	}

	// The probe chooses b.N. The count here only has package testing call each benchmark often enough.
	cmd := proc.Command(ctx, r.pkg.test.Dir, slices.Concat(limits.Env, r.probed.Env), r.probed.Path, "-test.run=^$",
		"-test.bench="+r.Bench.Pattern(r.bench.Name, r.bench.Name), "-test.skip="+r.Skip.String(),
		"-test.benchtime=1x", fmt.Sprint("-test.count=", probe.MaxCalls), "-test.cpu=1")
	cmd.Env = append(cmd.Env, probe.Env+"="+tmp, "GOMAXPROCS=1",
		"TMPDIR="+tmp, "TMP="+tmp, // what a killed benchmark leaves is removed
		"GODEBUG="+strings.TrimPrefix(os.Getenv("GODEBUG")+",randautoseed=0", ","))
	var output excerpt
	cmd.Stdout, cmd.Stderr = &output, &output
	err = cmd.Run()
	data, _ := os.ReadFile(records) // a process that made none has no records
	return outcome{probe.DecodeRecords(data), output.String(), err}
}

// watch cancels ctx once the file of records, to which each benchmark adds as
// it begins and ends, has not grown for as long as timeout.
func watch(ctx context.Context, records string, timeout time.Duration, cancel context.CancelCauseFunc) {
	ticker := time.NewTicker(min(time.Second, timeout/4+1))
	defer ticker.Stop()
	for size, since := int64(0), time.Now(); time.Since(since) < timeout; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if info, err := os.Stat(records); err == nil && info.Size() != size {
			size, since = info.Size(), time.Now()
		}
	}
	cancel(fmt.Errorf("%w after %v (-timeout)", errTimeout, timeout))
}

var (
	crashLine   = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	logLine     = regexp.MustCompile(`(?m)^\s+(\S+\.go:\d+: (?:.+|(?:\n {8}.*)*))`) // a message may begin on the next line
	harnessLine = regexp.MustCompile(`^(goos:|goarch:|pkg:|cpu:|Benchmark|FAIL|PASS|---)`)
	testFrame   = regexp.MustCompile(`(?m)^\t.*[/\\]([^/\\]+_test\.go:\d+)`)
)

// failure says from a benchmark's output why it failed.
func failure(output, otherwise string) string {
	if crash := crashLine.FindStringIndex(output); crash != nil {
		why := clip(output[crash[0]:crash[1]])
		if frame := testFrame.FindStringSubmatch(output[crash[1]:]); frame != nil {
			why += " (" + frame[1] + ")"
		}
		return why
	}
	return "failed: " + lastLog(output, otherwise)
}

// lastLog returns the last message that a benchmark logged, if any.
func lastLog(output, otherwise string) string {
	logs := logLine.FindAllStringSubmatch(output, -1)
	if logs == nil {
		return otherwise
	}
	return clip(strings.Join(strings.Fields(logs[len(logs)-1][1]), " "))
}

// lastWords quotes the last line that a process printed, if that is not one of package testing's.
func lastWords(output string) string {
	output = strings.TrimSpace(output)
	line := output[strings.LastIndexByte(output, '\n')+1:]
	if line == "" || harnessLine.MatchString(line) {
		return ""
	}
	return ", after printing: " + clip(line)
}

// clip makes a benchmark's own text fit on one line of a terminal.
func clip(text string) string {
	const maxRunes = 160
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }), " "))
	if len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "..."
	}
	return string(runes)
}

// An excerpt keeps the start and the end of what is written to it.
type excerpt struct{ head, tail []byte }

const excerptSize = 32 << 10

func (e *excerpt) Write(p []byte) (int, error) {
	n := min(len(p), excerptSize-len(e.head))
	e.head, e.tail = append(e.head, p[:n]...), append(e.tail, p[n:]...)
	e.tail = e.tail[max(0, len(e.tail)-excerptSize):]
	return len(p), nil
}

func (e *excerpt) String() string { return string(e.head) + string(e.tail) }
