package perftest

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// An Option is a check or a setting of a measurement.
type Option interface{ apply(*plan) }

// A plan is what a measurement's options ask for.
type plan struct {
	checks          []check
	budget, timeout time.Duration
	budgeted        bool // by the user
	err             error
}

// A check is judged on counts at once, or on times by sampling.
type check interface {
	// String returns the check as it was declared.
	String() string
	// needs returns what must be counted or timed for it.
	needs() []metric
	// judge returns its outcomes, or else what to sample.
	judge(*measurement) ([]outcome, *timedCheck, error)
}

// An outcome is a verdict and its grounds.
type outcome struct {
	results.Check
	evidence []string // lines to print below the message
	arms     []*arm   // what to profile if it failed
	// warmShows says that warm episodes have the fault too. They are much
	// quicker to profile than cold ones.
	warmShows bool
	// excused says that it is inconclusive by the user's wish or for want of a
	// platform, which no setting should turn into a failure.
	excused bool
	count   *failedCount // what to take exact profiles of, if it failed
}

// A failedCount is a count in one arm, or in two of which the second has grown.
type failedCount struct {
	of    metric
	scope scope // of instructions
	arms  []*arm
}

func countOf(of metric, arms ...*arm) *failedCount { return &failedCount{of.plain(), of.scope(), arms} }

func newOutcome(c check, ok bool, message string, arms ...*arm) outcome {
	o := outcome{Check: results.Check{Check: c.String(), Verdict: results.Fail, Message: message}, arms: arms}
	if ok {
		o.Verdict = results.Pass
	}
	return o
}

func newPlan(opts []Option) plan {
	p := plan{budget: defaultBudget}
	for _, o := range opts {
		if o == nil {
			p.err = errors.New("an option is nil")
			continue
		}
		o.apply(&p)
	}
	return p
}

type setting func(*plan)

func (s setting) apply(p *plan) { s(p) }

const (
	defaultBudget  = 10 * time.Second
	defaultTimeout = 2 * time.Minute
)

// Budget sets the most time to spend on reaching timing verdicts. One round of
// episodes always runs, and one more may complete a pass. Waiting for another
// test's turn does not count.
//
// The default is 10 s, and longer for as long as every round is past a limit.
// Where Valgrind is installed, a ratio of times that is still undecided is then
// settled by [Instructions], which takes some seconds more.
func Budget(d time.Duration) Option {
	return setting(func(p *plan) {
		p.budget, p.budgeted = d, true
		if d <= 0 {
			p.err = fmt.Errorf("Budget(%v) is not positive", d)
		}
	})
}

// Timeout sets how long one episode, with its setup, may take before the
// scenario is said to hang. The default is two minutes, or a third of what is
// left of go test's -timeout if that is less.
func Timeout(d time.Duration) Option {
	return setting(func(p *plan) {
		if p.timeout = d; d <= 0 {
			p.err = fmt.Errorf("Timeout(%v) is not positive", d)
		}
	})
}

type relation string

const (
	atMost  relation = "at most"
	atLeast relation = "at least"
	exactly relation = "exactly"
)

func (r relation) holds(x, bound float64) bool {
	slack := 1e-12 * math.Abs(bound) // sums of amounts, and slopes, round
	return (r == atLeast || x <= bound+slack) && (r == atMost || x >= bound-slack)
}

// A limit is the check that a metric is at most, at least or exactly some bound.
type limit struct {
	metric   metric
	relation relation
	bound    float64
	text     string
}

func newLimit[T int | float64 | time.Duration](m metric, r relation, bound T) limit {
	method := map[relation]string{atMost: "AtMost", atLeast: "AtLeast", exactly: "Exactly"}[r]
	l := limit{inspect(m), r, float64(bound), fmt.Sprintf("%s.%s(%v)", m.text, method, bound)}
	lowest := 0.0
	switch {
	case m.growth:
		lowest = -math.MaxFloat64
	case m.versus == overhead:
		lowest = -1
	}
	if l.metric.err == nil && !(l.bound >= lowest && l.bound <= math.MaxFloat64) {
		l.metric.err = fmt.Errorf("the limit %v is out of range", bound)
	}
	return l
}

func (l limit) apply(p *plan)   { p.checks = append(p.checks, l) }
func (l limit) String() string  { return l.text }
func (l limit) needs() []metric { return []metric{l.metric} }

func (l limit) want() string { return fmt.Sprintf("want %s %s", l.relation, l.metric.format(l.bound)) }

func (l limit) judge(m *measurement) ([]outcome, *timedCheck, error) {
	if l.metric.timed() {
		return nil, l.timedCheck(m), nil
	}
	judge := l.judgeCounts
	switch l.metric.kind {
	case instructionsKind:
		judge = l.judgeInstructions
	case allocsKind, bytesKind:
		judge = l.judgeAllocations
	}
	outcomes, err := judge(m)
	return outcomes, nil, err
}
