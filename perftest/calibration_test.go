//go:build calibrate

package perftest

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/perf/benchmath"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

var (
	trials    = flag.Int("trials", 100, "judge each case this many times")
	withRival = flag.Bool("benchstat", true, "also judge each case as benchstat would")
	busyLoops = flag.Int("busy", 2, "run this many busy loops meanwhile")
)

// A trialCase is a comparison whose truth is known.
type trialCase struct {
	name          string
	base, variant Scenario
	warm          bool
	limit         float64
	budget        time.Duration
}

// TestCalibration measures how often the timing gate is right, beside ten runs
// a side judged as benchstat does. docs/timing.md has the command and figures.
func TestCalibration(t *testing.T) {
	rows := [][]string{{"case", "limit", "budget", "trials", "pass", "fail", "undecided", "by instructions", "median time", "estimate", "benchstat fails", ""}}
	if child.Self == nil {
		startBusyLoops(t)
	}
	for _, c := range trialCases() {
		t.Run(c.name, func(t *testing.T) {
			row := c.run(t)
			rows = append(rows, row)
			t.Log(strings.Join(row, " | "))
		})
	}
	t.Log("\n" + strings.Join(human.Table(rows), "\n"))
}

// TestInstructionCalibration measures how often a limit of 1% on instructions is
// right, for identical code and for 2% more work.
func TestInstructionCalibration(t *testing.T) {
	if child.Self == nil {
		startBusyLoops(t)
	}
	for _, w := range realWork() {
		for _, units := range []int{100, 102} {
			t.Run(fmt.Sprintf("%s/%d", w.name, units), func(t *testing.T) {
				repeat := func(n int) Scenario {
					return func(s *S) {
						s.Setup(w.prepare)
						for range n {
							w.run()
						}
					}
				}
				verdicts := map[results.Verdict]int{}
				var times, estimates []float64
				for range *trials {
					m, took := trial(t, repeat(100), repeat(units), Overhead().Of(Instructions()).AtMost(0.01))
					verdicts[m.verdict()]++
					times, estimates = append(times, float64(took)), append(estimates, m.estimates[0].value)
				}
				t.Logf("%v in a median of %s, at most %s; overhead from %s to %s", verdicts, human.Time(stats.Median(times)),
					human.Time(slices.Max(times)), human.Percent(slices.Min(estimates)), human.Percent(slices.Max(estimates)))
			})
		}
	}
}

// trial makes a comparison as Compare does, but may be repeated in one test.
func trial(t *testing.T, base, variant Scenario, opts ...Option) (*measurement, time.Duration) {
	m := &measurement{tb: t, form: comparison, procs: 2, plan: newPlan(opts)}
	m.addArm("arm=base", func() Scenario { return base })
	m.addArm("arm=variant", func() Scenario { return variant })
	if child.Self != nil {
		m.serve()
	}
	start := time.Now()
	require.NoError(t, m.run())
	return m, time.Since(start)
}

func (c trialCase) run(t *testing.T) []string {
	overhead := Overhead()
	if c.warm {
		overhead = overhead.Warm()
	}
	verdicts := map[results.Verdict]int{}
	var times, estimates []float64
	settled := 0
	for range *trials {
		m, took := trial(t, c.base, c.variant, overhead.AtMost(c.limit), Budget(c.budget))
		verdict := m.verdict()
		if m.outcomes[0].count != nil {
			settled++
		}
		if verdict == results.Inconclusive {
			t.Log(m.outcomes[0].Message, m.notes)
		}
		verdicts[verdict]++
		times, estimates = append(times, float64(took)), append(estimates, m.pairedValue(overhead.metric))
	}
	rival := "-"
	if c.warm && *withRival {
		n, fails := min(*trials, 10), 0
		for range n {
			if c.benchstatFails(t) {
				fails++
			}
		}
		rival = fmt.Sprintf("%d of %d", fails, n)
	}
	return []string{c.name, human.Percent(c.limit), c.budget.String(), fmt.Sprint(*trials),
		fmt.Sprint(verdicts[results.Pass]), fmt.Sprint(verdicts[results.Fail]), fmt.Sprint(verdicts[results.Inconclusive]), fmt.Sprint(settled),
		human.Time(stats.Median(times)), human.Signed(stats.Median(estimates), human.Percent), rival, ""}
}

// benchstatFails times ten runs of one side and then ten of the other, in a
// second all told, and fails a difference that is significant and over the limit.
func (c trialCase) benchstatFails(t *testing.T) bool {
	s := &S{t, new(episode.Recorder)}
	var sides [2]*benchmath.Sample
	for i, scenario := range []Scenario{c.base, c.variant} {
		var runs []float64
		for range 10 {
			start, n := time.Now(), 0.0
			for ; time.Since(start) < 50*time.Millisecond; n++ {
				s.rec.Plain(t.Context(), func() { scenario(s) })
			}
			runs = append(runs, float64(time.Since(start))/n)
		}
		sides[i] = benchmath.NewSample(runs, &benchmath.DefaultThresholds)
	}
	test := benchmath.AssumeNothing.Compare(sides[0], sides[1])
	return test.P < test.Alpha && stats.Median(sides[1].Values)/stats.Median(sides[0].Values)-1 > c.limit
}

