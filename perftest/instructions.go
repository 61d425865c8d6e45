package perftest

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A scope says what a process under Valgrind counts.
type scope struct {
	phase string
	warm  int // the mean of so many warm episodes, or for 0 the cold one
}

func (m metric) scope() scope {
	if m.warm {
		return scope{m.phase, 1}
	}
	return scope{m.phase, 0}
}

// instructions returns the mean of the processes that have counted a scope, by line.
func (m *measurement) instructions(a *arm, s scope) (valgrind.Lines, error) {
	if err := m.countInstructions([]*arm{a}, s, 1); err != nil {
		return nil, err
	}
	mean := valgrind.Lines{}
	for _, lines := range a.instructions[s] {
		for place, n := range lines {
			mean[place] += n / float64(len(a.instructions[s]))
		}
	}
	return mean, nil
}

// totals returns the instructions of each process that has counted a scope.
func (a *arm) totals(s scope) (totals []float64) {
	for _, lines := range a.instructions[s] {
		totals = append(totals, lines.Total())
	}
	return totals
}

// sideBySide is how many processes count at once. Load changes no count, but
// each may take 1 GiB, since its collector is off.
const sideBySide = 4

// countInstructions sees to it that so many processes have counted each of arms.
func (m *measurement) countInstructions(arms []*arm, s scope, processes int) error {
	type job struct {
		arm     *arm
		command child.Command
		lines   valgrind.Lines
	}
	var jobs []*job
	for _, a := range arms {
		for range processes - len(a.instructions[s]) {
			c, err := m.valgrindCommand(a, s)
			if err != nil {
				return err
			}
			jobs = append(jobs, &job{arm: a, command: c})
		}
	}
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for _, j := range jobs {
		group.Go(func() (err error) {
			j.lines, err = j.arm.runValgrind(j.command, s)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("under Valgrind: %w", err)
	}
	for _, j := range jobs {
		j.arm.instructions[s] = append(j.arm.instructions[s], j.lines)
	}
	return nil
}

// startUp is about how long Valgrind takes to start.
const startUp = time.Second

func (m *measurement) valgrindCommand(a *arm, s scope) (child.Command, error) {
	tool, err := valgrind.Find()
	if err != nil {
		return child.Command{}, err
	}
	if err := m.usePlainBuild(); err != nil {
		return child.Command{}, fmt.Errorf("counting instructions without %s: %w", slowingFlag(), err)
	}
	c, err := m.command(a, episode.Instructions)
	c.Valgrind, c.Phase = tool, s.phase
	// The limits are for code at its own speed.
	c.Limit = max(c.Limit, min(valgrind.Slowdown*(c.Limit+startUp), m.timeLeft()/2))
	c.Startup = max(c.Startup, c.Limit)
	return c, err
}

func (a *arm) runValgrind(c child.Command, s scope) (valgrind.Lines, error) {
	p, err := child.Start(c)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	if s.warm > 0 {
		// Valgrind is quicker until it first counts.
		if _, err := a.run(p, child.Request{Mode: episode.Time}); err != nil {
			return nil, err
		}
	}
	episodes := max(s.warm, 1)
	for range episodes {
		if _, err := a.run(p, child.Request{Mode: episode.Instructions, Duration: a.counts.at(s.warm > 0).Lingered}); err != nil {
			return nil, err
		}
	}
	counts, err := p.Instructions(1 / float64(episodes))
	if err != nil {
		return nil, err
	}
	return attribute(counts, c.Binary)
}

// symbols holds the table of each binary, by its path. A table is for one goroutine at a time.
var symbols = struct {
	sync.Mutex
	tables map[string]*symtab.Table
}{tables: map[string]*symtab.Table{}}

// attribute returns a binary's counts by line, without those of the harness.
func attribute(counts valgrind.Counts, binary string) (valgrind.Lines, error) {
	symbols.Lock()
	defer symbols.Unlock()
	if symbols.tables[binary] == nil {
		table, err := symtab.Read(binary)
		if err != nil {
			return nil, err
		}
		symbols.tables[binary] = table
	}
	lines := valgrind.Attribute(counts, symbols.tables[binary])
	maps.DeleteFunc(lines, func(l symtab.Place, _ float64) bool { return funcname.InHarness(l.Function, l.File) })
	return lines, nil
}
