package perftest_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
	"github.com/perfvet/perfvet/perftest/mark"
)

func running(scenario perftest.Scenario, opts ...perftest.Option) func(*testing.T) {
	return func(t *testing.T) { perftest.Run(t, scenario, opts...) }
}

func TestMisuseNamesItsCause(t *testing.T) {
	slow.Skip(t)
	nothing := func() {}
	one := func(int) float64 { return 1 }
	for _, tc := range []struct {
		name string
		body func(*testing.T)
		want string
	}{
		{"panic", running(func(*perftest.S) { panic("boom") }), `(?s)the scenario panicked.*panic: boom.*misuse_test.go`},
		{"panic in a goroutine", running(func(*perftest.S) {
			go panic("boom")
			select {}
		}), `(?s)the scenario panicked.*boom`},
		{"exit", running(func(*perftest.S) { os.Exit(0) }), `os.Exit\(0\)`},
		{"hang", running(func(*perftest.S) { select {} }, perftest.Timeout(200*time.Millisecond)), `(?s)hangs.*200ms.*misuse_test.go`},
		{"fatal", running(func(s *perftest.S) { require.Fail(s, "wrong answer") }), `(?s)the scenario failed.*wrong answer`},
		{"error", running(func(s *perftest.S) { s.Error("wrong answer") }), `(?s)the scenario failed.*wrong answer`},
		{"nil scenario", running(nil), `the scenario is nil`},
		{"nested phase", running(func(s *perftest.S) { s.Phase("a", func() { s.Steady("b", nothing) }) }), `"b" is nested inside phase "a"`},
		{"phase in setup", running(func(s *perftest.S) { s.Setup(func() { s.Phase("a", nothing) }) }), `inside Setup`},
		{"phase on a goroutine", running(func(s *perftest.S) {
			var wg sync.WaitGroup
			wg.Go(func() { s.Phase("a", nothing) })
			wg.Wait()
		}), `Phase called on another goroutine`},
		{"phase and reference", running(func(s *perftest.S) {
			s.Phase("a", nothing)
			s.Reference("a", nothing)
		}), `both a reference and a measured phase`},
		{"no steps", running(func(s *perftest.S) { s.Steps(0)(nil) }), `Steps is 0`},
		{"negative amount", running(func(s *perftest.S) { s.Add("x", -1) }), `not negative`},
		{"unknown phase", running(rebuilds, perftest.Never(used).In("biuld")), `unknown phase "biuld".*"build", "use"`},
		{"share in a phase", running(rebuilds, perftest.Share("build").In("use").AtMost(1)), `of phase "build" already`},
		{"check on a reference", running(rebuilds, perftest.Allocs().In("spare").AtMost(1)), `a reference`},
		{"unknown unit", running(rebuilds, perftest.Rate("tokens").AtLeast(1)), `no "tokens".*"items"`},
		{"hidden without steady", running(hits(1), perftest.Hidden().AtMost(2)), `without a Steady phase`},
		{"overhead of one", running(rebuilds, perftest.Overhead().AtMost(1)), `does not apply.*Compare`},
		{"growth of one", running(rebuilds, perftest.Growth(perftest.Allocs()).AtMost(1)), `does not apply.*Scale`},
		{"fit of one", running(rebuilds, perftest.Predict(perftest.Allocs(), one).Fitted().Within(2)), `does not apply to one size`},
		{"roofline without flops", running(rebuilds, perftest.Roofline(1, 1).AtLeast(0)), `no "flops"`},
		{"negative limit", running(rebuilds, perftest.Allocs().AtMost(-1)), `out of range`},
		{"nil mark", running(rebuilds, perftest.Never((*mark.Mark)(nil))), `mark is nil`},
		{"closure", running(rebuilds, perftest.Never(nothing)), `mark`},
		{"nil option", running(rebuilds, nil), `an option is nil`},
		{"no budget", running(rebuilds, perftest.Budget(0)), `not positive`},
		{"repeated size", func(t *testing.T) { perftest.Scale(t, []int{2, 2}, hits) }, `positive and distinct`},
		{"no points", func(t *testing.T) { perftest.Sweep(t, nil, func(testing.TB, int) {}) }, `no points`},
		{"second measurement", func(t *testing.T) {
			perftest.Run(t, rebuilds)
			perftest.Run(t, rebuilds)
		}, `a second measurement`},
		{"second in a subtest", func(t *testing.T) {
			perftest.Run(t, rebuilds)
			t.Run("inner", running(rebuilds))
		}, `a second measurement`},
		{"second in a scenario", running(func(s *perftest.S) { perftest.Run(s, rebuilds) }), `a second measurement`},
		{"name that changes", func(t *testing.T) { t.Run(time.Now().Format(".000000000"), running(rebuilds)) }, `by the same name`},
		{"unwritable folder", func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "file")
			require.NoError(t, os.WriteFile(file, nil, 0o666))
			t.Setenv("PERFTEST_OUT", filepath.Join(file, "out"))
			perftest.Run(t, rebuilds)
		}, `cannot write to PERFTEST_OUT`},
		{"bad setting", func(t *testing.T) {
			t.Setenv("PERFTEST_STRICT", "very")
			perftest.Run(t, rebuilds)
		}, `PERFTEST_STRICT is "very"`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			out := failing.Run(t, tc.body)
			assert.Regexp(t, tc.want, out)
			assert.Regexp(t, `\nFAIL\n(coverage.*\n)?$`, out, "the test binary must reach its end")
		})
	}
}
