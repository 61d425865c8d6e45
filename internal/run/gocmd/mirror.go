package gocmd

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// A Module is a module as "go list" describes it.
type Module struct {
	Path, Version, Dir, GoMod, GoVersion string
	Main                                 bool
}

// Mirrors maps folders of the module cache to their mirrors outside it.
type Mirrors map[string]string

// Path returns where a build finds the file or folder name.
func (m Mirrors) Path(name string) string {
	for root, mirror := range m {
		if within(root, name) {
			return mirror + name[len(root):]
		}
	}
	return name
}

// WithOverlay returns a go command that builds with files in place of the real ones.
//
// The go command takes no overlay for a file in the module cache. So the
// toolchain, and each of modules, is built from a mirror if it lies there and
// holds any of files.
func (g *Go) WithOverlay(files Overlay, modules []Module) (*Go, Mirrors, error) {
	moved, err := g.mirror(files, modules)
	if err != nil {
		return nil, nil, err
	}
	with := g.At(moved.Path(g.Dir))
	with.pin(moved.Path(g.GOROOT))
	with.overlay = Overlay{}
	for name, text := range files {
		with.overlay[moved.Path(name)] = text
	}
	var replaced []Module
	for _, m := range modules {
		m.Dir = moved[m.Dir]
		if m.Dir == "" || m.Main {
			continue
		}
		// A module from before go.mod files has one only in the download cache.
		text, err := os.ReadFile(m.GoMod)
		if err != nil {
			return nil, nil, err
		}
		with.overlay[filepath.Join(m.Dir, "go.mod")] = text
		replaced = append(replaced, m)
	}
	if len(replaced) > 0 {
		name, text, err := g.replace(replaced)
		if err != nil {
			return nil, nil, err
		}
		with.overlay[moved.Path(name)] = text
	}
	return with, moved, nil
}

func (g *Go) mirror(files Overlay, modules []Module) (Mirrors, error) {
	roots := []string{g.GOROOT}
	for _, m := range modules {
		roots = append(roots, m.Dir)
	}
	names := slices.Collect(maps.Keys(files))
	moved := Mirrors{}
	for _, root := range roots {
		if !g.InModuleCache(root) || !slices.ContainsFunc(names, func(name string) bool { return within(root, name) }) {
			continue
		}
		mirror, err := g.Cache().Mirror(root)
		if err != nil {
			return nil, fmt.Errorf("mirroring %s: %w", root, err)
		}
		moved[root] = mirror
	}
	return moved, nil
}

// replace returns the go.work or go.mod file in force, with a directive added
// for each of modules that replaces it by its Dir.
func (g *Go) replace(modules []Module) (name string, data []byte, err error) {
	workspace := g.GOWORK != "" && g.GOWORK != "off"
	switch {
	case workspace:
		name = g.GOWORK
	case g.Modfile != "":
		name = g.Modfile
	default:
		name = g.GOMOD
	}
	if data, err = g.ReadFile(name); err != nil {
		return "", nil, err
	}
	var syntax *modfile.FileSyntax
	var add func(oldPath, oldVersion, newPath, newVersion string) error
	if workspace {
		f, err := modfile.ParseWork(name, data, nil)
		if err != nil {
			return "", nil, err
		}
		syntax, add = f.Syntax, f.AddReplace
	} else {
		f, err := modfile.Parse(name, data, nil)
		if err != nil {
			return "", nil, err
		}
		syntax, add = f.Syntax, f.AddReplace
	}
	for _, m := range modules {
		if err := add(m.Path, m.Version, m.Dir, ""); err != nil {
			return "", nil, err
		}
	}
	syntax.Cleanup()
	return name, modfile.Format(syntax), nil
}
