package summary

import (
	"bytes"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mentions returns the sorted identifiers in the named files, which are Go for
// other builds, assembly or C. A name that follows a dot is also listed with
// the dot. Test files are left out.
func Mentions(files []string) ([]string, error) {
	names := map[string]bool{}
	for _, name := range files {
		if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".syso") {
			continue
		}
		src, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		src = bytes.ReplaceAll(src, []byte("·"), []byte(".")) // assembly's dot
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(name, -1, len(src)), src, nil, 0)
		for prev := token.ILLEGAL; prev != token.EOF; {
			_, tok, text := s.Scan()
			if tok == token.IDENT {
				names[text] = true
				if prev == token.PERIOD {
					names["."+text] = true
				}
			}
			prev = tok
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// NestedModules returns the [Outsiders] for any modules that lie inside a module's
// directory and name it in their go.mod, since they may use its internal
// packages. Those in loaded, by directory, are left out.
func NestedModules(dir, module string, loaded map[string]bool) ([]*Package, error) {
	var files []string
	nested := map[string]bool{} // by directory
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		base := filepath.Base(name)
		switch {
		case name == dir:
			return err
		case err != nil, entry.IsDir() && (base == "testdata" || base == "vendor" || base[0] == '.' || base[0] == '_'):
			return fs.SkipDir // as the go command does
		case entry.IsDir():
			nested[name] = nested[filepath.Dir(name)]
			if text, err := os.ReadFile(filepath.Join(name, "go.mod")); err == nil {
				nested[name] = !loaded[name] && bytes.Contains(text, []byte(module))
			}
		case nested[filepath.Dir(name)] && entry.Type().IsRegular() && strings.HasSuffix(name, ".go"):
			files = append(files, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return Outsiders(files)
}

// Outsiders returns a stand-in for files that are not analysed but may call
// production, so that whatever they mention is reached.
func Outsiders(files []string) ([]*Package, error) {
	if len(files) == 0 {
		return nil, nil
	}
	mentions, err := Mentions(files)
	return []*Package{{Path: "internal", Mentions: mentions}}, err
}
