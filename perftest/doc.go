// Package perftest declares end-to-end performance tests that run under go test.
//
// A [Scenario] does what production does, building and compiling included.
// Everything in it is timed unless it is declared [S.Setup].
//
//	func rules(s *perftest.S) {
//		for i := range s.Steps(8) {
//			var re *regexp.Regexp
//			s.Phase("build", func() { re = regexp.MustCompile(patterns[i]) })
//			s.Steady("match", func() { perftest.Keep(re.MatchString(message)) })
//		}
//	}
//
//	func TestRules(t *testing.T) {
//		perftest.Run(t, rules, perftest.Calls(regexp.MustCompile).AtMost(2))
//	}
//
//	func BenchmarkRules(b *testing.B) { perftest.Run(b, rules) }
//
// # Figures
//
// One call of a scenario is an episode. One declaration gives three figures:
//
//   - cold: the first episode of a fresh process, with lazy initialisation and
//     empty global caches;
//   - warm: a later episode, which builds again what the scenario builds;
//   - steady: the [S.Steady] phases repeated until they settle, which is what a
//     usual benchmark would have claimed.
//
// Every [Metric] is cold unless it says Warm, so no check depends on which tests
// ran before. A limit turns a metric into an [Option].
//
// # Checks
//
// Counts are exact on any machine, and should be the first gate: [Calls], [Takes],
// [Never], [SamePath], [Total] and [Statements], and nearly so [Instructions],
// [Allocs], [Bytes] and [PeakRSS].
//
// Times are sampled until the verdict is certain or the [Budget] is spent: [Time],
// [Rate], [Hidden], [Share], [Roofline], [Overhead] and [Speedup]. An inconclusive
// check says what would settle it, and skips its test when the test ends. So
// does one that -short leaves out. Under -race and -cover, a plain second build
// of the test is timed.
//
// [Growth], [Predict] and [Measure.Of] apply to either kind. Every failure leaves
// profiles of the scenario, exact ones for a count, and the command that reruns it.
//
// # Child processes
//
// Episodes are measured in child processes, which rerun init, TestMain and the
// test up to its call of [Run], [Compare] or [Scale], and never return from it.
// So a test measures once, what precedes the call should be cheap and must not
// warm what is to be cold, and scenarios must be repeatable. The test's own
// process then runs one unmeasured episode, which fills captured variables.
// [InChild] tells the two kinds of process apart.
//
// # Settings
//
//	PERFTEST_OUT=DIR        keep results and profiles in DIR, which if relative is under the module's root
//	PERFTEST_STRICT=1       fail what is inconclusive
//	PERFTEST_PROFILE=cold   leave profiles even if nothing fails; or =warm
package perftest
