package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/measure/stats"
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
		if err := c.compare(ctx, r, append([]string{"HEAD^"}, packages...)...); err != nil {
			return err
		}
		if err := c.benchstat(ctx, r, "HEAD^", ".", packages); err != nil {
			return err
		}
	}
	return nil
}

// confirm times a commit against its parent at length, with no busy loop and none
// of perfvet's machinery: go test on each side in turn, over several layouts.
func (c *calibration) confirm(ctx context.Context, dir, commit, pattern, pkg string) error {
	const layouts = 10
	sides := [2]repo{repo(filepath.Join(c.dir, "base")), repo(filepath.Join(c.dir, "head"))}
	if err := errors.Join(sides[0].clone(ctx, repo(dir), commit+"^"), sides[1].clone(ctx, repo(dir), commit)); err != nil {
		return err
	}
	ratios := map[string][]float64{}
	for layout := range layouts {
		var times [2]map[string][]float64
		for turn := range 2 {
			side := (layout + turn) % 2
			var err error
			if times[side], err = sides[side].bench(ctx, "-bench="+pattern, fmt.Sprint("-ldflags=-s -w -randlayout=", 1+layout), pkg); err != nil {
				return err
			}
		}
		for name, base := range times[0] {
			if head := times[1][name]; head != nil {
				ratios[name] = append(ratios[name], head[0]/base[0])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ratios)) {
		r := ratios[name]
		fmt.Printf("%s: median %+.1f%%, from %+.1f%% to %+.1f%%\n", name, 100*(stats.Median(r)-1), 100*(slices.Min(r)-1), 100*(slices.Max(r)-1))
	}
	return nil
}
