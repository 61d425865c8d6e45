package child

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/proc"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/episode"
	"github.com/perfvet/perfvet/perftest/mark"
)

// ErrSkipped says that the scenario skipped its test.
var ErrSkipped = errors.New("the scenario skipped the test in a child process only: scenarios must be repeatable")

// grace is how long a child has to run its cleanups and the end of TestMain.
const grace = 5 * time.Second

// A Command says how to start a child.
type Command struct {
	Assignment
	Binary   string
	Valgrind valgrind.Tool // to run it under, if any
	Scratch  string        // a folder in which the child gets one of its own
	Procs    int           // GOMAXPROCS
	Startup  time.Duration // the limit for reaching the measurement
}

// A Process is the parent's side of a child.
type Process struct {
	cmd     *proc.Cmd
	limit   time.Duration
	stdin   io.WriteCloser
	output  *stream
	temp    string
	replies *os.File
	exited  chan struct{}
}

// started numbers the children's folders, in few digits since a socket's path must be short.
var started atomic.Int64

// Start starts a child and waits until it has reached the measurement.
func Start(c Command) (*Process, error) {
	p := &Process{limit: c.Limit, output: newStream(), exited: make(chan struct{})}
	p.temp = filepath.Join(c.Scratch, strconv.FormatInt(started.Add(1), 36))
	if err := p.start(c); err != nil {
		p.release()
		return nil, fmt.Errorf("starting a child process: %w", err)
	}
	answered, late := p.await(c.Startup)
	if answered {
		return p, nil
	}
	p.Close()
	if late {
		return nil, p.withOutput("a child process hangs: it did not reach the measurement within %v", c.Startup.Round(time.Second))
	}
	return nil, p.withOutput("a child process reran %s and ended (%v) before the measurement: "+
		"a test must reach it alone, by the same name and through the same calls, on every run", c.Test, p.cmd.ProcessState)
}

func (p *Process) start(c Command) (err error) {
	if err := os.Mkdir(p.temp, 0o700); err != nil {
		return err
	}
	c.replies = p.temp + ".reply"
	if p.replies, err = os.Create(c.replies); err != nil {
		return err
	}
	words := append([]string{c.Binary}, arguments(c)...)
	if c.Valgrind != "" {
		words = append(c.Valgrind.Args(p.regions()), words...)
	}
	// The limits on its requests end it, not the test's context: Value may be called in a cleanup.
	p.cmd = proc.Command(context.Background(), host.Dir, nil, words[0], words[1:]...)
	p.cmd.Env = p.environment(c)
	p.cmd.Stdout, p.cmd.Stderr = p.output, p.output
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return err
	}
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.exited)
	}()
	return nil
}

func (p *Process) environment(c Command) []string {
	env := append(slices.Clip(host.Env), variable+"="+c.encode(), "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	// A child that crashes runs no cleanup, so its temporary files go where the parent removes them.
	for _, key := range []string{"TMPDIR", "TMP", "TEMP", "GOTMPDIR"} {
		env = append(env, key+"="+p.temp)
	}
	switch c.Mode {
	case episode.Instructions:
		env = append(env, valgrind.Env(episode.TracebackLabels)...)
	case episode.Count:
		env = append(env, mark.OriginsSetting+"=1", "GODEBUG="+strings.TrimPrefix(host.Getenv("GODEBUG")+","+episode.TracebackLabels, ","))
	}
	return env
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
	p.output.reset()
	return r.Episode, nil
}

// await waits for the child's next reply, or for its end. It kills a child that
// has neither replied nor said that it is working within the limit.
func (p *Process) await(limit time.Duration) (answered, late bool) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for {
		select {
		case token := <-p.output.tokens:
			if token == replied {
				return true, false
			}
			timer.Reset(limit)
		case <-p.exited:
			if len(p.output.tokens) == 0 { // it may have replied as it ended
				return false, false
			}
		case <-timer.C:
			p.cmd.Kill()
			<-p.exited
			return false, true
		}
	}
}

// Close lets the child finish its test, and waits for it. It may be called again.
func (p *Process) Close() {
	p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.cmd.Kill()
		<-p.exited
	}
	p.release()
}

func (p *Process) regions() string { return p.temp + ".callgrind" }

// Instructions returns the sum, times weight, of all that Valgrind has counted in the child.
func (p *Process) Instructions(weight float64) (valgrind.Counts, error) {
	f, err := os.Open(p.regions())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	sum := valgrind.Counts{}
	if err := valgrind.Read(f, func(d valgrind.Dump) { sum.Add(d.Counts, weight) }); err != nil {
		return nil, err
	}
	if len(sum) == 0 {
		return nil, p.withOutput("it counted nothing")
	}
	return sum, nil
}

// CoverPackages returns the patterns of -coverpkg that a closed child was built
// with. Its last words are the only record of them.
func (p *Process) CoverPackages() []string {
	m := regexp.MustCompile(`(?m)coverage: [\d.]+% of statements in (.*?)\r?$`).FindStringSubmatch(p.output.String())
	if m == nil {
		return nil
	}
	return strings.Split(m[1], ", ")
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
	if p.replies != nil {
		p.replies.Close()
		os.Remove(p.replies.Name())
	}
	os.Remove(p.regions())
	os.RemoveAll(p.temp) // what is left goes with the scratch folder
}
