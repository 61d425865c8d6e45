package llm

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/perftest"
)

// BenchmarkSweep times the first token, and the tokens after it, at each length
// of context. docs/kernels/llm.md lists its settings.
func BenchmarkSweep(b *testing.B) { sweep(b, os.Getenv) }

// A point is one row of the sweep.
type point struct {
	Model   string `perftest:"model"`
	Mode    string `perftest:"mode"`
	CL      int    `perftest:"cl"`
	PP      int    `perftest:"pp"`
	TG      int    `perftest:"tg"`
	Threads int    `perftest:"threads"`
}

func sweep(tb testing.TB, getenv func(string) string) {
	s, err := readSettings(getenv)
	require.NoError(tb, err)
	points, notes := s.points()
	for _, note := range notes {
		// Not tb.Log, which a benchmark with sub-benchmarks shows only under -v.
		fmt.Fprintln(os.Stderr, note)
	}
	require.NotEmpty(tb, points, "no length in LLM_CONTEXTS has room for a prompt")

	stopped := tb.Failed
	perftest.Sweep(tb, points, func(tb testing.TB, p point) {
		if stopped() {
			tb.Skip("an earlier point failed")
		}
		w := s.workload(p)
		r := perftest.Run(tb, w.scenario)
		// Cold figures: those of a fresh process, after the workload's own warm-up.
		m := measured{
			prefill: time.Duration(r.Value(perftest.Time().In("prefill"))),
			decode:  time.Duration(r.Value(perftest.Time().In("decode"))),
			peakRSS: r.Value(perftest.PeakRSS()),
		}
		for _, f := range m.figures(w) {
			r.Report(f.value, f.unit)
		}
	})
}

// points returns the sweep in order, and a note for each point that it skips.
func (s settings) points() (points []point, notes []string) {
	modes := []struct {
		name string
		tg   int
	}{{"decode_heavy", s.decodeTG}, {"prefill_ttft", s.ttftTG}}
	for _, cl := range s.contexts {
		for _, mode := range modes {
			if cl <= mode.tg {
				notes = append(notes, fmt.Sprintf("skipping %s at cl=%d: tg=%d leaves no room for a prompt", mode.name, cl, mode.tg))
				continue
			}
			points = append(points, point{s.model, mode.name, cl, cl - mode.tg, mode.tg, s.threads})
		}
	}
	return points, notes
}

func (s settings) workload(p point) workload {
	return workload{config: s.config, context: p.CL, threads: p.Threads, pp: p.PP, tg: p.TG, runs: s.runs, pause: s.pause}
}

// measured is what a point's episode took, over all its runs.
type measured struct {
	prefill, decode time.Duration
	peakRSS         float64 // bytes
}

type figure struct {
	unit  string
	value float64
}

func (m measured) figures(w workload) []figure {
	ms := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) / float64(w.runs) }
	kb := func(bytes float64) float64 { return math.Ceil(bytes / 1024) }
	return []figure{
		{"ttft_ms", ms(m.prefill)},
		{"prefill_ms", ms(m.prefill)},
		{"decode_ms", ms(m.decode)},
		{"decode_ms_per_tok", ms(m.decode) / float64(w.tg-1)}, // the first token came from prefill
		{"peak_rss_kb", kb(m.peakRSS)},
		{"kv_est_kb", kb(float64(w.config.cacheBytes(w.context)))},
	}
}

func TestDefaultPoints(t *testing.T) {
	s, err := readSettings(env{}.get)
	require.NoError(t, err)
	points, notes := s.points()
	require.Len(t, points, 9)
	assert.Equal(t, []point{
		{"small", "prefill_ttft", 256, 254, 2, 1},
		{"small", "decode_heavy", 512, 256, 256, 1},
		{"small", "prefill_ttft", 512, 510, 2, 1},
	}, points[:3])
	assert.Equal(t, point{"small", "prefill_ttft", 4096, 4094, 2, 1}, points[8])
	assert.Equal(t, []string{"skipping decode_heavy at cl=256: tg=256 leaves no room for a prompt"}, notes)
}

func TestSweepKeepsItsColumns(t *testing.T) {
	out := t.TempDir()
	t.Setenv("PERFTEST_OUT", out)
	sweep(t, env{"LLM_CONFIG": save(t, minimal), "LLM_CONTEXTS": "16", "LLM_DECODE_TG": "4", "LLM_RUNS": "2"}.get)

	files, err := filepath.Glob(filepath.Join(out, "*.txt"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	kept, err := os.ReadFile(files[0])
	require.NoError(t, err)
	const columns = `.*\t\S+ ttft_ms\t\S+ prefill_ms\t\S+ decode_ms\t\S+ decode_ms_per_tok\t[1-9]\d* peak_rss_kb\t8 kv_est_kb\n`
	assert.Regexp(t, `/model=config/mode=decode_heavy/cl=16/pp=12/tg=4/threads=1`+columns, string(kept))
	assert.Regexp(t, `/model=config/mode=prefill_ttft/cl=16/pp=14/tg=2/threads=1`+columns, string(kept))
	assert.Contains(t, string(kept), `{"kind":"sgemm","m":12,"n":88,"k":32,"calls":8,`, "two runs, without the warm-up")
}

func TestFailedPointStopsTheSweep(t *testing.T) {
	out := failing.Run(t, func(t *testing.T) {
		sweep(t, env{"LLM_CONFIG": save(t, with(`"num_hidden_layers": 100`)), "LLM_CONTEXTS": "1048576"}.get)
	})
	assert.Contains(t, out, "over the limit of 2^32")
	assert.Equal(t, 1, strings.Count(out, "--- FAIL: "+t.Name()+"/"), "both modes would fail:\n%s", out)
}

// A fakeClock is a harness on which a token takes 3 ms to enter the cache.
type fakeClock struct {
	*testing.T
	session *Session
	elapsed map[string]time.Duration
}

func (c *fakeClock) Setup(f func())      { f() }
func (c *fakeClock) Add(string, float64) {}
func (c *fakeClock) Phase(name string, f func()) {
	before := c.session.filled
	f()
	c.elapsed[name] += time.Duration(c.session.filled-before) * 3 * time.Millisecond
}

func TestFiguresOnAFakeClock(t *testing.T) {
	const cl = 301
	for _, tg := range []int{2, 256} {
		for _, runs := range []int{1, 3} {
			w := settings{config: tiny, runs: runs}.workload(point{CL: cl, PP: cl - tg, TG: tg, Threads: 1})
			clock := &fakeClock{T: t, elapsed: map[string]time.Duration{}}
			clock.session = w.open(clock)
			w.run(clock, clock.session)

			assert.Equal(t, []figure{
				{"ttft_ms", float64(3 * (cl - tg))},
				{"prefill_ms", float64(3 * (cl - tg))},
				{"decode_ms", float64(3 * (tg - 1))},
				{"decode_ms_per_tok", 3},
				{"peak_rss_kb", 2048},
				{"kv_est_kb", 38}, // 2 x 2 layers x 8 values x 301 x 4 bytes is 37.6 KiB
			}, measured{clock.elapsed["prefill"], clock.elapsed["decode"], 2 << 20}.figures(w), "tg=%d runs=%d", tg, runs)
		}
	}
}
