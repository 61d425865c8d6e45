package audit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/audit/probe"
	"github.com/perfvet/perfvet/internal/run/proc"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/run/testname"
)

var errTimeout = errors.New("timed out")

// record runs the binary at path in dir, and returns what its probe saw of the
// plan's benchmark, with what the benchmark printed.
func record(ctx context.Context, path, dir string, plan probe.Plan, timeout time.Duration) (*probe.Record, string, error) {
	folder, err := scratch.New("")
	if err != nil {
		return nil, "", err
	}
	defer folder.Remove()
	tmp := folder.Path
	if err := os.WriteFile(filepath.Join(tmp, probe.PlanFile), plan.Encode(), 0o666); err != nil {
		return nil, "", err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %v (-timeout)", errTimeout, timeout))
		defer cancel()
	}
	// The probe chooses b.N. The count and time here only have package testing
	// call the benchmark often enough.
	cmd := proc.Command(ctx, dir, nil, path, "-test.run=^$", "-test.bench="+testname.Pattern(plan.Target),
		"-test.benchtime=2x", "-test.count=2", "-test.cpu=1", "-test.v")
	cmd.Env = append(cmd.Env, probe.Env+"="+tmp, "GOMAXPROCS=1",
		"TMPDIR="+tmp, "TMP="+tmp, // what a killed benchmark leaves is removed
		"GODEBUG="+strings.TrimPrefix(os.Getenv("GODEBUG")+",randautoseed=0", ","))
	var output excerpt
	cmd.Stdout, cmd.Stderr = &output, &output
	runErr := cmd.Run()

	data, _ := os.ReadFile(filepath.Join(tmp, probe.RecordFile)) // a missing record is not whole
	rec, whole := probe.DecodeRecord(data)
	switch {
	case whole:
		return rec, output.String(), nil
	case ctx.Err() != nil:
		return nil, "", context.Cause(ctx)
	case runErr != nil:
		return nil, "", errors.New(failure(output.String(), runErr.Error()))
	case strings.Contains(output.String(), "--- SKIP"):
		return &probe.Record{Outcome: probe.Skipped}, output.String(), nil // its parent skipped
	}
	return nil, "", errors.New("did not run: the process ended first, or the name differs from run to run")
}

var (
	crashLine = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	logLine   = regexp.MustCompile(`(?m)^\s+(\S+\.go:\d+: .*)`)
	testFrame = regexp.MustCompile(`(?m)^\t.*[/\\]([^/\\]+_test\.go:\d+)`)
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
	return clip(logs[len(logs)-1][1])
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
