package report

import (
	"regexp"
	"strings"

	"github.com/perfvet/perfvet/internal/report/dataset"
)

// go test ends a name with -N if it ran with GOMAXPROCS=N, unless N is 1. So
// the end of BenchmarkRead/size-16 may be either, and only the other names of
// the same run can tell. A roster holds those.
type roster struct {
	names map[string]bool

	plain     map[string]bool // the suffixes of names without a sub-benchmark, which are certain; "" for none
	all       map[string]bool // the suffixes of all names, likewise
	functions map[string]map[string]bool
	stems     map[string]bool // of the names that have a suffix
}

// procsSuffix leaves out numbers that are too large for a count of processors.
var procsSuffix = regexp.MustCompile(`-[1-9]\d{0,2}$`)

func cutSuffix(name string) (stem, suffix string) {
	suffix = procsSuffix.FindString(name[max(0, len(name)-len("-999")):])
	return name[:len(name)-len(suffix)], suffix
}

// rosters returns the roster of each configuration.
func rosters(benchmarks []*dataset.Benchmark) map[*dataset.Env]*roster {
	all := map[*dataset.Env]*roster{}
	for _, b := range benchmarks {
		if all[b.Env] == nil {
			all[b.Env] = &roster{
				names: map[string]bool{}, stems: map[string]bool{},
				plain: map[string]bool{}, all: map[string]bool{}, functions: map[string]map[string]bool{},
			}
		}
		all[b.Env].add(b.Name)
	}
	return all
}

func (r *roster) add(name string) {
	stem, suffix := cutSuffix(name)
	r.all[suffix] = true
	function, _, isSub := strings.Cut(name, "/")
	if !isSub {
		r.plain[suffix] = true
		return
	}
	if r.functions[function] == nil {
		r.functions[function] = map[string]bool{}
	}
	r.functions[function][suffix] = true
	r.names[name] = true
	if suffix != "" {
		r.stems[stem] = true
	}
}

// cutProcs returns a name without its GOMAXPROCS, and that number. A suffix that
// may be the author's stays in the name, and then procs is "" unless it is known to be 1.
func (r *roster) cutProcs(name string) (rest, procs string) {
	stem, suffix := cutSuffix(name)
	switch {
	case suffix != "" && r.isProcs(name, stem, suffix):
		return stem, suffix[1:]
	case r.all[""] || r.stems[name]:
		return name, "1"
	}
	return name, ""
}

func (r *roster) isProcs(name, stem, suffix string) bool {
	function, _, isSub := strings.Cut(name, "/")
	// An author seldom joins two numbers, as in n=8-2.
	likely := r.plain[suffix] || strings.ContainsAny(stem[len(stem)-1:], "0123456789")
	switch {
	case !isSub:
		return true // a function's name holds no hyphen
	case r.stems[name]:
		return false // -cpu 1,2 gave size-16 and size-16-2
	case r.names[stem]:
		return r.plain[suffix] || len(r.plain) == 0 // or a and a-2
	case r.all[""]:
		return likely && len(r.functions[function]) == 1 // others ran on one processor, so probably this did
	}
	return likely || len(r.all) == 1
}
