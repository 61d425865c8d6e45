package audit

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/measure/profile"
)

// cpuProfile returns a profile with so many samples of each stack, which is
// written outermost first.
func cpuProfile(stacks map[string]int64) *pprof.Profile {
	cpu := &pprof.ValueType{Type: "cpu", Unit: "nanoseconds"}
	p := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "samples", Unit: "count"}, cpu}, PeriodType: cpu, Period: 1e7}
	for stack, n := range stacks {
		sample := &pprof.Sample{Value: []int64{n, n * p.Period}}
		for name := range strings.FieldsSeq(stack) {
			id := uint64(len(p.Function) + 1)
			fn := &pprof.Function{ID: id, Name: name}
			loc := &pprof.Location{ID: id, Line: []pprof.Line{{Function: fn}}}
			p.Function, p.Location = append(p.Function, fn), append(p.Location, loc)
			sample.Location = append([]*pprof.Location{loc}, sample.Location...)
		}
		p.Sample = append(p.Sample, sample)
	}
	return p
}

const hashing = "main.main example.com/mail.Unique example.com/mail.byHash example.com/mail.compact[go.shape.int] runtime.growslice"

func TestProfile(t *testing.T) {
	dir, archive := unpack(t, "profile.txtar")
	require.NoError(t, profile.Write(filepath.Join(dir, "cmd", "send", "default.pgo"), cpuProfile(map[string]int64{
		hashing: 600,
		"main.main main.deliver.func1 syscall.Write": 100,
		"example.com/mail.(*Queue).Flush":            200,
		"runtime.gcBgMarkWorker":                     100,
	})))
	report, err := Run(t.Context(), Config{Dir: dir, Parallel: 2})
	require.NoError(t, err)
	check(t, archive, report)
	require.Len(t, report.Findings, 1)
	assert.Contains(t, report.Findings[0].Message, "fair evidence: they take under 0.38% of the package's time")

	var text strings.Builder
	report.Coverage.Files = []string{"default.pgo"}
	require.NoError(t, report.Coverage.Write(&text))
	assert.Equal(t, `the audited benchmarks cover 60% of production time (67% of the time in this module's code)
	1,000 samples in default.pgo
hot in production, and timed by no audited benchmark:
	  20%  example.com/mail.Queue.Flush
	  10%  example.com/mail/cmd/send.deliver
`, text.String())
}

func TestReadingProfiles(t *testing.T) {
	dir, _ := unpack(t, "profile.txtar")
	_, suites, err := survey(t.Context(), Config{Dir: dir})
	require.NoError(t, err)
	file := filepath.Join(dir, "cpu.pprof")
	load := func(p *pprof.Profile) (*production, error) {
		require.NoError(t, profile.Write(file, p))
		return loadProduction(file, suites)
	}

	heap := cpuProfile(map[string]int64{hashing: 1})
	heap.SampleType, heap.PeriodType = []*pprof.ValueType{{Type: "inuse_objects"}, {Type: "inuse_space"}}, nil
	for want, p := range map[string]*pprof.Profile{
		"not a CPU profile: it measures inuse_objects, inuse_space": heap,
		"has no samples":                       cpuProfile(nil),
		"from another program: none of its 9 ": cpuProfile(map[string]int64{"main.main main.serve other.org/lib.F": 9}),
		"from another program: none of its 8 ": cpuProfile(map[string]int64{"main.main other.org/lib.F": 8}),
	} {
		_, err := load(p)
		require.ErrorContains(t, err, want)
	}

	few, err := load(cpuProfile(map[string]int64{hashing: minSamples - 1}))
	require.NoError(t, err)
	assert.False(t, few.avoids(few.index.Func("example.com/mail.bySort")), "too few samples to tell")

	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	for _, data := range [][]byte{nil, []byte("not a profile\n"), whole[:len(whole)/2]} {
		require.NoError(t, os.WriteFile(file, data, 0o666))
		_, err = loadProduction(file, suites)
		require.ErrorContains(t, err, "is not a profile, or is corrupt")
	}
	_, err = loadProduction(filepath.Join(dir, "absent"), suites)
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestOversizedProfileIsRefused(t *testing.T) {
	const limit = 1 << 20
	p := cpuProfile(map[string]int64{hashing: 1})
	p.Comments = []string{strings.Repeat("x", limit)}
	for name, write := range map[string]func(io.Writer) error{"zipped": p.Write, "plain": p.WriteUncompressed} {
		var data bytes.Buffer
		require.NoError(t, write(&data))
		file := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(file, data.Bytes(), 0o666))
		_, err := readProfile(file, limit)
		require.ErrorContains(t, err, "at most 1 MiB", name)
		_, err = readProfile(file, 2*limit)
		require.NoError(t, err, name)
	}
}
