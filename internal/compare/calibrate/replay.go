package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfvet/perfvet/internal/compare"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// replay compares each of the latest commits of a repository with its parent, in a clone.
func (c *calibration) replay(ctx context.Context, dir, commits string, packages []string) error {
	r := repo(filepath.Join(c.dir, "head"))
	if err := r.clone(ctx, repo(dir), "HEAD"); err != nil {
		return err
	}
	list, err := r.exec(ctx, "git", "rev-list", "--first-parent", "--max-count="+commits, "HEAD")
	if err != nil {
		return err
	}
	for commit := range strings.FieldsSeq(string(list)) {
		if _, err := r.exec(ctx, "git", "checkout", "--detach", commit); err != nil {
			return err
		}
		log.Printf("commit %.12s", commit)
		outcomes, err := c.compare(ctx, r, append([]string{"HEAD^"}, packages...)...)
		if err != nil {
			return err
		}
		for _, o := range outcomes {
			// Allocations are exact, and need no second opinion.
			if o.Verdict == compare.Regressed && o.DecidedBy != stats.ByAllocations {
				if err := c.confirm(ctx, r, o); err != nil {
					return err
				}
			}
		}
		if err := c.benchstat(ctx, r, "HEAD^", ".", packages); err != nil {
			return err
		}
	}
	return nil
}

// confirm times a regression at length, with no busy loop and none of perfvet's
// machinery: go test on each side in turn, over several layouts.
func (c *calibration) confirm(ctx context.Context, head repo, o outcome) error {
	const layouts = 10
	base := repo(filepath.Join(c.dir, "base"))
	defer os.RemoveAll(string(base))
	if err := base.clone(ctx, head, "HEAD^"); err != nil {
		return err
	}
	var ratios []float64
	for layout := range layouts {
		var seconds [2]float64
		for turn := range 2 {
			side := (layout + turn) % 2
			times, err := []repo{base, head}[side].bench(ctx, "-bench="+testname.Pattern(o.name()), fmt.Sprint("-ldflags=-randlayout=", 1+layout), o.Package)
			if err != nil {
				return err
			}
			for _, t := range times {
				seconds[side] += t[0]
			}
		}
		ratios = append(ratios, seconds[1]/seconds[0])
	}
	change := stats.Median(ratios) - 1
	log.Printf("    long timing of %s: %+.1f%%", o.name(), 100*change)
	if c.checked++; change > compare.DefaultThreshold {
		c.confirmed++
	}
	return nil
}
