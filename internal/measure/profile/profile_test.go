package profile

import (
	"bytes"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// made builds a CPU profile from counts of stacks written "label: outer inner".
// Functions of package p_test are in a test file.
func made(stacks map[string]int64) *Profile {
	p := &Profile{Period: 1, PeriodType: &pprof.ValueType{}, SampleType: []*pprof.ValueType{{Type: "samples"}, {Type: "cpu"}}}
	for text, n := range stacks {
		label, stack, _ := strings.Cut(text, ": ")
		s := &pprof.Sample{Value: []int64{n, n}}
		if label != "" {
			s.Label = map[string][]string{PhaseLabel: {label}}
		}
		for name := range strings.FieldsSeq(stack) {
			pkg, _, _ := strings.Cut(name, ".")
			f := &pprof.Function{ID: uint64(len(p.Function) + 1), Name: name, Filename: pkg + ".go"}
			loc := &pprof.Location{ID: f.ID, Line: []pprof.Line{{Function: f}}}
			p.Function, p.Location, s.Location = append(p.Function, f), append(p.Location, loc), append([]*pprof.Location{loc}, s.Location...)
		}
		p.Sample = append(p.Sample, s)
	}
	return p
}

func TestSummaries(t *testing.T) {
	p := made(map[string]int64{
		"a: testing.tRunner p_test.f p.Load p.load re.Compile re.a runtime.mallocgc": 4,
		"a: testing.tRunner p_test.f p.Load p.load re.Compile re.b":                  3,
		"a: testing.tRunner p_test.f p.Load p.load re.Compile re.c":                  3,
		"a: testing.tRunner p_test.f p.Match":                                        5,
		": runtime.gcBgMarkWorker runtime.scanobject":                                5,
	})
	assert.Equal(t, []Share{{"p.Match", 0.25}, {"runtime.gcBgMarkWorker", 0.25}, {"re.a", 0.2}}, Hottest(p, 3))
	assert.Equal(t, []Share{{"p.Load", 0.5}, {"re.Compile", 0.5}}, HotPath(p))
}

func TestGrownIgnoresNoiseAndTheArmsThemselves(t *testing.T) {
	base := made(map[string]int64{"a: testing.tRunner p_test.base p.Match": 200})
	variant := made(map[string]int64{"a: testing.tRunner p_test.variant p.Match": 210, "a: testing.tRunner p_test.variant p.Sort": 40})
	Rescale(base, 2000)
	Rescale(variant, 2500)
	assert.Equal(t, []Growth{{"p.Sort", 0, 400}}, Grown(base, variant, 5))
}

func TestScenarioCPULeavesSetupOut(t *testing.T) {
	var b bytes.Buffer
	require.NoError(t, made(map[string]int64{
		"build: testing.tRunner p.Build": 10, Setup + ": testing.tRunner p.Load": 20, Setup + ": p.worker": 10, ": runtime.gcBgMarkWorker": 8,
	}).Write(&b))
	for workers, want := range map[bool]int{false: 10 + 2, true: 20 + 4} {
		p, err := ScenarioCPU(b.Bytes(), workers)
		require.NoError(t, err)
		assert.Equal(t, want, Samples(p))
	}
}
