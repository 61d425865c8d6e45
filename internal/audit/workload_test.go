package audit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/testutil/cpuprofile"
)

// judgeUnder runs the benchmarks in dir once, and returns a function that judges them under some profiles.
func judgeUnder(t *testing.T, dir string) func(profiles ...string) *Report {
	c, tool := Config{Dir: dir, Parallel: 2}, gocmd.Config{Dir: dir}
	pkgs, err := collect.List(t.Context(), collect.Config{Go: tool, Parallel: c.Parallel})
	require.NoError(t, err)
	binary, err := pkgs[0].Build(t.Context())
	require.NoError(t, err)
	t.Cleanup(binary.Release)
	pa := &packageAudit{auditor: &auditor{Config: c, source: newSource(t.Context(), c)}, pkg: pkgs[0], binary: binary}
	traces := pa.run(t.Context(), pkgs[0].Benchmarks)
	return func(profiles ...string) *Report {
		pa.Profiles, pa.timed = profiles, map[string]bool{}
		pa.workload, err = pa.readWorkload(t.Context(), tool, pkgs)
		require.NoError(t, err)
		pa.ran(traces)
		pa.results = map[*collect.Package][]Result{pkgs[0]: pa.judge(t.Context(), traces, traces)}
		return pa.report(pkgs)
	}
}

// record runs the command of the module in dir, and returns the folder of its counts.
func record(t *testing.T, dir string, args ...string) (counts string) {
	counts = t.TempDir()
	goCommand(t, dir, "GOCOVERDIR="+counts, append([]string{"run", "-cover", "-covermode=count", "./cmd/send"}, args...)...)
	return counts
}

func goCommand(t *testing.T, dir, env string, args ...string) {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
}

func TestWayThatInputChooses(t *testing.T) {
	dir, archive := unpack(t, "input.txtar")
	report := judgeUnder(t, dir)(record(t, dir))
	check(t, archive, report.Results)

	var unused strings.Builder
	require.NoError(t, report.WriteUnused(&unused))
	assert.Equal(t, `these say which way they time, so it is no fault that the workload goes another:
	example.com/tunnel BenchmarkMarkJumps: times a part of tunnel.Window.Mark, which the workload never runs
	example.com/tunnel BenchmarkPrintRTL: times a part of tunnel.Printer.Print, which the workload never runs
	example.com/tunnel BenchmarkReadV6: times tunnel.readV6, which the workload never runs
	example.com/tunnel BenchmarkSealPortable: times a part of tunnel.Seal, which the workload never runs
	example.com/tunnel BenchmarkWindowGap: times a part of tunnel.Window.Mark, which the workload never runs
`, unused.String())
}

func TestWorkload(t *testing.T) {
	dir, archive := unpack(t, "workload.txtar")
	same, other := record(t, dir, "same"), record(t, dir, "other")
	text := filepath.Join(t.TempDir(), "other.txt")
	goCommand(t, dir, "", "tool", "covdata", "textfmt", "-i="+other, "-o="+text)
	under := judgeUnder(t, dir)
	checks := func(r *Report) map[string]string {
		found := map[string]string{}
		for _, f := range r.Findings {
			found[f.Benchmark] = f.Check
		}
		return found
	}

	check(t, archive, under(other).Results)
	assert.Equal(t, under(other).Findings, under(text).Findings, "a folder and its text")
	assert.Equal(t, map[string]string{"BenchmarkQuote": "warmonly"}, checks(under()), "with no workload")
	assert.Empty(t, checks(under(same)), "a workload clears a suspicion")
	assert.NotContains(t, checks(under(same, other)), "BenchmarkUnique", "workloads add up")

	counts, err := os.ReadFile(text)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(text, []byte(strings.Replace(string(counts), "mode: count", "mode: set", 1)), 0o666))
	inSetMode := checks(under(text))
	assert.Equal(t, "stalepath", inSetMode["BenchmarkUnique"])
	assert.NotContains(t, inSetMode, "BenchmarkMatch", "set mode shows no rates")
	assert.NotContains(t, inSetMode, "BenchmarkRate")
}

const hashing = "main.main example.com/mail.Unique example.com/mail.byHash example.com/mail.compact[go.shape.int] runtime.growslice"

func TestCPUProfile(t *testing.T) {
	dir, archive := unpack(t, "profile.txtar")
	judge := judgeUnder(t, dir)
	under := func(p *pprof.Profile) *Report {
		require.NoError(t, profile.Write(filepath.Join(dir, "cmd", "send", "default.pgo"), p))
		return judge()
	}
	report := under(cpuprofile.Of(map[string]int64{
		hashing: 600,
		"main.main main.deliver.func1 syscall.Write": 100,
		"example.com/mail.(*Queue).Flush":            200,
		"runtime.gcBgMarkWorker":                     100,
	}))
	check(t, archive, report.Results)
	require.Len(t, report.Findings, 1)
	assert.Contains(t, report.Findings[0].Message, "fair evidence: they take under 0.38% of the package's time")

	var text strings.Builder
	report.Coverage.Files = []string{"default.pgo"}
	require.NoError(t, report.WriteCoverage(&text))
	assert.Equal(t, `the audited benchmarks cover 60% of production time (67% of the time in this module's code)
	1,000 samples in default.pgo
hot in production, and timed by no audited benchmark:
	  20%  example.com/mail.Queue.Flush
	  10%  example.com/mail/cmd/send.deliver
`, text.String())

	assert.Empty(t, under(cpuprofile.Of(map[string]int64{hashing: 29})).Findings, "too few samples to tell")
	assert.Empty(t, under(cpuprofile.Of(map[string]int64{"example.com/mail.compact runtime.growslice": 1000})).Findings,
		"stacks that are cut below the function")
	assert.Empty(t, under(cpuprofile.Of(map[string]int64{
		"example.com/mail.byHash runtime.growslice runtime.mallocgc": 500, "runtime.growslice runtime.mallocgc runtime.nextFree": 500,
	})).Findings, "stacks that are cut inside the runtime")
}
