package load

import (
	"errors"
	"fmt"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Package is a package as the go command lists it. File names are absolute.
type Package struct {
	Path, Name   string
	Standard     bool
	ForTest      string              // the package for whose tests it is built, if any
	Module       *gocmd.Module       // nil in the standard library
	Imports      map[string]*Package // by the path in the source
	GoFiles      []string
	OtherFiles   []string // assembly and C
	IgnoredFiles []string // of other builds
	Err          error    // why the go command cannot read it

	// Key identifies the contents of the package's files and of all that it imports.
	Key func() string

	listed *listing
	types  struct {
		once sync.Once
		pkg  *types.Package
		err  error
	}
}

// A listing is what "go list -json" prints.
type listing struct {
	ImportPath, Name, Dir, ForTest string
	Standard, DepOnly              bool
	Module                         *gocmd.Module
	Match, Imports                 []string
	ImportMap                      map[string]string
	Error                          *struct{ Pos, Err string }

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles, IgnoredGoFiles []string
	CFiles, CXXFiles, HFiles, MFiles, SFiles, IgnoredOtherFiles  []string
}

const listFields = "ImportPath,Name,Dir,ForTest,Standard,DepOnly,Module,Match,Imports,ImportMap,Error," +
	"GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,IgnoredGoFiles,CFiles,CXXFiles,HFiles,MFiles,SFiles,IgnoredOtherFiles"

func (g *Graph) newPackage(l *listing) *Package {
	inDir := func(lists ...[]string) []string {
		names := slices.Concat(lists...)
		for i, name := range names {
			names[i] = filepath.Join(l.Dir, name)
		}
		return names
	}
	path, _, _ := strings.Cut(l.ImportPath, " [")
	p := &Package{
		Path: path, Name: l.Name, Standard: l.Standard, ForTest: l.ForTest, Module: l.Module,
		GoFiles:      inDir(l.GoFiles, l.CgoFiles),
		OtherFiles:   inDir(l.CFiles, l.CXXFiles, l.HFiles, l.MFiles, l.SFiles),
		IgnoredFiles: inDir(l.IgnoredGoFiles, l.IgnoredOtherFiles),
		listed:       l,
	}
	p.Key = sync.OnceValue(func() string { return g.key(p) })
	if l.Error != nil {
		p.Err = p.failure(errors.New(strings.TrimPrefix(l.Error.Pos+": "+l.Error.Err, ": ")))
	}
	return p
}

// Files returns all of the package's source files, whether this build uses them or not.
func (p *Package) Files() []string { return slices.Concat(p.GoFiles, p.OtherFiles, p.IgnoredFiles) }

// maxErrors is how many of a package's errors are shown.
const maxErrors = 10

func (p *Package) failure(errs ...error) error {
	if len(errs) == 0 {
		return nil
	}
	return fmt.Errorf("cannot load %s: %w", p.Path, errors.Join(errs[:min(len(errs), maxErrors)]...))
}
