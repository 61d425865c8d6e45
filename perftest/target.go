package perftest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/perftest/internal/child"
	"github.com/perfvet/perfvet/perftest/mark"
)

// A target names a mark or a function.
type target struct {
	mark, function string
	exact          bool // the function's name is the runtime's own, not the user's
}

func (t target) String() string {
	return t.mark + funcname.Short(strings.ReplaceAll(t.function, `"`, ""))
}

// query returns the function's name as a counting build is to read it.
func (t target) query() string {
	if t.exact {
		return instrument.Exact(t.function)
	}
	return t.function
}

func newTarget(v any) (target, error) {
	switch v := v.(type) {
	case nil:
		return target{}, errors.New("the target is nil")
	case *mark.Mark:
		if v == nil || v.String() == "" {
			return target{}, errors.New("the mark is nil or has no name: make it with mark.New")
		}
		return target{mark: v.String()}, nil
	case string:
		if v == "" {
			return target{}, errors.New("the target's name is empty")
		}
		return target{function: v}, nil
	}
	if child.Self != nil {
		return target{}, nil // the parent says what to count, and naming it may warm what is to be cold
	}
	name, err := instrument.Name(v, host.Dir)
	return target{function: name, exact: true}, err
}

func callsOf(constructor string, v any) metric {
	t, err := newTarget(v)
	return metric{kind: callsKind, text: fmt.Sprintf("%s(%s)", constructor, t), target: t, err: err}
}

// A PathCheck is the [Option] that [Takes] and [Never] return.
type PathCheck struct {
	calls metric
	taken bool
}

// Takes checks that a target, as for [Calls], runs at least once. A failure
// says what ran in its place.
func Takes(target any) PathCheck { return PathCheck{callsOf("Takes", target), true} }

// Never checks that a target, as for [Calls], does not run. A mark that nothing
// can hit is an error.
func Never(target any) PathCheck { return PathCheck{callsOf("Never", target), false} }

// In narrows the check to a phase, which must run.
func (c PathCheck) In(phase string) PathCheck { return PathCheck{c.calls.in(phase), c.taken} }

// Warm checks the second episode of a process, not the first.
func (c PathCheck) Warm() PathCheck { return PathCheck{c.calls.warmed(), c.taken} }

func (c PathCheck) apply(p *plan) {
	l := limit{inspect(c.calls), exactly, 0, c.calls.text}
	if c.taken {
		l.relation, l.bound = atLeast, 1
	}
	l.apply(p)
}
