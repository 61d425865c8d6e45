package review

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/audit/workload"
	"github.com/perfvet/perfvet/internal/compare/change"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
)

// A Function is one that the change edits or adds.
type Function struct {
	Package string // its import path
	Name    string // as in "store.Index.Get"
	finding.Position
	Share float64 // of production's profile, callees included; 0 if there is none
}

// findUntimed lists the changed functions that no benchmark times.
func (r *Review) findUntimed(ctx context.Context) {
	edited := slices.DeleteFunc(r.edits.production(), func(d edit) bool { return !d.IsFunc || d.Head.File == "" })
	if r.off(Untimed) || r.Partial || len(edited) == 0 {
		return
	}
	m, err := r.headCode()
	if err != nil {
		r.warn("changed code that no benchmark times is not listed: %v", err)
		return
	}
	timed, unknown := r.timed(ctx)
	for _, d := range edited {
		pkg, built := m.Holding(d.Head.File)
		name := strings.NewReplacer("(*", "", ")", "").Replace(d.Name)
		links := func(p *Package) bool { return p.links(pkg.Path) }
		switch {
		case !built, timed[d.Head], slices.ContainsFunc(unknown, links):
		case !m.Matches(pkg.Path) && !slices.ContainsFunc(r.packages, links): // its own benchmarks were not asked for
		case pkg.SupportsTests(), fault.SupportsTests(name, d.Head.File), isGenerated(d.Head.File):
		default:
			at := d.nearest(d.Head.Start)
			at.File = r.original(at.File)
			r.result.Untimed = append(r.result.Untimed, Function{pkg.Path, pkg.Name + "." + name, at, r.share(pkg.Path + "." + name)})
		}
	}
	slices.SortStableFunc(r.result.Untimed, func(a, b Function) int { return cmp.Compare(b.Share, a.Share) })
}

// timed returns the changed declarations that some benchmark times, and the
// packages with a benchmark that the change may touch and that cannot be counted.
func (r *Review) timed(ctx context.Context) (timed map[change.Span]bool, unknown []*Package) {
	timed = map[change.Span]bool{}
	for _, p := range r.packages {
		for _, b := range p.Benchmarks {
			if !b.Touched {
				continue
			}
			var traces []*collect.Trace
			if fn := r.head.function(ctx, p, b.Name); fn != nil {
				traces = r.head.run(ctx, p, fn)
			}
			if traces == nil || slices.ContainsFunc(traces, func(t *collect.Trace) bool { return t.Status == collect.Failed || t.Status == collect.Scenario }) {
				unknown = append(unknown, p)
			}
			for _, t := range traces {
				for _, fn := range slices.Concat(t.First.Funcs(), t.Later.Funcs()) {
					if d := r.edits.at(fn.File.Path, fn.Line); d != nil {
						timed[d.Head] = true
					}
				}
			}
		}
	}
	return timed, unknown
}

func isGenerated(name string) bool {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

// share returns the part of production's work that is done in the function id.
func (r *Review) share(id string) (share float64) {
	switch w := r.workload; {
	case w == nil:
	case w.Sampled != nil:
		for fn, ticks := range w.Sampled.Under {
			if fn.ID() == id {
				share += ticks / w.Sampled.All
			}
		}
	case w.Counted != nil:
		for b, runs := range w.Counted.Runs {
			if b.Func.ID() == id {
				share += runs * float64(b.Stmts) / w.Counted.Statements
			}
		}
	}
	return share
}

// readProfiles reads the profiles that the user names, or else each command's
// default.pgo. Production is likelier to have run the base, so that is tried first.
func (r *Review) readProfiles(ctx context.Context) (err error) {
	for _, name := range r.Profiles {
		if _, err := os.Stat(name); err != nil {
			return fmt.Errorf("-profile: %w", err)
		}
	}
	if r.off(Untimed) || r.Partial || len(r.edits.production()) == 0 || r.Profiles == nil && !hasDefaultProfile(r.Trees.Head.Root()) {
		return nil
	}
	for _, site := range []Site{r.Base, r.Head} {
		if r.workload, err = r.readWorkload(ctx, site); r.workload != nil {
			return nil
		}
	}
	if err != nil && r.Profiles != nil {
		return fmt.Errorf("-profile: %s", r.original(err.Error()))
	}
	return nil // a default.pgo that cannot be read only leaves the list unranked
}

func hasDefaultProfile(root string) (found bool) {
	_ = filepath.WalkDir(root, func(_ string, entry os.DirEntry, err error) error { // what cannot be read holds none
		found = found || err == nil && entry.Name() == "default.pgo"
		return nil
	})
	return found
}

func (r *Review) readWorkload(ctx context.Context, site Site) (*workload.Workload, error) {
	tested, err := collect.List(ctx, collect.Config{Go: r.goAt(site), Patterns: site.Patterns})
	if err != nil || len(tested) == 0 {
		return nil, err
	}
	listed, err := tested[0].Module(ctx)
	if err != nil {
		return nil, err
	}
	var module []workload.Package
	for _, p := range listed {
		module = append(module, workload.Package{Path: p.Path, Name: p.Name, Dir: p.Dir, Files: p.Files})
	}
	return workload.Load(ctx, r.goAt(site), r.Profiles, module)
}
