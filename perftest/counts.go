package perftest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/text/human"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// judgeCounts judges a limit on counts: of a series, of a comparison, or of each arm.
func (l limit) judgeCounts(m *measurement) ([]outcome, error) {
	switch {
	case l.metric.growth:
		o, err := l.judgeGrowth(m)
		return []outcome{o}, err
	case l.metric.paired():
		o, err := l.judgePair(m)
		return []outcome{o}, err
	}
	var outcomes []outcome
	for _, a := range m.judged() {
		o, err := l.judgeCount(m, a)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// judgePair judges a limit on the overhead or the speedup of a count.
func (l limit) judgePair(m *measurement) (outcome, error) {
	values, err := m.values(m.arms, l.metric)
	if err != nil {
		return outcome{}, err
	}
	x, plain := l.metric.versus.of(values[0], values[1]), l.metric.plain()
	message := fmt.Sprintf("%s: %s (base %s, variant %s), %s", l.metric.noun(), l.metric.format(x), plain.format(values[0]), plain.format(values[1]), l.want())
	stale := l.metric.kind <= totalKind && slices.Max(values) == 0
	if stale {
		message += ", but a count of zero in both means that the check has gone stale"
	}
	o := newOutcome(l, l.relation.holds(x, l.bound) && !stale, message, m.arms...)
	o.warmShows, o.count = true, countOf(l.metric, m.arms...)
	m.estimates = slices.DeleteFunc(m.estimates, func(e estimate) bool { return e.of == l.metric }) // of fewer processes
	m.estimates = append(m.estimates, estimate{l.metric, x, values[0]})
	return o, nil
}

// of returns the overhead or the speedup between two values.
func (v versus) of(base, variant float64) float64 {
	ratio := variant / base
	if base == variant { // which may both be zero
		ratio = 1
	}
	if v == speedup {
		return 1 / ratio
	}
	return ratio - 1
}

// judgeCount judges a limit on a count of one arm.
func (l limit) judgeCount(m *measurement, a *arm) (outcome, error) {
	valueAt := func(warm bool) (float64, error) {
		of := l.metric
		if of.kind != instructionsKind { // each takes a process of its own
			of.warm = warm
		}
		if len(a.counts.at(warm).In(of.phase)) == 0 {
			return 0, nil // a phase that runs only cold, or only warm
		}
		return m.value(a, of)
	}
	cold, err := valueAt(false)
	if err != nil {
		return outcome{}, err
	}
	warm, err := valueAt(true)
	if err != nil {
		return outcome{}, err
	}
	x := cold
	if l.metric.warm {
		x = warm
	}
	exact := l.metric.kind == callsKind || l.metric.kind == totalKind
	stale := exact && l.relation == atMost && l.bound > 0 && cold == 0 && x == 0
	message := fmt.Sprintf("%s: %s, %s", l.metric.noun(), l.metric.format(x), l.want())
	if l.metric.kind == callsKind {
		message = l.describeCalls(int(x), a.counts.at(l.metric.warm).Steps)
	}
	if stale {
		message += ", but a cold count of zero means that the check has gone stale; if zero is right, say Never or Exactly(0)"
	}
	o := newOutcome(l, l.relation.holds(x, l.bound) && !stale, a.about(message), a)
	o.warmShows = stale || !l.relation.holds(warm, l.bound)
	o.count = countOf(l.metric, a)
	if l.metric.kind == callsKind && (stale || !l.relation.holds(x, l.bound)) {
		c, key, err := m.locate(a, l.metric.target)
		if err != nil {
			return outcome{}, err
		}
		o.evidence = c.explain(key, l.metric)
	}
	return o, nil
}

func (l limit) describeCalls(n, steps int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s ran %s", l.metric.target, human.Plural(n, "time"))
	if steps > 0 {
		b.WriteString(" in " + human.Plural(steps, "step"))
	}
	if l.metric.phase != "" {
		b.WriteString(" in phase " + l.metric.phase)
	}
	if l.metric.warm {
		b.WriteString(" when warm")
	}
	if l.relation == exactly && l.bound == 0 && n > 0 {
		return b.String() + ", want none"
	}
	return b.String() + ", " + l.want()
}

// explain says when and from where a target was called, or else what ran in its place.
func (c counts) explain(key episode.Target, of metric) []string {
	e := c.at(of.warm)
	var lines []string
	if total := e.In(of.phase).Calls(key); total > 0 {
		lines = explainCalls(e, key, of.phase, total)
	} else {
		lines = c.explainAbsence(e, key, of.phase)
	}
	// Setup can warm a cache, and so take the calls that the episode should have made.
	if n := (episode.Selection{e.Setup}).Calls(key); n > 0 {
		lines = append(lines, fmt.Sprintf("it also ran %s up to the end of setup, which is not counted", human.Plural(int(n), "time")))
	}
	if n := c.cold.In(of.phase).Calls(key); of.warm && n > 0 {
		lines = append(lines, fmt.Sprintf("it ran %s in the cold episode", human.Plural(int(n), "time")))
	}
	return lines
}

func explainCalls(e *episode.Episode, key episode.Target, phase string, total int64) []string {
	bySteps, byPlace := map[int]int64{}, map[string]int64{}
	var traced int64
	for _, t := range e.Traces {
		if t.Target == key && (phase == "" || t.Phase == phase) {
			bySteps[t.Step] += t.N
			traced += t.N
			if t.From != "" && t.Phase != "" && phase == "" {
				t.From += ", in " + t.Phase
			}
			byPlace[t.From] += t.N
		}
	}
	var lines, steps []string
	for _, step := range slices.Sorted(maps.Keys(bySteps)) {
		name := strconv.Itoa(step)
		if step < 0 {
			name = "outside steps"
		}
		if n := bySteps[step]; n > 1 {
			name += fmt.Sprintf(" (%s)", human.Plural(int(n), "call"))
		}
		steps = append(steps, name)
	}
	if e.Steps > 0 && steps != nil {
		lines = append(lines, "at steps: "+human.List(steps, 16))
	}
	delete(byPlace, "")
	places := slices.SortedFunc(maps.Keys(byPlace), func(a, b string) int { return cmp.Or(cmp.Compare(byPlace[b], byPlace[a]), cmp.Compare(a, b)) })
	for _, place := range places[:min(len(places), 4)] {
		lines = append(lines, fmt.Sprintf("%s from %s", human.Plural(int(byPlace[place]), "call"), place))
	}
	if traced < total {
		lines = append(lines, fmt.Sprintf("(steps and places are those of the first %s)", human.Plural(int(traced), "call")))
	}
	return lines
}

// explainAbsence lists what ran instead: other marks, or other functions of the target's package.
func (c counts) explainAbsence(e *episode.Episode, key episode.Target, phase string) []string {
	const most = 20
	var lines []string
	for _, p := range e.In(phase) {
		var names []string
		for _, t := range (episode.Selection{p}).Targets() {
			if t.Func == 0 || key.Func != 0 && c.build.Funcs[t.Func-1].Package == c.build.Funcs[key.Func-1].Package {
				names = append(names, c.name(t))
			}
		}
		if len(names) > most { // paths part late, after whatever builds their input
			names = append([]string{fmt.Sprintf("%d others", len(names)-most)}, names[len(names)-most:]...)
		}
		if where := ""; names != nil {
			if p.Name != "" {
				where = " in " + p.Name
			}
			lines = append(lines, fmt.Sprintf("ran in its place%s: %s", where, strings.Join(names, ", ")))
		}
	}
	if lines == nil {
		lines = []string{"nothing ran in its place: no other mark, and no counted function of its package"}
	}
	for _, p := range e.In("") {
		if n := (episode.Selection{p}).Calls(key); n > 0 {
			lines = append(lines, fmt.Sprintf("it ran %s in %s", human.Plural(int(n), "time"), partName(p)))
		}
	}
	return lines
}

// judgeGrowth judges a limit on the growth of a count.
func (l limit) judgeGrowth(m *measurement) (outcome, error) {
	values, err := m.values(m.arms, l.metric)
	if err != nil {
		return outcome{}, err
	}
	slopes := slopes(m.arms, values)
	i := slices.Index(slopes, slices.Max(slopes))
	message := fmt.Sprintf("%s: %s from %s to %s, %s", l.metric.noun(), l.metric.format(slopes[i]), m.arms[i].label, m.arms[i+1].label, l.want())
	stale := l.metric.kind <= totalKind && slices.Max(values) == 0
	if stale {
		message += ", but a count of zero at every size means that the check has gone stale"
	}
	o := newOutcome(l, l.relation.holds(slopes[i], l.bound) && !stale, message, m.arms[i+1])
	o.warmShows, o.count = true, countOf(l.metric, m.arms[i], m.arms[i+1])
	o.evidence = growthTable(m.arms, l.metric, values)
	return o, nil
}

func growthTable(arms []*arm, of metric, values []float64) []string {
	plain := of.plain()
	rows, slopes := [][]string{{"size", plain.noun(), "growth"}}, slopes(arms, values)
	for i, a := range arms {
		rows = append(rows, []string{a.label, plain.format(values[i]), ""})
		if i > 0 {
			rows[i+1][2] = of.format(slopes[i-1])
		}
	}
	return human.Table(rows)
}
