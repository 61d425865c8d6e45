package perftest_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest"
)

// opened stands for a port or a file that only one process can have.
var opened bool

func TestMain(m *testing.M) {
	opened = !perftest.InChild()
	flag.Parse()
	skipExamples()
	m.Run()
	for _, f := range slices.Backward(t.cleanups) {
		f()
	}
}

// skipExamples does for examples, which cannot skip, what tests do for themselves.
func skipExamples() {
	var names string
	if _, err := valgrind.Find(); err != nil {
		names = "Instructions"
	}
	if testing.Short() {
		names = "Instructions|Statements|Calls|SamePath"
	}
	if skip := flag.Lookup("test.skip").Value; names != "" {
		_ = skip.Set(strings.TrimSuffix("^Example("+names+")$|"+skip.String(), "|")) // any string will do
	}
}

// t lets the examples be written as tests are.
var t = &exampleTB{}

// An exampleTB is the running example, as a test.
type exampleTB struct {
	testing.TB
	cleanups []func()
}

func (*exampleTB) Name() string {
	pcs := make([]uintptr, 64)
	for frames, more := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)]), true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if name := f.Function[strings.LastIndex(f.Function, ".")+1:]; strings.HasPrefix(name, "Example") {
			return name
		}
	}
	return ""
}

func (e *exampleTB) Cleanup(f func())       { e.cleanups = append(e.cleanups, f) }
func (*exampleTB) Context() context.Context { return context.Background() }
func (*exampleTB) Output() io.Writer        { return io.Discard }
func (*exampleTB) Helper()                  {}
func (*exampleTB) Log(...any)               {}
func (*exampleTB) Skip(...any)              {}
func (*exampleTB) Failed() bool             { return false }
func (*exampleTB) Skipped() bool            { return false }

// Attr is given the path of each profile, which nobody will read.
func (e *exampleTB) Attr(_, path string) {
	if os.Getenv("PERFTEST_OUT") == "" && strings.HasPrefix(filepath.Base(filepath.Dir(path)), "perfvet-profiles-") {
		e.Cleanup(func() { os.RemoveAll(filepath.Dir(path)) })
	}
}

// SkipNow is how a child process leaves its test.
func (*exampleTB) SkipNow() { os.Exit(0) }

func (*exampleTB) Error(args ...any) {
	first, _, _ := strings.Cut(fmt.Sprint(args...), "\n")
	fmt.Println("FAIL:", first)
}

func (*exampleTB) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
