package audit

import (
	"context"
	"sync"

	"golang.org/x/tools/go/packages"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

// A library summarises dependencies as they are asked for. The linter's view
// ends at the module, but iterations often part in a library.
type library struct {
	dir     string
	flags   []string
	indexes sync.Map // import path to func() *summary.Index
}

// Func returns the summary of a function, or nil if its package does not load.
func (l *library) Func(ctx context.Context, path string, id summary.ID) *summary.Func {
	index, _ := l.indexes.LoadOrStore(path, sync.OnceValue(func() *summary.Index {
		pkgs, err := packages.Load(&packages.Config{Context: ctx, Dir: l.dir, BuildFlags: l.flags, Mode: packages.LoadSyntax}, path)
		if err != nil || len(pkgs) != 1 || pkgs[0].IllTyped {
			return summary.NewIndex(nil)
		}
		p := pkgs[0]
		return summary.NewIndex(nil, summary.Production(summary.Source{
			Fset: p.Fset, Files: p.Syntax, Types: p.Types, Info: p.TypesInfo,
		}))
	}))
	return index.(func() *summary.Index)().Func(id)
}
