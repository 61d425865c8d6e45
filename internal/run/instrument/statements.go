package instrument

import (
	"context"
	"fmt"
	"go/ast"
	"strings"

	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/symtab"
)

// CountStatements builds the binary again as [Self.Plain] does, with a counter
// in each block: of the test, of all that it imports, and of the standard
// library above the runtime. perftest's own code has none.
func (s *Self) CountStatements(ctx context.Context) (*Binary, error) {
	return s.rebuild(ctx, "statements", func() (*Binary, error) {
		t, err := s.plainTest(ctx)
		if err != nil {
			return nil, err
		}
		return t.countStatements(ctx)
	})
}

// Statements returns where the block with this counter starts, and how many
// statements it has. A function literal is taken for the declaration that holds it.
func (b *Binary) Statements(id int) (symtab.Place, int) {
	block := b.blocks[id]
	fn := block.Func.Declared()
	pointer := false
	if fn.Method() {
		recv, _, _ := fn.Syntax()
		_, pointer = receiver(&ast.FuncDecl{Recv: recv})
	}
	name := symbol(fn.File.Package, fn.Receiver(), pointer, fn.Base())
	return symtab.Place{Function: name, File: fn.File.Path, Line: block.Line}, block.Stmts
}

func (t *Test) countStatements(ctx context.Context) (*Binary, error) {
	b := &Binary{Package: t.Package, test: t}
	files, err := t.steadyPools()
	if err != nil {
		return nil, err
	}
	if err := t.steadyMaps(files); err != nil {
		return nil, err
	}
	var bases strings.Builder
	used := t.usedByTests()
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		// The standard library is counted whole, so that every test shares its compiled form.
		if t.inRuntime(p) || t.inSync(p) || !p.Standard && !used[p] {
			continue
		}
		for _, path := range p.sources() {
			if inHarness(p, path) || p.Standard && unprobed(importPath) {
				continue
			}
			split, err := splitBlocks(t.tool, p, path, funcHooks, block.Counting{})
			if err != nil {
				return nil, err
			}
			if len(split.Blocks) > 0 {
				fmt.Fprintf(&bases, "%q: %d,\n", split.key, len(b.blocks))
				files[path], b.blocks = split.counted, append(b.blocks, split.Blocks...)
			}
		}
	}
	t.addHooks(files, bases.String(), len(b.blocks))
	if b.Path, _, err = t.build(ctx, files); err != nil {
		return nil, fmt.Errorf("building %s with counters: %w", t.Package, err)
	}
	return b, nil
}

// usedByTests returns the packages that the test imports, however indirectly, other than through perftest.
func (t *Test) usedByTests() map[*pkg]bool {
	used := map[*pkg]bool{}
	var visit func(*pkg)
	visit = func(p *pkg) {
		if p == nil || used[p] {
			return
		}
		used[p] = true
		for _, id := range p.Imports {
			if !inHarness(p, "") || t.underTest(p) {
				visit(t.linked[plainPath(id)])
			}
		}
	}
	visit(t.linked[t.Package])
	visit(t.linked[t.Package+"_test"])
	return used
}
