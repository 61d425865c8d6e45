package instrument

import (
	"fmt"
	"go/ast"
	"path/filepath"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// This file takes from the runtime what would make one program run other
// statements each time.

// steadyMaps adds to files what gives a map the same order in every process.
// The order decides how long it takes to sort the keys, or to find one by ranging.
//
//	hash := typ.Hasher(key, 0*m.seed)
//	it.entryOffset = 0*rand()
//	hashkey[i] = uintptr(_perfvet_5f2a(bootstrapRand()))
func (t *Test) steadyMaps(files gocmd.Overlay) error {
	runtime, maps := t.linked["runtime"], t.linked["internal/runtime/maps"]
	if maps == nil {
		return fmt.Errorf("%s has maps that this release of perfvet does not know", t.tool.GOVERSION)
	}
	packages := map[string]*pkg{filepath.Join(runtime.Dir, "alg.go"): runtime}
	for _, path := range maps.sources() {
		packages[path] = maps
	}
	for path, p := range packages {
		src, err := parse(t.tool, p, path)
		if err != nil {
			return err
		}
		var edits []insertion
		ast.Inspect(src.syntax, func(n ast.Node) bool {
			call, ok := n.(*ast.CallExpr)
			if !ok {
				return true
			}
			switch name := lastIdent(call.Fun); {
			case name == "bootstrapRand":
				edits = append(edits, insertion{call.Pos(), src.base() + "("}, insertion{call.End(), ")"})
			case name == "rand" && p == maps: // the runtime's own call spreads NaNs
				edits = append(edits, insertion{call.Pos(), "0*"})
			}
			// Compiled code seeds small maps itself, so a seed is ignored where it is used.
			for _, arg := range call.Args {
				if field, ok := arg.(*ast.SelectorExpr); ok && field.Sel.Name == "seed" {
					edits = append(edits, insertion{arg.Pos(), "0*"})
				}
			}
			return true
		})
		if edits != nil {
			files[path] = fmt.Appendf(src.edited(edits), keySource, src.base())
		}
	}
	return nil
}

// keySource is formatted with the name of a function that gives the hash keys.
const keySource = `
var %[1]s_last uint64

func %[1]s(uint64) uint64 {
	%[1]s_last = %[1]s_last*6364136223846793005 + 1442695040888963407
	return %[1]s_last
}
`

// steadyPools returns the overlay that makes each sync.Pool a plain stack. The
// real one loses its items at a collection, and when a goroutine changes
// processor, so the statements that make new ones would vary from run to run.
func (t *Test) steadyPools() (gocmd.Overlay, error) {
	sync := t.linked["sync"]
	d, err := t.declsOf(sync)
	if err != nil {
		return nil, err
	}
	pool, get, put := d.types["Pool"], d.byName["Pool.Get"], d.byName["Pool.Put"]
	if pool.src == nil || get == nil || put == nil || get.src != pool.src || put.src != pool.src {
		return nil, fmt.Errorf("%s has a sync.Pool that this release of perfvet does not know", t.tool.GOVERSION)
	}
	name := func(fields *ast.FieldList) string { return fields.List[0].Names[0].Name }
	return gocmd.Overlay{
		filepath.Join(sync.Dir, "perfvet.go"): []byte(poolSource),
		pool.src.path: pool.src.edited([]insertion{
			{pool.syntax.Type.End() - 1, "stack poolStack"},
			{get.syntax.Body.Lbrace + 1, fmt.Sprintf("if true { return %[1]s.stack.pop(%[1]s.New) };", name(get.syntax.Recv))},
			{put.syntax.Body.Lbrace + 1, fmt.Sprintf("if true { %s.stack.push(%s); return };", name(put.syntax.Recv), name(put.syntax.Type.Params))},
		}),
	}, nil
}

const poolSource = `package sync

type poolStack struct {
	mu    Mutex
	items []any
}

func (s *poolStack) push(x any) {
	if x != nil {
		s.mu.Lock()
		s.items = append(s.items, x)
		s.mu.Unlock()
	}
}

func (s *poolStack) pop(fresh func() any) (x any) {
	s.mu.Lock()
	if n := len(s.items) - 1; n >= 0 {
		x, s.items[n] = s.items[n], nil
		s.items = s.items[:n]
	}
	s.mu.Unlock()
	if x == nil && fresh != nil {
		return fresh()
	}
	return x
}
`
