package workload

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/measure/profile"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/funcname"
	"github.com/perfvet/perfvet/internal/run/instrument"
	"github.com/perfvet/perfvet/internal/text/human"
)

// Samples say where CPU profiles spend their time, in ticks of the profiler. A
// function literal counts as the declaration that holds it.
type Samples struct {
	Files    []string
	All      float64
	Under    map[*block.Func]float64 // callees included
	Own      map[*block.Func]float64 // with those callees that are outside the module
	Packages map[string]float64      // by import path, callees included

	// Cut says that many stacks lack their outer frames, and so prove no absence.
	Cut bool
	// Roots holds the outermost function of each stack, as spelt by [Name]. A
	// function that calls one of them may have been cut off.
	Roots map[string]bool
}

// addCPU adds a CPU profile of one of mains, or of a program that imports the module.
func (w *Workload) addCPU(name string, data []byte, mains []Package) error {
	prof, err := pprof.ParseData(data)
	if err != nil {
		return corrupt(name, err)
	}
	ticks, err := tickCounter(prof)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	funcs, err := w.declarations(prof, mains)
	if err != nil {
		return err
	}
	if w.Sampled == nil {
		w.Sampled = &Samples{Under: map[*block.Func]float64{}, Own: map[*block.Func]float64{}, Packages: map[string]float64{}, Roots: map[string]bool{}}
	}
	s := w.Sampled
	all, ours := 0.0, 0.0
	for _, sample := range prof.Sample {
		n, stack := ticks(sample), profile.Stack(sample)
		all += n
		var own []*block.Func
		for _, f := range stack {
			own = append(own, funcs[f]...)
		}
		if len(own) > 0 {
			ours += n
			s.add(own, n)
		}
		if len(stack) > 0 {
			s.Roots[Name(stack[len(stack)-1].Name)] = true
		}
	}
	switch {
	case all == 0:
		return fmt.Errorf("%s has no samples", name)
	case len(prof.Function) == 0:
		return fmt.Errorf("%s has no function names: symbolize it with go tool pprof -proto BINARY PROFILE", name)
	case ours == 0:
		return fmt.Errorf("%s is from another program: none of its %s is in this module's code", name, human.Plural(int(all), "sample"))
	}
	s.Files, s.All, s.Cut = append(s.Files, name), s.All+all, s.Cut || isCut(prof, ticks, all)
	return nil
}

// add counts n ticks for a stack of the module's functions, innermost first.
func (s *Samples) add(stack []*block.Func, n float64) {
	s.Own[stack[0]] += n
	for i, fn := range stack {
		if !slices.Contains(stack[:i], fn) {
			s.Under[fn] += n
		}
		if !slices.ContainsFunc(stack[:i], func(other *block.Func) bool { return other.File.Package == fn.File.Package }) {
			s.Packages[fn.File.Package] += n
		}
	}
}

// isCut reports whether a twentieth of a profile is in stacks of the greatest
// depth that begin with a function which others show to have a caller.
func isCut(prof *pprof.Profile, ticks func(*pprof.Sample) float64, all float64) bool {
	depth, called := 0, map[string]bool{}
	for _, s := range prof.Sample {
		stack := profile.Stack(s)
		depth = max(depth, len(s.Location))
		for _, f := range stack[:max(0, len(stack)-1)] {
			called[f.Name] = true
		}
	}
	cut := 0.0
	for _, s := range prof.Sample {
		if stack := profile.Stack(s); len(s.Location) == depth && len(stack) > 0 && called[stack[len(stack)-1].Name] {
			cut += ticks(s)
		}
	}
	return cut >= all/20
}

// tickCounter returns a function that says how many ticks of the profiler a
// sample of a CPU profile stands for.
func tickCounter(prof *pprof.Profile) (func(*pprof.Sample) float64, error) {
	var types []string
	for _, t := range prof.SampleType {
		types = append(types, t.Type)
	}
	count, cpu := slices.Index(types, "samples"), slices.Index(types, "cpu")
	switch {
	case count >= 0 && (cpu >= 0 || prof.PeriodType != nil && prof.PeriodType.Type == "cpu"):
		return func(s *pprof.Sample) float64 { return float64(max(0, s.Value[count])) }, nil
	case cpu >= 0:
		const goPeriod, second = 10e6, 1e9 // nanoseconds
		period := float64(prof.Period)
		if period <= 0 || period >= second {
			period = goPeriod // Pyroscope writes a second, whatever the rate was
		}
		return func(s *pprof.Sample) float64 { return float64(max(0, s.Value[cpu])) / period }, nil
	}
	return nil, fmt.Errorf("not a CPU profile: it measures %s", cmp.Or(strings.Join(types, ", "), "nothing"))
}

