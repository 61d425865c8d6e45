package driver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A listing is what the go command says about the packages to lint.
type listing struct {
	targets    []*target
	production []*packages.Package // of the main modules and the targets
}

// A target is a package that the patterns match.
type target struct {
	plain    *packages.Package
	internal *packages.Package // with its in-package test files, if it has any
	external *packages.Package // its _test package, if it has one
}

// Neither mode asks for types or compiled files, so the go command builds nothing.
const (
	namesMode = packages.NeedName | packages.NeedModule
	graphMode = namesMode | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedForTest | packages.NeedTypesSizes
)

func (c Config) load(ctx context.Context, mode packages.LoadMode, patterns ...string) ([]*packages.Package, error) {
	cfg := &packages.Config{Context: ctx, Dir: c.Dir, Mode: mode, Tests: mode == graphMode}
	if c.Tags != "" {
		cfg.BuildFlags = []string{"-tags=" + c.Tags}
	}
	return packages.Load(cfg, patterns...)
}

func list(ctx context.Context, c Config) (*listing, error) {
	patterns := c.Patterns
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	wanted, wide := map[string]bool{}, slices.Clone(patterns)
	for _, pattern := range patterns {
		pkgs, err := c.load(ctx, namesMode, pattern)
		if err != nil {
			return nil, err
		}
		if len(pkgs) == 0 {
			return nil, fmt.Errorf("pattern %s matches no packages", pattern)
		}
		for _, p := range pkgs {
			if err := loadErrors(p); err != nil {
				return nil, err
			}
			wanted[p.ID] = true
			if p.Module != nil && p.Module.Main {
				wide = append(wide, "work")
			} else if p.Module == nil && filepath.IsLocal(p.ID) && !strings.HasSuffix(pattern, ".go") {
				wide = append(wide, "std")
			}
		}
	}
	roots, err := c.load(ctx, graphMode, slices.Compact(wide)...)
	if err != nil {
		return nil, err
	}

	l, byPath := new(listing), map[string]*target{}
	for _, p := range roots {
		if p.ForTest != "" || p.Name == "main" && strings.HasSuffix(p.ID, ".test") {
			continue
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
