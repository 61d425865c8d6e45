// Package starter writes a first performance test on code that it has never seen.
//
// It lists calls of the module's exported functions, with sample arguments,
// leaves out those that could touch anything outside the process, and runs
// the rest until one returns without an error.
package starter

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"golang.org/x/tools/go/packages"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Call is a call of one of the module's functions, as Go source. The zero Call is none.
type Call struct {
	Name    string   // of the function: Parse
	Func    string   // the function as a value: expr.Parse
	Expr    string   // expr.Parse("1 + 2")
	Results []string // names for its results: "result", "err" or "_"
	Imports []string // as in an import declaration
}

// maxCalls bounds the calls that are tried.
const maxCalls = 200

// Candidates returns harmless calls into the module in dir, the most promising first.
func Candidates(ctx context.Context, dir, goflags string) ([]Call, error) {
	mode := packages.NeedName | packages.NeedModule | packages.NeedImports | packages.NeedDeps |
		packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	// With -mod=mod the go command would edit the module's go.mod.
	env := append(os.Environ(), "GOFLAGS="+strings.Replace(goflags, "-mod=mod", "-mod=readonly", 1))
	loaded, err := packages.Load(&packages.Config{Context: ctx, Dir: dir, Env: env, Mode: mode}, "./...")
	if err != nil {
		return nil, err
	}
	loaded = slices.DeleteFunc(loaded, func(p *packages.Package) bool { return p.Name == "main" || len(p.Syntax) == 0 && len(p.Errors) == 0 })
	if len(loaded) == 0 {
		return nil, errors.New("the module has no package that another could import; put the tests beside its code, as the README shows for an application")
	}
	sound := slices.DeleteFunc(slices.Clone(loaded), func(p *packages.Package) bool { return p.IllTyped })
	if len(sound) == 0 {
		for p := range packages.Postorder(loaded) {
			if len(p.Errors) > 0 {
				return nil, fmt.Errorf("the module does not build: %w", p.Errors[0])
			}
		}
	}
	// The package at the top is the one that users call.
	depth := func(p *packages.Package) int {
		return strings.Count(p.PkgPath, "/") + 100*strings.Count(p.PkgPath+"/", "/internal/")
	}
	slices.SortFunc(sound, func(a, b *packages.Package) int { return cmp.Or(depth(a)-depth(b), cmp.Compare(a.PkgPath, b.PkgPath)) })
	g := newGraph(sound)
	var calls []Call
	for _, p := range sound {
		if calls = append(calls, callsInto(p.Types, g)...); len(calls) >= maxCalls {
			return calls[:maxCalls], nil
		}
	}
	return calls, nil
}

var (
	tried  = regexp.MustCompile(`(?m)^perfvet tries (\d+)$`)
	worked = regexp.MustCompile(`(?m)^perfvet takes (\d+)$`)
)

// Choose returns the first of calls that returns promptly and without an error,
// or none. It runs them in the module in g's folder.
func Choose(ctx context.Context, g *gocmd.Go, calls []Call) (Call, error) {
	for len(calls) > 0 {
		// Packages may share a name, so each gets a trial of its own.
		n := 1
		for n < len(calls) && calls[n].Imports[0] == calls[0].Imports[0] {
			n++
		}
		log, err := try(ctx, g, calls[:n])
		if i, ok := lastNumber(worked, log); ok {
			return calls[i], nil
		}
		i, started := lastNumber(tried, log)
		if !started || ctx.Err() != nil {
			return Call{}, fmt.Errorf("the module does not build from a nested one: %w\n%s", cmp.Or(ctx.Err(), err), log)
		}
		calls = calls[i+1:] // that one was the last, or it ended the process
	}
	return Call{}, nil
}

func lastNumber(line *regexp.Regexp, log []byte) (int, bool) {
	matches := line.FindAllSubmatch(log, -1)
	if matches == nil {
		return 0, false
	}
	n, err := strconv.Atoi(string(matches[len(matches)-1][1]))
	return n, err == nil
}

func try(ctx context.Context, g *gocmd.Go, calls []Call) (log []byte, err error) {
	source, err := render(trial, calls, calls...)
	if err != nil {
		return nil, err
	}
	name := filepath.Join(g.Dir, "trial_test.go")
	if err := os.WriteFile(name, source, 0o666); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Remove(name)) }()
	return g.At(g.Dir, "GOWORK=off").Run(ctx, "test", "-mod=mod", "-vet=off", "-count=1", "-v", ".")
}

// Test returns the source of a test and a benchmark of c.
func Test(c Call) ([]byte, error) { return render(test, c, c) }

func render(t *template.Template, data any, calls ...Call) ([]byte, error) {
	var std, own []string
	for _, c := range calls {
		if len(c.Imports) > 0 {
			own, std = c.Imports[:1], append(std, c.Imports[1:]...)
		}
	}
	slices.Sort(std)
	var b bytes.Buffer
	if err := t.Execute(&b, map[string]any{"Data": data, "Std": slices.Compact(std), "Own": own}); err != nil {
		return nil, err
	}
	return format.Source(b.Bytes())
}

// Assigned returns the call as a statement that names its results.
func (c Call) Assigned() string {
	if len(c.Results) == 0 {
		return c.Expr
	}
	return strings.Join(c.Results, ", ") + " := " + c.Expr
}

// Has reports whether one of c's results has this name.
func (c Call) Has(result string) bool { return slices.Contains(c.Results, result) }
