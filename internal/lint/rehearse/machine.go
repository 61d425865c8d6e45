package rehearse

import (
	"go/ast"
	"go/types"
	"math/rand"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/perfvet/perfvet/internal/lint/source"
)

const (
	maxSteps    = 1_000_000 // for a top-level benchmark and its sub-benchmarks
	maxDepth    = 200       // of calls
	maxElements = 1 << 18   // of a new array or slice
	bulk        = 8         // elements that one step copies, clears or compares
)

// A machine is the state of one rehearsal.
type machine struct {
	*Stage
	recorder
	steps, depth int
	globals      map[*types.Var]*value
	hidden       map[*value]*table // the contents of sync.Map and sync.Once values
	rand         *rand.Rand
}

func (s *Stage) rehearse(top *ast.FuncDecl) (trials []*Trial) {
	m := &machine{
		Stage:   s,
		globals: map[*types.Var]*value{},
		hidden:  map[*value]*table{},
		rand:    rand.New(rand.NewSource(1)),
	}
	// Whatever the machine cannot follow is a panic: a call of stop, an unknown
	// value where a known one is asserted, or a panic of the benchmark's own.
	defer func() {
		_ = recover()
		trials = m.trials
	}()
	for decl := range s.index.Decls() {
		if decl.Decl == top {
			m.benchmark(top.Name.Name, nil, &function{obj: decl.Info.Defs[top.Name].(*types.Func)})
		}
	}
	return nil
}

// stop ends the rehearsal.
func stop(why string) value { panic(why) }

// spend counts steps, before the work that they stand for is done.
func (m *machine) spend(steps int) {
	if steps < 0 || steps > maxSteps-m.steps {
		stop("out of steps")
	}
	m.steps += steps
}

// global returns a package-level variable, which it initialises on first use.
func (m *machine) global(v *types.Var) *value {
	if cell := m.globals[v]; cell != nil {
		return cell
	}
	cell := new(value(unknown{}))
	m.globals[v] = cell
	decl := m.index.Var(v)
	switch {
	case decl == nil:
		*cell = m.foreignVar(v)
	case m.unsettled()[v]:
	default:
		// Initialisation belongs to no iteration.
		defer func(r recorder, steps int) {
			m.recorder = r
			m.untimed += m.steps - steps
		}(m.recorder, m.steps)
		m.recorder = recorder{}
		f := &frame{machine: m, info: decl.Info, vars: map[*types.Var]*value{}}
		switch spec := decl.Spec; len(spec.Values) {
		case 0:
			*cell = f.zero(v.Type())
		case len(spec.Names):
			*cell = f.evalAs(spec.Values[decl.Index], v.Type())
		}
	}
	return cell
}

// unsettled returns the package-level variables whose first value may not be
// the one that a benchmark sees: those that init, TestMain or a function called
// by an initialiser can reach, and those that the go command fills.
func unsettled(index *source.Index) map[*types.Var]bool {
	vars := map[*types.Var]bool{}
	seen := map[*source.Func]bool{}
	var visit func(fn *source.Func)
	visit = func(fn *source.Func) {
		if fn == nil || seen[fn] {
			return
		}
		seen[fn] = true
		for n := range ast.Preorder(fn.Decl.Body) {
			if id, ok := n.(*ast.Ident); ok {
				switch obj := fn.Info.Uses[id].(type) {
				case *types.Var:
					vars[obj] = obj.Kind() == types.PackageVar
				case *types.Func:
					visit(index.Func(obj))
				}
			}
		}
	}
	for decl := range index.Decls() {
		if fn, ok := decl.Decl.(*ast.FuncDecl); ok {
			if obj, ok := decl.Info.Defs[fn.Name].(*types.Func); ok && (obj.Name() == "init" || obj.Name() == "TestMain") {
				visit(index.Func(obj))
			}
			continue
		}
		ast.Inspect(decl.Decl, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CallExpr:
				visit(index.Func(typeutil.StaticCallee(decl.Info, n)))
			case *ast.ValueSpec:
				if v, ok := decl.Info.Defs[n.Names[0]].(*types.Var); ok && (directed(n.Doc) || directed(decl.Decl.(*ast.GenDecl).Doc)) {
					vars[v] = true
				}
			}
			return true
		})
	}
	return vars
}

// directed reports whether doc holds a directive such as go:embed or go:linkname.
func directed(doc *ast.CommentGroup) bool {
	if doc == nil {
		return false
	}
	for _, c := range doc.List {
		if d, ok := ast.ParseDirective(c.Pos(), c.Text); ok && d.Tool == "go" {
			return true
		}
	}
	return false
}
