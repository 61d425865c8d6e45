package perftest_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// later hits the mark built once the scenario has moved on.
func later() {
	time.Sleep(20 * time.Millisecond)
	built.Hit()
}

func TestLateWorkCountsInThePhaseThatStartedIt(t *testing.T) {
	for name, wait := range map[string]func(*perftest.S, func()){
		"nobody waits":    func(*perftest.S, func()) {},
		"a cleanup waits": (*perftest.S).Cleanup,
		"setup waits":     (*perftest.S).Setup,
	} {
		t.Run(name, func(t *testing.T) {
			perftest.Run(t, func(s *perftest.S) {
				var wg sync.WaitGroup
				release := make(chan struct{})
				s.Phase("serve", func() {
					for range 8 {
						wg.Go(func() {
							<-release
							later()
							s.Add("rebuilds", 1)
						})
					}
				})
				s.Phase("log", func() {})
				s.Setup(func() { close(release) })
				wait(s, wg.Wait)
			}, perftest.Calls(built).In("serve").Exactly(8), perftest.Calls(built).Warm().Exactly(8), perftest.Total("rebuilds").Exactly(8))
		})
	}
}

func TestLateAllocationsCount(t *testing.T) {
	perftest.Run(t, func(*perftest.S) {
		go func() {
			later()
			sink = make([]byte, 1<<20)
		}()
	}, perftest.Bytes().AtLeast(1<<20))
}

func TestOlderWorkersCountAndCleanupsDoNot(t *testing.T) {
	perftest.Run(t, func(s *perftest.S) {
		queue := make(chan bool, 4)
		s.Setup(func() {
			var worker sync.WaitGroup
			flush := make(chan bool)
			worker.Go(func() {
				<-flush
				for range queue {
					built.Hit()
				}
			})
			s.Cleanup(func() {
				close(queue)
				close(flush)
				worker.Go(built.Hit)
				built.Hit()
				worker.Wait()
			})
		})
		for range s.Steps(4) {
			s.Phase("serve", func() { queue <- true })
		}
	}, perftest.Calls(built).In("serve").Exactly(4))
}

// startSlowly is a worker on a busy machine: it is still starting when its creator has moved on.
func startSlowly() {
	for start := time.Now(); time.Since(start) < 30*time.Millisecond; {
		runtime.Gosched()
	}
	built.Hit()
	sink = make([]byte, 1<<20)
}

func TestTheStartOfAnOlderGoroutineDoesNotCount(t *testing.T) {
	checks := []perftest.Option{perftest.Never(built), perftest.Takes(used), perftest.Bytes().AtMost(1 << 19)}
	t.Run("before the scenario", func(t *testing.T) {
		if perftest.InChild() {
			go startSlowly()
		}
		perftest.Run(t, func(*perftest.S) { used.Hit() }, checks...)
	})
	t.Run("in setup", func(t *testing.T) {
		perftest.Run(t, func(s *perftest.S) {
			s.Setup(func() { go startSlowly() })
			used.Hit()
		}, checks...)
	})
}

func TestWorkThatNeverEndsIsInconclusive(t *testing.T) {
	slow.Skip(t)
	t.Parallel()
	out := failing.Run(t, func(t *testing.T) {
		perftest.Run(t, func(*perftest.S) {
			used.Hit()
			go func() {
				time.Sleep(time.Hour)
				built.Hit()
			}()
		}, perftest.Never(built), perftest.Takes(used))
	}, "PERFTEST_STRICT=1")
	assert.Regexp(t, `test.build ran 0 times.*: inconclusive, since a goroutine that perftest_test.TestWorkThatNeverEnds\S+ started`, out)
	assert.Contains(t, out, "ok: test.use ran 1 time")
}
