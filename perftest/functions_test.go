package perftest_test

import (
	"container/list"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/testutil/failing"
	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// All these tests count in container/list, and so share one counting build.

func queue(s *perftest.S) {
	l := list.New()
	s.Setup(func() { l.PushBack(0) })
	for i := range s.Steps(4) {
		s.Phase("put", func() { l.PushBack(i) })
		s.Phase("take", func() { l.Remove(l.Front()) })
	}
}

func stack(s *perftest.S) {
	l := list.New()
	s.Phase("put", func() { l.PushFront(1) })
	s.Phase("take", func() { l.Remove(l.Front()) })
}

func TestFunctionTargets(t *testing.T) {
	slow.Skip(t)
	r := perftest.Run(t, func(s *perftest.S) {
		queue(s)
		var wg sync.WaitGroup
		wg.Go(func() { list.New() })
		wg.Wait()
	},
		perftest.Calls(list.New).Exactly(2),
		perftest.Calls((*list.List).PushBack).Exactly(4),
		perftest.Calls(list.New().Front).In("take").Warm().Exactly(4),
		perftest.Takes("container/list.(*List).insertValue").In("put"),
		perftest.Never((*list.List).PushFront))
	assert.InDelta(t, 4, r.Value(perftest.Calls("container/list.(*List).remove")), 0)
}

func TestSamePath(t *testing.T) {
	slow.Skip(t)
	same := perftest.SamePath(stack, "container/list")
	perftest.Run(t, queue, same.In("take"), same.Ignoring((*list.List).PushBack, "container/list.(*List).PushFront"))
}

func TestPathFailures(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, running(queue,
		perftest.SamePath(stack, "container/list"),
		perftest.Takes((*list.List).PushFront),
		perftest.Calls((*list.List).PushBack).AtMost(1)))
	for _, want := range []string{
		`only production ran: +container/list.\(\*List\).PushFront\n`,
		`only the benchmark ran: container/list.\(\*List\).PushBack\n`,
		`put .* STALE`,
		`take .* ACTIVE`,
		`ran in its place in put: container/list.\(\*List\).PushBack`,
		`at steps: 0, 1, 2, 3\n`,
		`4 calls from perftest_test.queue.* \(functions_test.go:\d+\)`,
		`it also ran 1 time up to the end of setup`,
	} {
		assert.Regexp(t, want, out)
	}
}

func TestRenamedTargetIsAnError(t *testing.T) {
	slow.Skip(t)
	out := failing.Run(t, running(queue, perftest.Never("container/list.(*List).PushFrnt")))
	assert.Contains(t, out, "PushFront")
}

func TestSamePathOfNothingIsAnError(t *testing.T) {
	slow.Skip(t)
	idle := func(*perftest.S) {}
	assert.Contains(t, failing.Run(t, running(idle, perftest.SamePath(idle, "container/list"))), "nothing to compare")
}
