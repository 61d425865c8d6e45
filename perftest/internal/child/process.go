package child

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// ErrSkipped says that the scenario skipped its test.
var ErrSkipped = errors.New("the scenario skipped the test in a child process only: scenarios must be repeatable")

// grace is how long a child has to run its cleanups and the end of TestMain.
const grace = 5 * time.Second

// A Command says how to start a child.
type Command struct {
	Assignment
	Binary  string
	Procs   int           // GOMAXPROCS
	Startup time.Duration // the limit for reaching the measurement
}

// A Process is the parent's side of a child.
type Process struct {
	cmd     *exec.Cmd
	limit   time.Duration
	stdin   io.WriteCloser
	pipe    *os.File
	reader  *bufio.Reader
	output  []byte
	replies *os.File
	exited  chan struct{}
}

// Start starts a child and waits until it has reached the measurement.
func Start(c Command) (*Process, error) {
	p := &Process{limit: c.Limit, exited: make(chan struct{})}
	if err := p.start(c); err != nil {
		p.release()
		return nil, fmt.Errorf("starting a child process: %w", err)
	}
	answered, late := p.await(c.Startup)
	if answered {
		os.Remove(p.replies.Name()) // where the system allows, nothing is left if this process is killed
		return p, nil
	}
	p.Close()
	if late {
		return nil, p.withOutput("a child process hangs: it did not reach the measurement within %v", c.Startup.Round(time.Second))
	}
	return nil, p.withOutput("a child process reran %s and ended (%v) before the measurement: "+
		"a test must reach it alone, by the same name, on every run", c.Test, p.cmd.ProcessState)
}

func (p *Process) start(c Command) (err error) {
	if p.replies, err = os.CreateTemp(host.TempDir, "perftest-reply-"); err != nil {
		return err
	}
	c.replies = p.replies.Name()
	p.cmd = exec.Command(c.Binary, arguments(c)...)
	p.cmd.Dir = host.Dir
	p.cmd.Env = append(slices.Clip(host.Env), variable+"="+c.encode(), "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	var w *os.File
	if p.pipe, w, err = os.Pipe(); err != nil {
		return err
	}
	defer w.Close()
	p.cmd.Stdout, p.cmd.Stderr, p.reader = w, w, bufio.NewReader(p.pipe)
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	dieWithParent(p.cmd)
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // the thread must outlive the child
		defer runtime.UnlockOSThread()
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // ProcessState has the outcome
			// A subprocess of the scenario may hold the pipe open.
			_ = p.pipe.SetReadDeadline(time.Now().Add(time.Second))
			close(p.exited)
		}
	}()
	return <-started
}

// arguments selects the one test, and passes on the user's own flags but none
// of package testing's, which would recreate the parent's logs and profiles.
func arguments(c Command) []string {
	args := []string{"-test.run=" + testname.Pattern(c.Test)}
	if strings.HasPrefix(c.Test, "Benchmark") {
		args = []string{"-test.run=^$", "-test.bench=" + testname.Pattern(c.Test), "-test.benchtime=1x"}
	}
	args = append(args, "-test.cpu="+strconv.Itoa(c.Procs), "-test.short="+strconv.FormatBool(testing.Short()))
	for i := 0; i < len(host.Args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(host.Args[i], "-"), "=")
		f := flag.Lookup(name)
		if f == nil || !strings.HasPrefix(host.Args[i], "-") || !strings.HasPrefix(name, "test.") {
			args = append(args, host.Args[i])
		} else if b, ok := f.Value.(interface{ IsBoolFlag() bool }); !hasValue && (!ok || !b.IsBoolFlag()) {
			i++
		}
	}
	return args
}

// Run has the child run one episode. After an error the process is of no more use.
func (p *Process) Run(req Request) (*episode.Episode, error) {
	_, _ = p.stdin.Write(req.encode()) // if the child is gone, its output says why
	answered, late := p.await(p.limit + 8*req.Duration + grace)
	if late {
		return nil, p.withOutput("%s", hangMessage(p.limit))
	}
	if !answered {
		p.Close()
		return nil, p.death()
	}
	var r reply
	if err := json.NewDecoder(io.NewSectionReader(p.replies, 0, math.MaxInt64)).Decode(&r); err != nil {
		return nil, fmt.Errorf("reading a child's reply: %w", err)
	}
	switch {
	case r.Skipped:
		return nil, ErrSkipped
	case r.Error != "":
		return nil, errors.New(r.Error)
	}
	p.output = p.output[:0]
	return r.Episode, nil
}

// await collects output until the next token, the end of the child, or the
// limit, at which it kills the child.
func (p *Process) await(limit time.Duration) (answered, late bool) {
	const keep = 256 << 10
	timer := time.AfterFunc(limit, func() { _ = p.cmd.Process.Kill() })
	defer func() { late = !timer.Stop() }()
	for {
		chunk, err := p.reader.ReadSlice(token[len(token)-1])
		if len(p.output) > 2*keep {
			p.output = slices.Delete(p.output, 0, keep)
		}
		if p.output, answered = bytes.CutSuffix(append(p.output, chunk...), []byte(token)); answered {
			return true, false
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false, false
		}
	}
}

// Close lets the child finish its test, and waits for it. It may be called again.
func (p *Process) Close() {
	p.stdin.Close()
	p.await(grace)
	select {
	case <-p.exited:
	case <-time.After(grace):
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	p.release()
}

// CloseAll closes side by side those of the processes that are not nil.
func CloseAll(processes []*Process) {
	var wg sync.WaitGroup
	for _, p := range processes {
		if p != nil {
			wg.Go(p.Close)
		}
	}
	wg.Wait()
}

func (p *Process) release() {
	p.pipe.Close()
	if p.replies != nil {
		p.replies.Close()
		os.Remove(p.replies.Name())
	}
}
