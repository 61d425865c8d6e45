package perftest

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/measure/stats"
	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/child"
)

// Sweep runs f for each point as a subtest or sub-benchmark, in which f may
// call [Run], [Compare] or [Scale] once, and ends with one table over all the points.
//
// A point is named by its String method if it has one. A struct is otherwise
// named by its fields, as in B=1/H=8/S=2048: the tag `perftest:"cl"` renames a
// field, and `perftest:"-"` leaves it out, as does any type but a number, a
// string, a boolean or a [fmt.Stringer]. A number is named as in n=8.
func Sweep[P any](tb testing.TB, points []P, f func(testing.TB, P)) {
	tb.Helper()
	if len(points) == 0 || f == nil {
		tb.Fatal("perftest: Sweep has no points or no function, so there is nothing to measure")
	}
	s := &sweep{prefix: tb.Name() + "/"}
	sweeps.add(s)
	for i, p := range points {
		name := cmp.Or(pointName(reflect.ValueOf(p)), fmt.Sprint("point=", i))
		body := func(tb testing.TB) {
			tb.Helper()
			s.begin(tb)
			f(tb, p)
		}
		switch tb := tb.(type) {
		case *testing.T:
			tb.Run(name, func(t *testing.T) { body(t) })
		case *testing.B:
			tb.Run(name, func(b *testing.B) { body(b) })
		default:
			tb.Fatalf("perftest: Sweep needs a *testing.T or a *testing.B for its subtests, not a %T", tb)
		}
	}
	finish := func() {
		if table := sweeps.remove(s); table != "" && child.Self == nil {
			fmt.Fprintln(tb.Output(), table)
		}
	}
	if s.idle() {
		finish()
	} else {
		tb.Cleanup(finish) // parallel points have yet to run
	}
}

func pointName(v reflect.Value) string {
	if v.Kind() == reflect.Pointer && !v.IsNil() && !isStringer(v) {
		v = v.Elem()
	}
	switch {
	case !v.IsValid():
		return ""
	case isStringer(v) || v.Kind() == reflect.String || v.Kind() == reflect.Bool:
		return fmt.Sprint(v)
	case isScalar(v):
		return fmt.Sprint("n=", v)
	case v.Kind() != reflect.Struct:
		return ""
	}
	var parts []string
	for field, value := range v.Fields() {
		name := cmp.Or(field.Tag.Get("perftest"), field.Name)
		switch {
		case name == "-":
		case isStringer(value) || isScalar(value):
			parts = append(parts, name+"="+strings.ReplaceAll(fmt.Sprint(value), "/", "_"))
		case field.Anonymous && pointName(value) != "":
			parts = append(parts, pointName(value))
		}
	}
	return strings.Join(parts, "/")
}

func isStringer(v reflect.Value) bool {
	return v.CanInterface() && v.Type().Implements(reflect.TypeFor[fmt.Stringer]())
}

// isScalar reports whether v prints the same in every process, as addresses do not.
func isScalar(v reflect.Value) bool {
	return v.CanInt() || v.CanUint() || v.CanFloat() || v.Kind() == reflect.String || v.Kind() == reflect.Bool
}

// A sweep collects a row for each measurement under its test.
type sweep struct {
	prefix  string
	rows    []sweepRow
	running int
}

type sweepRow struct {
	test string
	// The figures of a comparison, then those of anything else.
	base, variant, difference, overhead, cold, warm string
	verdict                                         results.Verdict
}

// sweeps holds the sweeps in progress, and guards them.
var sweeps sweepSet

type sweepSet struct {
	sync.Mutex
	all []*sweep
}

func (set *sweepSet) add(s *sweep) {
	set.Lock()
	defer set.Unlock()
	set.all = append(set.all, s)
}

// remove ends a sweep and returns its table, unless an enclosing sweep's will show it.
func (set *sweepSet) remove(s *sweep) string {
	set.Lock()
	defer set.Unlock()
	set.all = slices.DeleteFunc(set.all, func(other *sweep) bool { return other == s })
	nested := slices.ContainsFunc(set.all, func(outer *sweep) bool { return outer.prefix != s.prefix && strings.HasPrefix(s.prefix, outer.prefix) })
	if nested || len(s.rows) == 0 {
		return ""
	}
	rows := [][]string{{"point", "base", "variant", "difference", "overhead", "cold", "warm", "verdict"}}
	for _, r := range s.rows {
		rows = append(rows, []string{strings.TrimPrefix(r.test, s.prefix), r.base, r.variant, r.difference, r.overhead, r.cold, r.warm, string(r.verdict)})
	}
	return strings.Join(human.Table(rows), "\n")
}

// begin notes a point, so that its row tells if it fails for any reason.
func (s *sweep) begin(tb testing.TB) {
	sweeps.Lock()
	defer sweeps.Unlock()
	s.running++
	tb.Cleanup(func() {
		failed := tb.Failed()
		sweeps.Lock()
		defer sweeps.Unlock()
		s.running--
		i := slices.IndexFunc(s.rows, func(r sweepRow) bool { return strings.HasPrefix(r.test+"/", tb.Name()+"/") })
		switch {
		case failed && i < 0:
			s.rows = append(s.rows, sweepRow{test: tb.Name(), verdict: results.Fail})
		case failed && s.rows[i].test == tb.Name() && s.rows[i].verdict == results.Pass:
			s.rows[i].verdict = results.Fail
		}
	})
}

func (s *sweep) idle() bool {
	sweeps.Lock()
	defer sweeps.Unlock()
	return s.running == 0
}

// addToSweep gives a measurement a row in the sweeps that it is part of.
func addToSweep(m *measurement) {
	sweeps.Lock()
	defer sweeps.Unlock()
	for _, s := range sweeps.all {
		if strings.HasPrefix(m.tb.Name(), s.prefix) {
			s.rows = append(s.rows, m.sweepRow())
		}
	}
}

func (m *measurement) sweepRow() sweepRow {
	row := sweepRow{test: m.tb.Name(), verdict: m.verdict()}
	last := m.arms[len(m.arms)-1]
	switch {
	case m.form == comparison && len(m.rounds) > 0:
		row.compare(m.shownPair())
	case len(last.samples.cold) > 0:
		row.cold, row.warm = human.Time(whole(last.samples.typical(false)).Time()), human.Time(whole(last.samples.typical(true)).Time())
	}
	return row
}

// shownPair returns what the first check on the pair found, or else the overhead, with the base's own figure.
func (m *measurement) shownPair() estimate {
	shown := estimate{of: Overhead().metric}
	if len(m.estimates) > 0 {
		shown = m.estimates[0]
	} else {
		shown.value = m.pairedValue(shown.of)
	}
	base := &m.arms[0].samples
	switch e := base.typical(shown.of.warm); {
	case shown.of.kind == costKind:
		shown.base = stats.Sum(e.In(shown.of.phase).Cost())
	case shown.of.timed():
		p := shown.of.pair(e, base.typicalSteady())
		shown.base = stats.Sum(p.Num) / stats.Sum(p.Den)
	}
	return shown
}

func (r *sweepRow) compare(e estimate) {
	more, format := e.value, e.of.plain().format
	if e.of.versus == speedup {
		more = 1/more - 1
	}
	r.base, r.overhead = format(e.base), Overhead().format(more)
	if !math.IsInf(more, 0) { // over a base of zero
		r.variant, r.difference = format(e.base*(1+more)), human.Signed(e.base*more, format)
	}
}
