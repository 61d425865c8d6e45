package examples

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

const message = "order 1042 shipped to warehouse-7"

// rules compiles a sender's rule at every step, as a naive mail filter does.
func rules(s *perftest.S) {
	for i := range s.Steps(8) {
		var re *regexp.Regexp
		s.Phase("build", func() {
			re = regexp.MustCompile(fmt.Sprintf(`^order \d{%d,8} (shipped|sent|held) to [a-z]+-\d+`, i%2+1))
		})
		s.Steady("match", func() { perftest.Keep(re.MatchString(message)) })
	}
}

func TestRegexp(t *testing.T) {
	slow.Skip(t)
	perftest.Run(t, rules, perftest.Calls(regexp.Compile).Exactly(8))
}

func BenchmarkRegexp(b *testing.B) { perftest.Run(b, rules) }

// A timing of short inputs says nothing about long ones: regexp changes engine.
func TestRegexpEngine(t *testing.T) {
	slow.Skip(t)
	const backtracker, nfa = "regexp.(*Regexp).backtrack", "regexp.(*machine).match"
	match := func(size int) perftest.Scenario {
		return func(s *perftest.S) {
			var re *regexp.Regexp
			var input string
			s.Setup(func() { re, input = regexp.MustCompile(`(a|b)*c`), strings.Repeat("ab", size/2) })
			perftest.Keep(re.MatchString(input))
		}
	}
	t.Run("short", func(t *testing.T) {
		perftest.Run(t, match(100), perftest.Takes(backtracker), perftest.Never(nfa))
	})
	t.Run("long", func(t *testing.T) {
		perftest.Run(t, match(100_000), perftest.Takes(nfa), perftest.Never(backtracker))
	})
}
