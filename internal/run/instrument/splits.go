package instrument

import (
	"go/ast"
	"strings"
	"sync"

	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// splits remembers the files that have been split into blocks, most of which
// every test binary links.
type splits struct {
	files sync.Map // by path
	named sync.Map // the import paths of the packages that were asked for
}

// A splitFile is a file with a counter in each block.
type splitFile struct {
	*block.File
	key     string // what it passes to Register
	counted []byte // its text
}

func (s *splits) get(tool *gocmd.Go, p *pkg, path string) (*splitFile, error) {
	get, _ := s.files.LoadOrStore(path, sync.OnceValues(func() (*splitFile, error) {
		main := p.Module != nil && p.Module.Main
		split, err := splitBlocks(tool, p, path, ProbePath, block.Counting{Watch: true, Nils: main})
		if err != nil {
			return nil, err
		}
		split.Own = s.isOwn(p)
		return split, nil
	}))
	return get.(func() (*splitFile, error))()
}

// isOwn reports whether p belongs to a main module, or was asked for.
func (s *splits) isOwn(p *pkg) bool {
	_, named := s.named.Load(strings.TrimSuffix(p.ImportPath, "_test"))
	return named || p.Module != nil && p.Module.Main
}

// splitBlocks counts the blocks of a file of p, by calls to the package with
// the import path hooks. It sets c.Import, c.Base and c.Skip.
func splitBlocks(tool *gocmd.Go, p *pkg, path, hooks string, c block.Counting) (*splitFile, error) {
	text, err := tool.ReadFile(path)
	if err != nil {
		return nil, err
	}
	src := &source{pkg: p, path: path}
	f := &block.File{Path: path, Package: p.ImportPath, Std: p.Standard, Text: text}
	c.Import, c.Base = hooks, src.base()
	c.Skip = func(fn *ast.FuncDecl) bool { return src.obstacle(fn) != "" }
	counted, err := block.Split(f, c)
	if err != nil {
		return nil, err
	}
	return &splitFile{f, src.key(), append(counted, src.registration()...)}, nil
}
