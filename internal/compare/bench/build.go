package bench

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Build is what goes into one test binary.
type Build struct {
	Settings string // the toolchain, its flags and the default GODEBUG
	Parts    []Source
}

// A Source is a package of a [Build]. Its files have absolute paths.
type Source struct {
	ImportPath, Name, Dir string
	Standard              bool
	GoVersion             string
	GoFiles               []string
	OtherFiles            []string // embedded, assembly, C and the like
	Cgo, Assembly         bool
}

// A listedSource is a package as go list describes it.
type listedSource struct {
	ImportPath, Name, Dir, DefaultGODEBUG string
	Standard                              bool
	Module                                *gocmd.Module
	Deps                                  []string

	GoFiles, CgoFiles                                                    []string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles          []string
	SwigFiles, SwigCXXFiles, EmbedFiles, TestEmbedFiles, XTestEmbedFiles []string
}

// Builds returns, by import path, what the test binaries of packages are made
// of. One that does not load may lack parts, or be absent.
func (t *Toolchain) Builds(ctx context.Context, at Site, packages []string) (map[string]*Build, error) {
	const fields = "-json=ImportPath,Name,Dir,DefaultGODEBUG,Standard,Module,Deps,GoFiles,CgoFiles," +
		"CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SysoFiles,SwigFiles,SwigCXXFiles,EmbedFiles,TestEmbedFiles,XTestEmbedFiles"
	listed, err := gocmd.List[listedSource](ctx, t.At(at.Dir, at.Env...), []string{"-deps", "-test", fields}, packages)
	if err != nil {
		return nil, err
	}
	byID := map[string]*listedSource{}
	for _, p := range listed {
		byID[p.ImportPath] = p
	}
	builds := map[string]*Build{}
	for _, path := range packages {
		main := byID[path+".test"]
		if main == nil {
			continue
		}
		b := &Build{Settings: strings.Join([]string{t.GOVERSION, t.GOFLAGS, main.DefaultGODEBUG}, " ")}
		for _, id := range main.Deps {
			if p := byID[id]; p != nil && p.Dir != "" {
				b.Parts = append(b.Parts, p.source(path))
			}
		}
		builds[path] = b
	}
	return builds, nil
}

// source describes p as a part of the test binary of the package tested.
func (p *listedSource) source(tested string) Source {
	path, _, _ := strings.Cut(p.ImportPath, " ") // a variant for a test is "p [q.test]"
	s := Source{
		ImportPath: path, Name: p.Name, Dir: p.Dir, Standard: p.Standard,
		GoFiles:    p.paths(p.GoFiles, p.CgoFiles),
		OtherFiles: p.paths(p.CFiles, p.CXXFiles, p.MFiles, p.HFiles, p.FFiles, p.SFiles, p.SysoFiles, p.SwigFiles, p.SwigCXXFiles, p.EmbedFiles),
		Cgo:        len(p.CgoFiles) > 0,
		Assembly:   len(p.SFiles) > 0,
	}
	if path == tested {
		s.OtherFiles = append(s.OtherFiles, p.paths(p.TestEmbedFiles, p.XTestEmbedFiles)...)
	}
	if p.Module != nil {
		s.GoVersion = p.Module.GoVersion
	}
	return s
}

func (p *listedSource) paths(lists ...[]string) []string {
	paths := slices.Concat(lists...)
	for i, name := range paths {
		paths[i] = filepath.Join(p.Dir, name)
	}
	return paths
}
