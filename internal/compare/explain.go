package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/judge"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/run/symtab"
	"github.com/perfvet/perfvet/internal/run/valgrind"
)

// profileTime gives the profiler some 150 samples of the dearer side.
const profileTime = 1500 * time.Millisecond

// explain profiles both sides of a regression. Trouble with that is only
// noted, so that it never hides the regression.
func (t *trial) explain(ctx context.Context) {
	start := time.Now()
	var err error
	if t.Explanation, err = t.findExplanation(ctx); err != nil {
		t.Notes = append(t.Notes, "no profiles: "+t.suite.original(err).Error())
	}
	t.Spent += time.Since(start)
}

func (t *trial) findExplanation(ctx context.Context) (*Explanation, error) {
	// Times come first among the figures, so a count is explained only if no time rose.
	failed := t.Figures[slices.IndexFunc(t.Figures, func(f judge.Figure) bool { return f.Verdict == results.Fail })]
	if failed.Unit == results.Warm && t.instructionsRose(ctx) {
		return t.explainInstructions()
	}
	e, kind := &Explanation{Unit: results.Warm}, "cpu"
	if failed.Unit == results.Allocs || failed.Unit == results.Bytes {
		e.Unit, kind = failed.Unit, "allocs"
	}
	profiles, operations, err := t.takeProfiles(ctx, kind, failed)
	if err != nil {
		return nil, err
	}
	e.HotChanged = t.suite.hotChanged(profiles[head])
	var paths both[string]
	for _, s := range sides {
		for _, f := range profiles[s].Function {
			f.Filename = t.suite.tree(s).Original(f.Filename)
		}
		if paths[s], err = t.suite.profilePath(s, t.Package+"/"+t.Name, kind); err != nil {
			return nil, err
		}
		if err := profile.Write(paths[s], profiles[s]); err != nil {
			return nil, err
		}
		if e.Unit == results.Allocs { // weigh by objects, not bytes
			for _, sample := range profiles[s].Sample {
				sample.Value[1] = sample.Value[0]
			}
		}
	}
	e.BaseProfile, e.HeadProfile = paths[base], paths[head]
	for _, g := range profile.Grown(profiles[base], profiles[head], mostCulprits) {
		changed := slices.ContainsFunc(e.HotChanged, func(s profile.Share) bool { return s.Function == g.Function })
		e.Grown = append(e.Grown, Growth{Function: g.Function, Changed: changed, Base: g.Base / operations, Head: g.Variant / operations})
	}
	if e.Grown == nil {
		e.Hottest = profile.Hottest(profiles[head], 3)
	}
	return e, nil
}

// instructionsRose reports whether they are past the threshold too. It counts
// them first if the clock has shown the regression without them.
func (t *trial) instructionsRose(ctx context.Context) bool {
	for t.uncounted == nil && len(t.counts) < stats.FewestCounts {
		t.suite.count(ctx, []*trial{t})
	}
	t.Figures = t.judge.Figures()
	return slices.ContainsFunc(t.Figures, func(f judge.Figure) bool { return f.Unit == results.Instructions && f.Verdict == results.Fail })
}

// explainInstructions uses the counts that there are, which are exact.
func (t *trial) explainInstructions() (*Explanation, error) {
	var lines both[valgrind.Lines]
	var sources both[map[symtab.Place]source]
	var paths both[string]
	for _, s := range sides {
		var err error
		if paths[s], err = t.suite.profilePath(s, t.Package+"/"+t.Name, "instructions"); err != nil {
			return nil, err
		}
		lines[s], sources[s] = t.meanLines(s)
		// A profile holds whole numbers, and a line may run less than once an operation.
		if err := profile.Write(paths[s], lines[s].Profile(float64(max(t.iterations, 1)))); err != nil {
			return nil, err
		}
	}
	e := &Explanation{Unit: results.Instructions, BaseProfile: paths[base], HeadProfile: paths[head]}
	e.Grown, e.Lines = grownInstructions(lines, sources)
	return e, nil
}

// takeProfiles returns a profile of the same number of operations on each side.
// kind is "cpu" or "allocs".
func (t *trial) takeProfiles(ctx context.Context, kind string, failed judge.Figure) (profiles both[*profile.Profile], operations float64, err error) {
	dir, err := os.MkdirTemp(t.suite.scratch, "profiles")
	if err != nil {
		return profiles, 0, err
	}
	defer os.RemoveAll(dir)
	iterations := 1 // perftest scales its profiles to one episode
	if !t.isPerftest() {
		iterations = t.profileIterations(kind)
	}
	file := func(s side) string { return filepath.Join(dir, s.String()) }
	_, failure := t.runPair(ctx, host.Processor(), func(s side) bench.Job {
		job := bench.Job{Iterations: iterations}
		switch {
		case t.first[s].IsPerftest() && (failed.Unit == results.Cold || strings.HasSuffix(failed.Unit, results.CallsSuffix)):
			job.Env = []string{"PERFTEST_OUT=" + file(s), "PERFTEST_PROFILE=cold"}
		case t.first[s].IsPerftest():
			job.Env = []string{"PERFTEST_OUT=" + file(s), "PERFTEST_PROFILE=warm"}
		case t.isPerftest():
			// It has moved to or from perftest, and no profile of it would match the other.
		case kind == "cpu":
			job.Flags = []string{"-test.cpuprofile=" + file(s)}
		default:
			job.Flags = []string{"-test.memprofile=" + file(s), "-test.memprofilerate=1"}
		}
		return job
	})
	if failure != nil {
		return profiles, 0, failure.err
	}
	for _, s := range sides {
		name := file(s)
		if t.isPerftest() {
			if name, err = perftestProfile(name, t.names[s], kind); err != nil {
				return profiles, 0, err
			}
		}
		if profiles[s], err = profile.Read(name); err != nil {
			return profiles, 0, err
		}
	}
	return profiles, float64(iterations), nil
}

func (t *trial) profileIterations(kind string) int {
	if kind != "cpu" { // every allocation is recorded, which is slow
		return max(t.iterations/10, min(t.iterations, 20))
	}
	last := t.layouts[len(t.layouts)-1][0].Head
	each, _ := last.Value(results.Warm)
	// A benchmark that is mostly untimed has shorter runs, and so does its profile.
	most := float64(t.iterations) * float64(profileTime) / float64(DefaultBenchtime)
	return int(max(1, min(float64(profileTime)/each, most, mostIterations)))
}

// perftestProfile finds a benchmark's profile in what perftest kept in dir.
func perftestProfile(dir, benchmark, kind string) (string, error) {
	folder := filepath.Join(dir, "profiles")
	packages, _ := os.ReadDir(folder)
	if len(packages) == 0 {
		return "", errors.New("perftest left none")
	}
	return filepath.Join(folder, packages[0].Name(), fmt.Sprintf("%s.%s.pprof", results.FileName(benchmark), kind)), nil
}

// profilePath returns where to keep a profile, which must outlive the comparison.
func (c *comparison) profilePath(s side, name, kind string) (path string, err error) {
	if c.profiles = cmp.Or(c.profiles, c.Out); c.profiles == "" {
		if c.profiles, err = scratch.ForProfiles(""); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(c.profiles, s.String())
	return filepath.Join(dir, results.FileName(name)+"."+kind+".pprof"), os.MkdirAll(dir, 0o777)
}
