package driver

import (
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/load"
)

// Holding returns the production package that is compiled from a file, if any.
func (m *Module) Holding(file string) (pkg fault.Package, ok bool) {
	for _, p := range m.graph.Production {
		if slices.Contains(p.GoFiles, file) {
			return fault.Package{Path: p.Path, Name: p.Name}, true
		}
	}
	return pkg, false
}

// Matches reports whether the patterns match the package at path.
func (m *Module) Matches(path string) bool {
	return slices.ContainsFunc(m.graph.Targets, func(t *load.Target) bool { return t.Path == path })
}
