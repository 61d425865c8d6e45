package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/report/dataset"
)

// A family is the benchmarks that share a table: on one machine, those of one
// function whose names have the same parameters. A package's plain benchmarks
// without any make up one family too.
type family struct {
	familyKey
	title  string
	params []*param
	points []*point // by their parameters, in order

	// apart holds the configuration keys that would have pooled unlike runs.
	apart []string
}

type familyKey struct {
	dataset.Machine
	pkg      string
	function string // "" for a package's plain benchmarks
	keys     string // of the parameters
}

// A point is a benchmark in its family.
type point struct {
	*dataset.Benchmark
	function string
	values   []string // of the family's parameters
	ranks    []int    // of those values, each among its parameter's
	procs    string   // GOMAXPROCS, or "" if the names do not tell
	checks   []check
}

// The keys of parameters that a name does not spell out.
const (
	functionKey = "benchmark"
	caseKey     = "case"
	sizeKey     = "n"
	procsKey    = "gomaxprocs"
	commitKey   = "commit"
)

// maxParams bounds the parameters taken from a name. The last holds the rest of it.
const maxParams = 16

// group sorts benchmarks, which must be in a Set's order, into families.
func group(benchmarks []*dataset.Benchmark) []*family {
	var families []*family
	index := map[familyKey]*family{}
	rosters := rosters(benchmarks)
	for _, b := range benchmarks {
		keys, p := parseName(b, rosters[b.Env])
		function := p.function
		if _, cold := b.Stat(results.Cold); len(keys) == 0 && b.Note == nil && !cold {
			keys, p.values, function = []string{functionKey}, []string{function}, ""
		}
		key := familyKey{b.Machine, b.Package, function, strings.Join(keys, " ")}
		f := index[key]
		if f == nil {
			f = &family{familyKey: key}
			for _, k := range keys {
				f.params = append(f.params, &param{key: k})
			}
			index[key], families = f, append(families, f)
		}
		f.points = append(f.points, p)
	}
	for _, f := range families {
		f.separate()
		f.rank()
	}
	entitle(families)
	return families
}

// entitle names each family, with its package and its keys where these tell it from another.
func entitle(families []*family) {
	for _, namesakes := range groupBy(families, func(f *family) familyKey { return familyKey{Machine: f.Machine, function: f.function} }) {
		packages := groupBy(namesakes, func(f *family) string { return f.pkg })
		for _, siblings := range packages {
			for _, f := range siblings {
				f.title = f.name()
				if len(packages) > 1 && f.function != "" && f.pkg != "" {
					f.title = path.Base(f.pkg) + "." + f.title
				}
				if len(siblings) > 1 && f.keys != "" {
					f.title += " by " + strings.ReplaceAll(f.keys, " ", ", ")
				}
			}
		}
	}
}

// parseName splits BenchmarkSort/random/n=8-2 into the keys case and n, and a
// point with their values.
func parseName(b *dataset.Benchmark, r *roster) (keys []string, p *point) {
	name, procs := r.cutProcs(b.Name)
	parts := strings.SplitN(name, "/", maxParams+1)
	p = &point{Benchmark: b, function: parts[0], procs: procs, checks: checksOf(b)}
	cases := 0
	for _, part := range parts[1:] {
		key, value, ok := strings.Cut(part, "=")
		if !ok || key == "" {
			key, value = caseKey, part
			if cases++; cases > 1 {
				key += fmt.Sprint(cases)
			}
		}
		keys, p.values = append(keys, key), append(p.values, value)
	}
	return keys, p
}

// name returns the function's name as its author wrote it.
func (f *family) name() string {
	switch {
	case f.function == "" && f.pkg == "":
		return "Benchmarks"
	case f.function == "":
		return "Benchmarks in " + path.Base(f.pkg)
	case f.points[0].Note != nil && strings.HasPrefix(f.function, "BenchmarkTest"):
		return strings.TrimPrefix(f.function, "Benchmark")
	}
	return f.function
}

// separate adds a parameter for whatever else tells the family's points apart.
func (f *family) separate() {
	add := func(key string, value func(*point) string) {
		f.params = append(f.params, &param{key: key})
		for _, p := range f.points {
			p.values = append(p.values, value(p))
		}
	}
	if slices.ContainsFunc(f.points, func(p *point) bool { return p.procs != f.points[0].procs }) {
		add(procsKey, func(p *point) string { return p.procs })
	}

	differ := map[string]bool{}
	for i, b := range f.points[1:] {
		if a := f.points[i]; a.Name == b.Name {
			for _, s := range slices.Concat(a.Settings, b.Settings, []dataset.Setting{{Key: commitKey}}) {
				if a.setting(s.Key) != b.setting(s.Key) {
					differ[s.Key] = true
				}
			}
		}
	}
	f.apart = first(slices.Sorted(maps.Keys(differ)), maxParams)
	for _, key := range f.apart {
		add(key, func(p *point) string { return p.setting(key) })
	}
}

// setting returns the value of a configuration key, or of commitKey from a note.
func (p *point) setting(key string) string {
	value := ""
	if i := slices.IndexFunc(p.Settings, func(s dataset.Setting) bool { return s.Key == key }); i >= 0 {
		value = p.Settings[i].Value
	}
	if key == commitKey {
		return cmp.Or(p.Commit, value)
	}
	return value
}

// note returns the point's latest note, which is empty if it has none.
func (p *point) note() *results.Note { return cmp.Or(p.Note, &noNote) }

var noNote results.Note

// units returns every unit of the family: reported ones, an episode's times, then the rest.
func (f *family) units() []string {
	var all ordered[string]
	for _, p := range f.points {
		for s := range p.Stats() {
			all.add(s.Unit)
		}
	}
	var units ordered[string]
	for _, unit := range all.values {
		if reported(unit) {
			units.add(unit)
		}
	}
	for _, fig := range episodeTimes {
		if all.has(fig.unit) {
			units.add(fig.unit)
		}
	}
	for _, unit := range all.values {
		units.add(unit)
	}
	return units.values
}

// phases returns the point's phases. Without a note, as in the output of
// go test -bench, they are those that have a cold figure.
func (p *point) phases() []results.Phase {
	if p.Note != nil {
		return p.Note.Phases
	}
	var phases []results.Phase
	for s := range p.Stats() {
		if name, ok := strings.CutSuffix(s.Unit, "-"+results.Cold); ok {
			phases = append(phases, results.Phase{Name: name})
		}
	}
	return phases
}
