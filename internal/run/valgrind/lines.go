package valgrind

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/run/symtab"
)

// Lines holds the instructions that ran for each line of source.
type Lines map[symtab.Place]float64

// Foreign is the function that is charged for code that is not Go's.
const Foreign = "(C or generated code)"

// idle matches the functions in which the runtime's threads look for work, wait
// for each other, watch the clock and deal in pages of memory. How much they run
// depends on the time that passes and on the heap's past, more than on the program.
var idle = regexp.MustCompile(`^runtime\.(sysmon|retake|usleep|osyield|procyield\w*|futex\w*|note\w+|sema(sleep|wakeup)|nanotime1|` +
	`(un)?lock2(Wake)?|findRunnable|stealWork|runq(grab|steal)|pidle\w+|checkRunqsNoP|checkTimersNoP|checkIdleGCNoP|timeSleepUntil|netpoll|` +
	`preemptone|sysmonUpdateGOMAXPROCS|incidlelocked|checkdead|bgscavenge|bgsweep|findBitRange64|fillAligned|sys(Un)?[uU]sed\w*|mergeSummaries|recordspan|` +
	`\(\*(pageAlloc|pageBits|pageCache|palloc\w+|scav\w+|mheap|fixalloc)\)\..*)$`)

// uncached matches the slow path of an assertion or switch to an interface type.
// A cache replaces it after some thousand calls, at random, so it is much of a
// short run, by chance, and nothing of a long one.
var uncached = regexp.MustCompile(`^runtime\.(typeAssert|interfaceSwitch|build(TypeAssert|InterfaceSwitch)Cache|getitab|\(\*itabTableType\)\.find)$`)

// Attribute returns counts by line, less the runtime's idling and its filling of
// type caches. table is that of the binary that was counted.
func Attribute(counts Counts, table *symtab.Table) Lines {
	lines := Lines{}
	leftOut := map[string]bool{}
	for address, n := range counts {
		place, ok := table.Locate(address)
		if !ok {
			place.Function = Foreign
		}
		if _, known := leftOut[place.Function]; !known {
			leftOut[place.Function] = idle.MatchString(place.Function) || uncached.MatchString(place.Function)
		}
		if !leftOut[place.Function] {
			lines[place] += n
		}
	}
	return lines
}

// Total returns the instructions of all lines.
func (l Lines) Total() (sum float64) {
	for _, n := range l {
		sum += n
	}
	return sum
}

// Profile returns the lines, times scale, as a pprof profile. Each sample has
// one frame, since Callgrind cannot follow Go's calls.
func (l Lines) Profile(scale float64) *profile.Profile {
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "instructions", Unit: "count"}},
		PeriodType: &profile.ValueType{Type: "instructions", Unit: "count"},
		Period:     1,
	}
	functions := map[[2]string]*profile.Function{}
	for _, place := range slices.SortedFunc(maps.Keys(l), comparePlaces) {
		n := int64(math.Round(l[place] * scale))
		if n <= 0 {
			continue
		}
		key := [2]string{place.Function, place.File}
		if functions[key] == nil {
			functions[key] = &profile.Function{ID: uint64(len(functions) + 1), Name: place.Function, Filename: place.File}
			p.Function = append(p.Function, functions[key])
		}
		location := &profile.Location{ID: uint64(len(p.Location) + 1), Line: []profile.Line{{Function: functions[key], Line: int64(place.Line)}}}
		p.Location = append(p.Location, location)
		p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{location}, Value: []int64{n}})
	}
	return p
}

func comparePlaces(a, b symtab.Place) int {
	return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}
