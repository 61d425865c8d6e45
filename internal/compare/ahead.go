package compare

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/host"
)

// This file does work ahead of its turn, on processors that would be idle. What
// fails here is done again in its turn, alone, and only then reported.

const (
	linkedTogether = 16 // packages, which bounds the disk that their binaries take
	mostAbreast    = 4  // duets

	// lightRun is too little CPU time for a process to fill much memory.
	lightRun = 200 * time.Millisecond
)

// linkAhead finds the change's impact on some suites, and links their first layout.
func (c *comparison) linkAhead(ctx context.Context, suites []*suite) {
	layout := newLayout()
	var wanted both[[]string]
	for _, s := range suites {
		s.layout, s.impact = layout, c.changes.On(s.builds[base], s.builds[head])
		if s.builds[head] == nil || !slices.ContainsFunc(s.matches, match.common) {
			continue
		}
		wanted[head] = append(wanted[head], s.packages[head].ImportPath)
		if s.builds[base] != nil && c.baseErr == nil && (s.impact.Whole != nil || s.impact.Touches()) {
			wanted[base] = append(wanted[base], s.packages[base].ImportPath)
		}
	}
	for _, side := range sides { // in turn, since they share what a cold cache lacks
		if wanted[side] == nil {
			continue
		}
		c.Progress("building the %s", side)
		files := c.tools[side].LinkMany(ctx, c.site(side), wanted[side], layout, filepath.Join(c.scratch, fmt.Sprint(side, layout)))
		for _, s := range suites {
			if p := s.packages[side]; p != nil {
				s.ahead[side] = files[p.ImportPath]
			}
		}
	}
}

// linkMeanwhile links the layouts that a short look still needs while f, which must time nothing, runs.
func (s *suite) linkMeanwhile(ctx context.Context, f func()) {
	var wg sync.WaitGroup
	wg.Go(func() {
		for range stats.ShortLook - s.rounds - len(s.spares) {
			if s.linkSpare(ctx) != nil {
				return
			}
		}
	})
	f()
	wg.Wait()
}

// divide returns trials in one group or two, which may be counted at once.
func divide(trials []*trial) [][]*trial {
	const worthAProcess = 8
	if len(trials) < worthAProcess {
		return [][]*trial{trials}
	}
	var groups [2][]*trial
	var costs [2]time.Duration
	for _, t := range trials {
		i := 0
		if t.isSociable() && costs[1] < costs[0] {
			i = 1
		}
		groups[i], costs[i] = append(groups[i], t), costs[i]+t.countCost()
	}
	return groups[:]
}

// sampleAbreast runs the first pair of this layout for those trials that can
// have it beside others: a duet needs only one processor.
func (s *suite) sampleAbreast(ctx context.Context, trials []*trial) {
	processors := host.Processors()
	processors = processors[:min(len(processors), runtime.GOMAXPROCS(0), mostAbreast)]
	queue := make(chan *trial, len(trials))
	for _, t := range trials {
		if t.isSociable() {
			queue <- t
		}
	}
	if close(queue); len(queue) < 2 || len(processors) < 2 {
		return
	}
	s.Progress("%s: layout %d of %d benchmarks", s.path(), s.rounds, len(queue))
	var wg sync.WaitGroup
	for _, processor := range processors {
		wg.Go(func() {
			for t := range queue {
				start := time.Now()
				if pair, failed := t.timePair(ctx, processor); failed == nil {
					t.ahead, t.aheadTook = &pair, time.Since(start)
				}
			}
		})
	}
	wg.Wait()
}

// isSociable reports whether the trial may run beside those of other benchmarks.
// One that opens a file of its copy might meet them there.
func (t *trial) isSociable() bool {
	return t.duet && !t.isPerftest() && !slices.ContainsFunc(sides[:], func(s side) bool {
		isOwn := func(path string) bool {
			_, copied := t.suite.tree(s).Name(path)
			return copied || strings.HasPrefix(path, t.suite.temp(s))
		}
		return t.costs[s].usedFirst > float64(lightRun) || slices.ContainsFunc(t.census[s].Opened, isOwn)
	})
}
