package perftest

import (
	"context"
	"iter"
	"os"
	"runtime"
	"testing"

	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// A Scenario is the work to measure. It is called many times, in several
// processes, and must do the same each time.
type Scenario func(*S)

// An S is what a scenario declares its parts with. It is a [testing.TB] for one
// episode: a failure reported to it fails the test.
//
// Setup, Steps, Phase, Steady and Reference belong to the scenario's own
// goroutine, though what they run may start others. Phases do not nest. A name
// may be used at every step, and a scenario may have 64 names.
type S struct {
	testing.TB
	rec *episode.Recorder
}

// Setup runs f, which is neither timed nor counted. It may be called anywhere,
// also inside a phase or a step.
func (s *S) Setup(f func()) { s.rec.Setup(f) }

// Steps yields 0 to n-1, one for each request, token or iteration that
// production would serve. Failures say at which steps calls came, and
// comparisons pair step with step. n must be positive.
func (s *S) Steps(n int) iter.Seq[int] {
	return func(yield func(int) bool) { s.rec.Steps(n, yield) }
}

// Phase runs f as a named part of the episode.
func (s *S) Phase(name string, f func()) { s.rec.Phase(name, f) }

// Steady is a [S.Phase] that is safe to repeat: what a usual benchmark times.
// It runs once in every episode that is counted or timed. A process of its own
// repeats it for the steady figure.
func (s *S) Steady(name string, f func()) { s.rec.Steady(name, f) }

// Reference times f to show beside the phases, outside totals and checks. It
// does not run in the episodes that are counted or timed, so the rest of the
// scenario must not depend on it.
func (s *S) Reference(name string, f func()) { s.rec.Reference(name, f) }

// Add credits n of a unit, such as "tokens", "flops" or "bytes", to the current
// phase. It may be called from any goroutine, and does nothing during Setup.
func (s *S) Add(unit string, n float64) { s.rec.Add(unit, n) }

// Cleanup has f run after the episode, untimed, before those added earlier.
func (s *S) Cleanup(f func()) { s.rec.Cleanup(f) }

// Context returns a context that is cancelled when the episode ends.
func (s *S) Context() context.Context { return s.rec.Context() }

// TempDir returns a new folder that is removed after the episode.
func (s *S) TempDir() string {
	dir := s.TB.TempDir()
	s.Cleanup(func() { _ = os.RemoveAll(dir) }) // the test's own cleanup reports what is left
	return dir
}

// Chdir changes the working directory until the episode ends.
func (s *S) Chdir(dir string) {
	old, err := os.Getwd()
	if err != nil {
		s.Fatal(err)
	}
	s.TB.Chdir(dir)
	s.Cleanup(func() { s.TB.Chdir(old) })
}

// Setenv sets an environment variable until the episode ends.
func (s *S) Setenv(key, value string) {
	old, was := os.LookupEnv(key)
	s.TB.Setenv(key, value)
	s.Cleanup(func() {
		if s.TB.Setenv(key, old); !was {
			os.Unsetenv(key)
		}
	})
}

// Keep stops the compiler from removing the work that made v. It does not allocate.
//
//go:noinline
func Keep[T any](v T) { runtime.KeepAlive(v) }
