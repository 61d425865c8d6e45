package driver

import (
	"context"
	"errors"
	"fmt"
	"go/types"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A listing is what the go command says about the packages to lint.
type listing struct {
	targets    []*target
	production []*packages.Package // of the main modules and the targets
	sizes      types.Sizes
}

// A target is a package that the patterns match.
type target struct {
	plain    *packages.Package
	internal *packages.Package // with its in-package test files, if it has any
	external *packages.Package // its _test package, if it has one
}

// Neither mode asks for types, their sizes or compiled files, so the go command
// builds nothing and runs no cgo.
const (
	namesMode = packages.NeedName | packages.NeedModule
	graphMode = namesMode | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedForTest
)

func (c Config) load(ctx context.Context, mode packages.LoadMode, patterns ...string) ([]*packages.Package, error) {
	cfg := &packages.Config{Context: ctx, Dir: c.Dir, Mode: mode, Tests: mode == graphMode}
	if c.Tags != "" {
		cfg.BuildFlags = []string{"-tags=" + c.Tags}
	}
	pkgs, err := packages.Load(cfg, patterns...)
	if err != nil {
		// Package packages wraps the go command's own words in its debris.
		if _, said, ok := strings.Cut(err.Error(), ": stderr: "); ok {
			return nil, errors.New(strings.TrimSpace(said))
		}
	}
	return pkgs, err
}

func list(ctx context.Context, c Config) (*listing, error) {
	patterns := c.Patterns
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	wanted, wide := map[string]bool{}, slices.Clone(patterns)
	for _, batch := range batches(patterns) {
		pkgs, err := c.load(ctx, namesMode, batch...)
		if err != nil {
			return nil, err
		}
		if len(pkgs) == 0 {
			return nil, fmt.Errorf("pattern %s matches no packages", batch[0])
		}
		for _, p := range pkgs {
			if err := loadErrors(p); err != nil {
				return nil, err
			}
			wanted[p.ID] = true
			if p.Module != nil && p.Module.Main {
				wide = append(wide, "work")
			} else if p.Module == nil && p.ID != filesPackage {
				wide = append(wide, "std")
			}
		}
	}
	roots, err := c.load(ctx, graphMode, slices.Compact(wide)...)
	if err != nil {
		return nil, err
	}
	sizes, err := c.sizes(ctx)
	if err != nil {
		return nil, err
	}

	l, byPath := &listing{sizes: sizes}, map[string]*target{}
	for _, p := range roots {
		if p.ForTest != "" || p.Name == "main" && strings.HasSuffix(p.ID, ".test") {
			continue
		}
		if p.Module != nil && !p.Module.Main && !wanted[p.ID] {
			continue // the pattern work also matches vendored packages
		}
		if l.production = append(l.production, p); wanted[p.ID] {
			byPath[p.ID] = &target{plain: p}
			l.targets = append(l.targets, byPath[p.ID])
		}
	}
	for _, p := range roots {
		if t := byPath[p.ForTest]; t != nil && p.PkgPath == p.ForTest {
			t.internal = p
		} else if t != nil {
			t.external = p
		}
	}
	return l, nil
}

// filesPackage is the go command's name for a package given as a list of files.
const filesPackage = "command-line-arguments"

// batches groups patterns so that one that matches nothing can be named. Only a
// wildcard can do that without an error from the go command.
func batches(patterns []string) [][]string {
	var all [][]string
	var literal []string
	for _, pattern := range patterns {
		if strings.Contains(pattern, "...") || pattern == "tool" {
			all = append(all, []string{pattern})
		} else {
			literal = append(literal, pattern)
		}
	}
	if literal != nil {
		all = append(all, literal)
	}
	return all
}

func (c Config) sizes(ctx context.Context) (types.Sizes, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "GOARCH")
	cmd.Dir = c.Dir
	arch, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOARCH: %w", err)
	}
	return types.SizesFor("gc", strings.TrimSpace(string(arch))), nil
}

// maxErrors is how many of a package's errors are shown.
const maxErrors = 10

func loadErrors(p *packages.Package) error {
	var errs []error
	for _, err := range p.Errors {
		if err.Pos == "" {
			errs = append(errs, errors.New(err.Msg))
		} else {
			errs = append(errs, err)
		}
	}
	return packageError(p, errs)
}

func packageError(p *packages.Package, errs []error) error {
	if len(errs) == 0 {
		return nil
	}
	name, _, _ := strings.Cut(p.ID, " ")
	return fmt.Errorf("cannot load %s: %w", name, errors.Join(errs[:min(len(errs), maxErrors)]...))
}
