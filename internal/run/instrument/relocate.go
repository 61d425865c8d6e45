package instrument

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// mirrors maps folders of the module cache to their mirrors.
type mirrors map[string]string

// path returns where a build finds the file or folder name.
func (m mirrors) path(name string) string {
	for root, mirror := range m {
		if within(root, name) {
			return mirror + name[len(root):]
		}
	}
	return name
}

// modules returns the modules of the linked packages.
func (t *Test) modules() (modules []module) {
	for _, path := range t.paths() {
		if m := t.linked[path].Module; m != nil && !slices.Contains(modules, *m) {
			modules = append(modules, *m)
		}
	}
	return modules
}

// mirror mirrors the toolchain and each module that lies in the module cache
// and holds any of files.
func (t *Test) mirror(files overlay) (mirrors, error) {
	roots := []string{t.tool.GOROOT}
	for _, m := range t.modules() {
		roots = append(roots, m.Dir)
	}
	names := slices.Collect(maps.Keys(files))
	moved := mirrors{}
	for _, root := range roots {
		if within(t.tool.GOMODCACHE, root) && slices.ContainsFunc(names, func(name string) bool { return within(root, name) }) {
			var err error
			if moved[root], err = t.tool.cache().mirror(root); err != nil {
				return nil, fmt.Errorf("mirroring %s: %w", root, err)
			}
		}
	}
	return moved, nil
}

// relocate returns a toolchain and an overlay that build from the mirrors.
func (t *Test) relocate(moved mirrors, files overlay) (*toolchain, overlay, error) {
	tool := *t.tool
	tool.dir = moved.path(tool.dir)
	tool.useRoot(moved.path(tool.GOROOT))
	relocated := overlay{}
	for name, text := range files {
		relocated[moved.path(name)] = text
	}
	var replaced []module
	for _, m := range t.modules() {
		if m.Dir = moved[m.Dir]; m.Dir == "" || m.Main {
			continue
		}
		// A module from before go.mod files has one only in the download cache.
		text, err := os.ReadFile(m.GoMod)
		if err != nil {
			return nil, nil, err
		}
		relocated[filepath.Join(m.Dir, "go.mod")] = text
		replaced = append(replaced, m)
	}
	if len(replaced) > 0 {
		name, text, err := tool.replace(replaced)
		if err != nil {
			return nil, nil, err
		}
		relocated[moved.path(name)] = text
	}
	return &tool, relocated, nil
}

// replace returns the go.work or go.mod file in force, with a directive added
// for each of modules that replaces it by its Dir.
func (t *toolchain) replace(modules []module) (name string, data []byte, err error) {
	workspace := t.GOWORK != "" && t.GOWORK != "off"
	switch {
	case workspace:
		name = t.GOWORK
	case t.modfile != "":
		name = t.modfile
	default:
		name = t.GOMOD
	}
	if data, err = t.readFile(name); err != nil {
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
