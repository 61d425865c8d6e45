package driver

import (
	"context"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/lint/load"
	"github.com/perfvet/perfvet/internal/lint/program"
	"github.com/perfvet/perfvet/internal/lint/reach"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

// This file serves the last users of package program, and goes with it.

func (l *linter) program(ctx context.Context, path string, runs []*runner) *program.Program {
	needs := func(a *analysis.Analyzer) bool { return slices.Contains(a.Requires, program.Analyzer) }
	if !slices.ContainsFunc(l.analyzers, needs) {
		return nil
	}
	l.legacyOnce.Do(func() {
		var pkgs []*summary.Package
		for _, p := range l.graph.Production {
			if u, err := l.graph.Check(ctx, p); err == nil {
				pkgs = append(pkgs, summary.Production(legacySource(u)))
			}
		}
		l.legacy = program.NewProduction(pkgs, func(p *summary.Package) bool { return !l.app && reach.Importable(p) })
	})
	var tests []*summary.Package
	for _, r := range runs {
		tests = append(tests, summary.Tests(legacySource(r.Unit), r.model))
	}
	return program.New(l.legacy, path, tests...)
}

func legacySource(u *load.Unit) summary.Source {
	src, _ := sourceOf(u)
	return summary.Source(src)
}
