package instrument

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"
)

// relocate moves those of files that lie in the module cache to mirrors, and
// directs tool and the module graph there.
func (t *Test) relocate(tool *toolchain, files overlay) (overlay, error) {
	files = maps.Clone(files)
	move := func(root string) (mirror string, err error) {
		if !within(tool.GOMODCACHE, root) {
			return "", nil
		}
		for _, name := range slices.Collect(maps.Keys(files)) {
			if !within(root, name) {
				continue
			}
			if mirror == "" {
				if mirror, err = tool.cache().mirror(root); err != nil {
					return "", fmt.Errorf("mirroring %s: %w", root, err)
				}
			}
			files[mirror+name[len(root):]] = files[name]
			delete(files, name)
		}
		return mirror, nil
	}

	// follow takes the go command's folder to the mirror of root.
	follow := func(root, mirror string) {
		if within(root, tool.dir) {
			tool.dir = mirror + tool.dir[len(root):]
		}
	}
	goroot, err := move(tool.GOROOT)
	if err != nil {
		return nil, err
	}
	if goroot != "" {
		tool.useRoot(goroot)
		follow(tool.GOROOT, goroot)
	}

	var replaced []module
	var mainMirror, mainRoot string
	seen := map[string]bool{}
	for _, path := range t.paths() {
		m := t.linked[path].Module
		if m == nil || seen[m.Path] {
			continue
		}
		seen[m.Path] = true
		mirror, err := move(m.Dir)
		switch {
		case err != nil:
			return nil, err
		case mirror == "":
		case m.Main:
			mainRoot, mainMirror = m.Dir, mirror
			follow(m.Dir, mirror)
		default:
			// A module from before go.mod files has one only in the download cache.
			if files[filepath.Join(mirror, "go.mod")], err = os.ReadFile(m.GoMod); err != nil {
				return nil, err
			}
			replaced = append(replaced, module{Path: m.Path, Version: m.Version, Dir: mirror})
		}
	}
	if len(replaced) == 0 {
		return files, nil
	}
	name, data, err := tool.replace(replaced)
	if err != nil {
		return nil, err
	}
	if within(mainRoot, name) {
		name = mainMirror + name[len(mainRoot):]
	}
	files[name] = data
	return files, nil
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
