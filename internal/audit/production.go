package audit

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/lint/summary"
	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/internal/text/human"
)

// maxProfile is the size of the largest profile accepted, in bytes.
const maxProfile = 256 << 20

// A production is where a CPU profile says that the module's code spends time.
// Functions are spelt as by [instrument.Dotted], and weighed in samples.
type production struct {
	files   []string
	index   *summary.Index
	samples int

	under    map[string]int // by function, callees included
	own      map[string]int // by function, with those callees that are outside the module
	packages map[string]int // by import path, callees included
}

// loadProduction reads the named profile or, if there is none, the default.pgo
// of each main package. It returns nil if there is nothing to read.
func loadProduction(file string, suites []*suite) (*production, error) {
	if len(suites) == 0 {
		if file != "" {
			return nil, errors.New("-profile: there are no benchmarks to compare it with")
		}
		return nil, nil
	}
	p := &production{
		index: suites[0].program.Production.Index,
		under: map[string]int{}, own: map[string]int{}, packages: map[string]int{},
	}
	var mains []*summary.Package
	for _, pkg := range p.index.Packages {
		if pkg.Name == "main" && len(pkg.Funcs) > 0 {
			mains = append(mains, pkg)
		}
	}
	if file != "" {
		return p, p.read(file, mains)
	}
	for _, pkg := range mains {
		file := filepath.Join(filepath.Dir(pkg.Funcs[0].File), "default.pgo")
		if info, err := os.Stat(file); err != nil || info.Size() == 0 {
			continue // the go command takes an empty file for no profile
		}
		if err := p.read(file, []*summary.Package{pkg}); err != nil {
			return nil, err
		}
	}
	if len(p.files) == 0 {
		return nil, nil
	}
	return p, nil
}

// read adds a profile of one of mains, or of a program that imports the module.
func (p *production) read(file string, mains []*summary.Package) error {
	prof, err := readProfile(file, maxProfile)
	if err != nil {
		return err
	}
	weigh, err := sampleCounter(prof)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	main := p.mainOf(prof, mains)
	funcs := map[*pprof.Function]*summary.Func{}
	for _, f := range prof.Function {
		funcs[f] = p.declaration(f.Name, main)
	}
	all, ours := 0, 0
	for _, s := range prof.Sample {
		n := weigh(s)
		all += n
		seen := map[string]bool{}
		for _, f := range profile.Stack(s) {
			fn := funcs[f]
			if fn == nil || seen[string(fn.ID)] {
				continue
			}
			if len(seen) == 0 {
				p.own[string(fn.ID)] += n
				ours += n
			}
			if !seen[fn.Package] {
				p.packages[fn.Package] += n
			}
			p.under[string(fn.ID)] += n
			seen[string(fn.ID)], seen[fn.Package] = true, true
		}
	}
	switch {
	case all == 0:
		return fmt.Errorf("%s has no samples", file)
	case len(prof.Function) == 0:
		return fmt.Errorf("%s has no function names: symbolize it with go tool pprof -proto BINARY PROFILE", file)
	case ours == 0:
		return fmt.Errorf("%s is from another program: none of its %s is in this module's code", file, human.Plural(all, "sample"))
	}
	p.files, p.samples = append(p.files, file), p.samples+all
	return nil
}

// readProfile parses a profile of at most limit bytes, zipped or not.
func readProfile(file string, limit int64) (*pprof.Profile, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	in := &io.LimitedReader{R: f, N: limit + 1}
	data, err := io.ReadAll(in)
	if unzipped, notZipped := gzip.NewReader(bytes.NewReader(data)); notZipped == nil && in.N > 0 {
		in = &io.LimitedReader{R: unzipped, N: limit + 1}
		data, err = io.ReadAll(in)
	}
	if in.N == 0 {
		return nil, fmt.Errorf("%s: a profile may have at most %d MiB, unzipped", file, limit>>20)
	}
	var prof *pprof.Profile
	if err == nil {
		prof, err = pprof.ParseData(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a profile, or is corrupt: %w", file, err)
	}
	return prof, nil
}

// sampleCounter returns a function that says how many ticks of the profiler a
// sample of a CPU profile stands for.
func sampleCounter(prof *pprof.Profile) (func(*pprof.Sample) int, error) {
	var types []string
	for _, t := range prof.SampleType {
		types = append(types, t.Type)
	}
	count, cpu := slices.Index(types, "samples"), slices.Index(types, "cpu")
	switch {
	case count >= 0 && (cpu >= 0 || prof.PeriodType != nil && prof.PeriodType.Type == "cpu"):
		return func(s *pprof.Sample) int { return int(max(0, s.Value[count])) }, nil
	case cpu >= 0:
		period := cmp.Or(prof.Period, 10e6) // Go's rate is 100 Hz
		return func(s *pprof.Sample) int { return int(max(0, (s.Value[cpu]+period/2)/period)) }, nil
	}
	return nil, fmt.Errorf("not a CPU profile: it measures %s", cmp.Or(strings.Join(types, ", "), "nothing"))
}

var literalSuffix = regexp.MustCompile(`(\.(func|gowrap|deferwrap)\d+|-range\d+)[^/]*$`)

// declaration returns the module's function that a profile's name belongs to,
// or nil. The profile's package main is the one at the import path main.
func (p *production) declaration(name, main string) *summary.Func {
	name = instrument.Dotted(literalSuffix.ReplaceAllString(instrument.TrimSymbol(name), ""))
	if rest, ok := strings.CutPrefix(name, "main."); ok {
		name = main + "." + rest
	}
	return p.index.Func(summary.ID(name))
}

// mainOf returns the import path of the main package that prof was taken from:
// the one that declares most of its main functions, if that is most of them.
func (p *production) mainOf(prof *pprof.Profile, mains []*summary.Package) (path string) {
	best := 0
	for _, pkg := range mains {
		declared, unknown := 0, 0
		for _, f := range prof.Function {
			switch {
			case !strings.HasPrefix(f.Name, "main."), strings.HasPrefix(f.Name, "main.init"):
			case p.declaration(f.Name, pkg.Path) == nil:
				unknown++
			case f.Name != "main.main": // every program has that
				declared++
			}
		}
		if score := 1 + declared - unknown; score > best && declared+unknown > 0 {
			best, path = score, pkg.Path
		}
	}
	return path
}

// Coverage says how much of production's time the audited benchmarks run.
type Coverage struct {
	Files   []string // the profiles
	Samples int      // in all
	Own     int      // in or under the module's code
	Covered int      // of those, whose innermost function of the module some benchmark times
	Missed  []Hot    // the hottest functions that none does, hottest first
}

// A Hot is a function with the samples in it, or in what it calls outside the module.
type Hot struct {
	Func    string
	Samples int
}

// A function is worth listing as missed if it has this share of all samples.
const (
	hotShare = 0.01
	maxHot   = 20
)

func (p *production) coverage(covered map[string]bool) *Coverage {
	c := &Coverage{Files: p.files, Samples: p.samples}
	for _, name := range slices.Sorted(maps.Keys(p.own)) {
		n := p.own[name]
		c.Own += n
		if covered[name] {
			c.Covered += n
		} else if float64(n) >= hotShare*float64(p.samples) {
			c.Missed = append(c.Missed, Hot{name, n})
		}
	}
	slices.SortStableFunc(c.Missed, func(a, b Hot) int { return b.Samples - a.Samples })
	c.Missed = c.Missed[:min(len(c.Missed), maxHot)]
	return c
}