var literalSuffix = regexp.MustCompile(`(\.(func|gowrap|deferwrap)?\d+|-range\d+)+$`)

// Name spells a function of a stack as "import/path.T.M". For a literal it gives the declaration.
func Name(symbol string) string {
	return instrument.Dotted(literalSuffix.ReplaceAllString(instrument.TrimSymbol(symbol), ""))
}

// declarations returns the functions of the module that each function of a
// profile may be. That is one at most, unless the profile does not say enough.
func (w *Workload) declarations(prof *pprof.Profile, mains []Package) (map[*pprof.Function][]*block.Func, error) {
	index := &index{pkgs: w.pkgs}
	index.main = index.mainOf(prof, mains)
	funcs := map[*pprof.Function][]*block.Func{}
	for _, f := range prof.Function {
		funcs[f] = index.named(Name(f.Name), index.main)
		if funcs[f] == nil && literalSuffix.MatchString(instrument.TrimSymbol(f.Name)) {
			funcs[f] = index.inlined(f)
		}
	}
	return funcs, index.err
}

// An index finds the module's functions by name.
type index struct {
	pkgs []Package
	main string // the import path of the profile's main package
	err  error  // the first in reading the source
}

// declared returns the functions of p, without the literals inside them, for which match holds.
func (x *index) declared(p Package, match func(*block.Func) bool) (funcs []*block.Func) {
	files, err := p.Files()
	x.err = cmp.Or(x.err, err)
	for _, file := range files {
		for _, fn := range file.Funcs {
			if fn.Outer == nil && match(fn) {
				funcs = append(funcs, fn)
			}
		}
	}
	return funcs
}

// named returns the functions with a dotted name. Only "init" has several.
func (x *index) named(name, main string) []*block.Func {
	if rest, ok := strings.CutPrefix(name, "main."); ok {
		name = main + "." + rest
	}
	for _, p := range x.pkgs {
		if rest, ok := strings.CutPrefix(name, p.Path+"."); ok && !strings.Contains(rest, "/") {
			return x.declared(p, func(fn *block.Func) bool { return fn.Name == rest })
		}
	}
	return nil
}

// inlined finds the maker of a closure that is named after the function which
// the maker was inlined into, as main.main.Hasher.func1 is for lib.Hasher.
func (x *index) inlined(f *pprof.Function) (funcs []*block.Func) {
	name := Name(f.Name)
	dir, base := path.Split(filepath.ToSlash(f.Filename))
	caller := funcname.Package(name)
	if base == "" && caller != "main" && !slices.ContainsFunc(x.pkgs, func(p Package) bool { return p.Path == caller }) {
		return nil // nothing ties it to the module
	}
	for _, p := range x.pkgs {
		funcs = append(funcs, x.declared(p, func(fn *block.Func) bool {
			return strings.HasSuffix(name, "."+fn.Name) && (base == "" || base == filepath.Base(fn.File.Path))
		})...)
	}
	// The profile was taken on another machine, so that only the end of a path can match.
	near := slices.DeleteFunc(slices.Clone(funcs), func(fn *block.Func) bool { return path.Base(dir) != path.Base(fn.File.Package) })
	if len(near) > 0 {
		return near
	}
	return funcs
}

// mainOf returns the import path of the main package that prof was taken from:
// the one that declares most of its main functions, if that is most of them.
func (x *index) mainOf(prof *pprof.Profile, mains []Package) (path string) {
	best := 0
	for _, pkg := range mains {
		declared, unknown := 0, 0
		for _, f := range prof.Function {
			switch name := Name(f.Name); {
			case !strings.HasPrefix(name, "main."), strings.HasPrefix(name, "main.init"):
			case x.named(name, pkg.Path) != nil:
				if name != "main.main" { // every program has that
					declared++
				}
			case !literalSuffix.MatchString(f.Name): // which may be of another package
				unknown++
			}
		}
		if score := 1 + declared - unknown; score > best && declared+unknown > 0 {
			best, path = score, pkg.Path
		}
	}
	return path
}
