package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/testname"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// A Task asks for the instructions of one benchmark.
type Task struct {
	Name       string
	Iterations int // to run under Valgrind
	Of         int // the iterations of the run that the count is to stand for; at least as many
}

// A Count holds the instructions of a benchmark's timed region.
type Count struct {
	Lines valgrind.Lines // for one operation
	Ran   valgrind.Lines // all that the process was seen to run, timed or not
	Err   error
}

// The runs of each benchmark, as _hooks/timer.go numbers them.
const (
	warmingRun = 1 + iota
	singleRun
	fullRun
)

// Count runs the tasks under Valgrind, in as few processes as it can, since
// each takes half a second to start. patience is the most that a task may take.
// The binary's timer must be hooked.
func (b Binary) Count(ctx context.Context, tool valgrind.Tool, tasks []Task, patience time.Duration) map[string]Count {
	const mostTasks = 32 // which bounds the command line and Callgrind's file
	counts := map[string]Count{}
	table, err := symtab.Read(b.Path)
	for len(counts) < len(tasks) {
		var pending []Task
		for _, t := range tasks {
			if _, done := counts[t.Name]; !done && len(pending) < mostTasks {
				pending = append(pending, t)
			}
		}
		before := len(counts)
		if err == nil {
			err = b.countSome(ctx, tool, table, pending, patience, counts)
		}
		if len(counts) > before {
			continue // one that crashed the process is settled, and those after it get another
		}
		for _, t := range pending {
			counts[t.Name] = Count{Err: errors.Join(errors.New("it did not run under Valgrind"), err)}
		}
	}
	return counts
}

// countSome adds to counts the tasks that one process completes or fails.
func (b Binary) countSome(ctx context.Context, tool valgrind.Tool, table *symtab.Table, tasks []Task, patience time.Duration, counts map[string]Count) error {
	out, err := b.tempFile()
	if err != nil {
		return err
	}
	defer os.Remove(out)
	var plan, patterns []string
	for _, t := range tasks {
		plan, patterns = append(plan, fmt.Sprint(t.Name, " ", t.Iterations)), append(patterns, testname.Pattern(t.Name))
	}
	run := b.Run(ctx, Job{
		Under: tool.Args(out), Pattern: strings.Join(patterns, "|"), Iterations: 1, Patience: patience,
		Flags: []string{fmt.Sprint("-test.count=", fullRun)},
		Env:   append(valgrind.Env(), "PERFVET_PLAN="+strings.Join(plan, " ")),
	})
	regions, all, err := readRegions(out)
	if err != nil {
		return err
	}
	ran := valgrind.Attribute(all, table)
	for i, t := range tasks {
		single, full := regions[[2]int{i, singleRun}], regions[[2]int{i, fullRun}]
		switch e := run.Find(t.Name); {
		case e == nil: // the process ended before its turn
		case e.Err != nil:
			counts[t.Name] = Count{Err: fmt.Errorf("under Valgrind: %w", e.Err)}
		case e.Lines < fullRun || single == nil || full == nil:
			counts[t.Name] = Count{Err: errors.New("under Valgrind it did not finish three runs in one process")}
		default:
			counts[t.Name] = Count{Lines: valgrind.Attribute(t.perOperation(single, full), table), Ran: ran}
		}
	}
	if run.Entries == nil {
		return run.Err
	}
	return nil
}

// readRegions returns the timed instructions by task and run, and all instructions.
func readRegions(file string) (timed map[[2]int]valgrind.Counts, all valgrind.Counts, err error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	timed, all = map[[2]int]valgrind.Counts{}, valgrind.Counts{}
	err = valgrind.Read(f, func(d valgrind.Dump) {
		all.Add(d.Counts, 1)
		var key [2]int
		var kind string
		switch _, err := fmt.Sscan(d.Label, &key[0], &key[1], &kind); {
		case err != nil, key[1] == warmingRun:
		case kind == "first" || timed[key] == nil:
			timed[key] = d.Counts // the timer was reset
		default:
			timed[key].Add(d.Counts, 1)
		}
	})
	return timed, all, err
}

// perOperation scales the runs of one iteration and of t.Iterations up to t.Of.
// Setup inside the timer then weighs what it does on the clock, and not what it
// does in a run as short as Valgrind's.
func (t Task) perOperation(single, full valgrind.Counts) valgrind.Counts {
	stretch := 1.0
	if t.Iterations > 1 {
		stretch = float64(t.Of-1) / float64(t.Iterations-1)
	}
	counts := valgrind.Counts{}
	counts.Add(full, stretch/float64(t.Of))
	counts.Add(single, (1-stretch)/float64(t.Of))
	return counts
}