func startBusyLoops(t *testing.T) {
	for range *busyLoops {
		cmd := exec.Command(os.Args[0], "-test.run=^TestBusyLoop$")
		cmd.Env = append(os.Environ(), "BUSY_LOOP=1", "GOMAXPROCS=1")
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		t.Cleanup(func() {
			stdin.Close()
			require.NoError(t, cmd.Wait())
		})
	}
}

// TestBusyLoop is the load. It ends with its parent.
func TestBusyLoop(t *testing.T) {
	if os.Getenv("BUSY_LOOP") == "" {
		t.Skip("only for TestCalibration")
	}
	go func() {
		for {
			arithmetic(1)
		}
	}()
	_, err := io.ReadAll(os.Stdin)
	require.NoError(t, err)
}

// arithmetic is work whose cost is proportional to its size; 1 is about 0.4 ms.
func arithmetic(size float64) {
	x := uint64(1)
	for range int(size * 200_000) {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	Keep(x)
}

// eight is an episode of eight steps.
func eight(step func(i int)) Scenario {
	return func(s *S) {
		for i := range s.Steps(8) {
			step(i)
		}
	}
}

// plus is arithmetic with something extra at each step.
func plus(extra func(i int)) Scenario {
	return eight(func(i int) {
		extra(i)
		arithmetic(1)
	})
}

func when(cond func(i int) bool, f func()) Scenario {
	return plus(func(i int) {
		if cond(i) {
			f()
		}
	})
}

var garbage []byte

func trialCases() []trialCase {
	sized := func(size float64) Scenario { return eight(func(int) { arithmetic(size) }) }
	extra := func(size float64) func() { return func() { arithmetic(size) } }
	at := func(step int) func(int) bool { return func(i int) bool { return i == step } }
	oneIn := func(n int) func(int) bool { return func(int) bool { return rand.IntN(n) == 0 } }
	calls := 0
	base := sized(1)
	hidden := func(name string, variant Scenario) trialCase {
		return trialCase{"+20%/" + name, base, variant, true, 0.05, 2 * time.Second}
	}
	cases := []trialCase{
		{"identical", base, base, true, 0.02, 2 * time.Second},
		{"+5%/even", base, sized(1.05), true, 0.02, time.Second},
		{"+5%/one_step", base, when(at(3), extra(0.4)), true, 0.02, time.Second},
		{"+1%/even", base, sized(1.01), true, 0, 2 * time.Second},
		hidden("one_step", when(at(3), extra(1.6))),
		hidden("random_steps", when(oneIn(10), extra(2))),
		hidden("sleep", when(at(3), func() { time.Sleep(700 * time.Microsecond) })),
		hidden("goroutine", func(s *S) {
			var wg sync.WaitGroup
			wg.Go(extra(1.6))
			base(s)
			wg.Wait()
		}),
		hidden("allocation", plus(func(int) {
			for range 2000 {
				garbage = make([]byte, 64)
			}
		})),
		hidden("rare_random_steps", when(oneIn(100), extra(20))),
		hidden("every_100th_step", when(func(int) bool { calls++; return calls%100 == 0 }, extra(20))),
		hidden("unawaited_goroutine", when(at(7), func() { go arithmetic(1.6) })),
	}
	for _, w := range realWork() {
		more := func(n int) Scenario {
			return func(s *S) {
				s.Setup(w.prepare)
				eight(func(int) {
					for range n {
						w.run()
					}
				})(s)
			}
		}
		cases = append(cases,
			trialCase{w.name + "/identical", more(20), more(20), true, 0.02, 2 * time.Second},
			trialCase{w.name + "/identical_at_5%", more(20), more(20), true, 0.05, 2 * time.Second},
			trialCase{w.name + "/+5%", more(20), more(21), true, 0.02, 2 * time.Second},
			trialCase{w.name + "/+20%", more(20), more(24), true, 0.05, 2 * time.Second})
	}
	return append(cases,
		trialCase{"cold/identical", base, base, false, 0.02, 2 * time.Second},
		trialCase{"cold/identical_at_5%", base, base, false, 0.05, 2 * time.Second},
		trialCase{"cold/+5%", base, sized(1.05), false, 0.02, 2 * time.Second},
		trialCase{"cold/+20%", base, sized(1.2), false, 0.05, 2 * time.Second})
}

type work struct {
	name         string
	prepare, run func()
}

// realWork returns units of about 20 µs.
func realWork() []work {
	var (
		re            *regexp.Regexp
		shuffled, buf []int
		document      = []byte("[" + strings.Repeat(`{"id":1042,"name":"hello world","tags":[1,2,3,4]},`, 8) + "{}]")
	)
	return []work{
		{"regexp", func() { re = regexp.MustCompile(`(\w+) w\w+d"`) }, func() { Keep(re.FindAll(document, -1)) }},
		{"json", func() {}, func() {
			var v []map[string]any
			Keep(json.Unmarshal(document, &v))
		}},
		{"sort", func() { shuffled, buf = rand.New(rand.NewPCG(1, 2)).Perm(1000), make([]int, 1000) }, func() {
			copy(buf, shuffled)
			slices.Sort(buf)
		}},
	}
}
