package compare

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/review"
	"github.com/perfvet/perfvet/internal/measure/results"
)

// measureAndReview gives the benchmarks their verdicts, and then reads the change beside them.
func (c *comparison) measureAndReview(ctx context.Context, suites []*suite) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r, err := c.startReview(ctx)
	if err != nil {
		return err
	}
	defer r.Wait()
	defer cancel() // before the wait, if measuring fails
	if err := c.measure(ctx, slices.Clone(suites)); err != nil {
		return err
	}
	return c.finishReview(ctx, r, suites)
}

func (c *comparison) startReview(ctx context.Context) (*review.Review, error) {
	var sites both[review.Site]
	for _, s := range sides {
		if c.tools[s] == nil {
			sites[s] = review.Site{Dir: c.tree(s).Root()} // the go command fails there, as it has before
			continue
		}
		sites[s] = review.Site{Dir: c.site(s).Dir, Env: c.site(s).Env, RunEnv: c.runEnv(s)}
		for _, p := range c.Patterns {
			sites[s].Patterns = append(sites[s].Patterns, c.tree(s).Pattern(p))
		}
	}
	return review.Start(ctx, review.Config{
		Options: c.Review, Trees: c.trees, Changes: c.changes, Base: sites[base], Head: sites[head], Tags: c.Tags, Bench: c.Bench, Skip: c.Skip,
		Partial:  !c.Shard.Whole() || strings.Trim(c.Bench.String(), ".*") != "",
		Patience: c.patience(), Progress: c.Progress,
	})
}

func (c *comparison) finishReview(ctx context.Context, r *review.Review, suites []*suite) error {
	var packages []*review.Package
	outcomes := map[*review.Benchmark]*Outcome{}
	for _, s := range suites {
		if s.builds[head] == nil {
			continue // it has no benchmarks at the head
		}
		p := &review.Package{Path: s.path(), Dir: s.packages[head].Dir, Build: s.builds[head]}
		if s.packages[base] != nil {
			p.BasePath = s.packages[base].ImportPath
		}
		for _, o := range c.report.Outcomes {
			if b := s.forReview(o); b != nil {
				p.Benchmarks, outcomes[b] = append(p.Benchmarks, b), o
			}
		}
		packages = append(packages, p)
	}
	r.Partial = r.Partial || c.report.Count(Broken) > 0
	result, err := r.Finish(ctx, packages)
	for b, o := range outcomes {
		o.Findings, o.BreakEven, o.Caveat = b.Findings, b.BreakEven, b.Caveat
		o.Notes, o.Improved = append(o.Notes, b.Notes...), o.Improved && !b.Hollow
	}
	c.report.Dir, c.report.Untimed = c.Dir, result.Untimed
	c.report.Warnings = append(c.report.Warnings, result.Warnings...)
	return err
}

// forReview describes an outcome of this suite that runs at the head. For any other it returns nil.
func (s *suite) forReview(o *Outcome) *review.Benchmark {
	if o.Package != s.path() || slices.Contains([]Status{Removed, Skipped, Broken}, o.Status) {
		return nil
	}
	b := &review.Benchmark{Name: o.Name, Touched: o.Status != Identical, Ratio: 1}
	if o.Status != Added && o.Status != BrokenAtBase {
		b.BaseName = cmp.Or(o.Was, o.Name)
	}
	for _, f := range o.Figures {
		// Instructions, if counted, are the steadier of the two.
		if f.Base > 0 && (f.Unit == results.Instructions || f.Unit == results.Warm && b.Ratio == 1) {
			b.Ratio = f.Head / f.Base
		}
	}
	// Allocations or the budget may end a trial before the clock has shown a gain that is plain.
	b.Faster = o.Improved || o.Status != Passed && b.Ratio < 0.5
	for _, t := range s.trials {
		if t.Outcome == o {
			b.Opened = slices.Concat(t.census[base].Opened, t.census[head].Opened)
		}
	}
	return b
}
