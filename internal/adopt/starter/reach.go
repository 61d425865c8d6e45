package starter

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// A graph says what each declaration outside the standard library refers to.
type graph struct {
	uses    map[types.Object][]types.Object
	inits   map[*types.Package][]types.Object // what its init functions refer to
	dynamic map[string]bool                   // the names of interfaces' methods
}

func newGraph(roots []*packages.Package) *graph {
	g := &graph{uses: map[types.Object][]types.Object{}, inits: map[*types.Package][]types.Object{}, dynamic: map[string]bool{"Error": true}}
	for p := range packages.Postorder(roots) {
		for _, obj := range p.TypesInfo.Defs {
			if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
				g.dynamic[fn.Name()] = true
			}
		}
		if p.Module == nil {
			continue // the standard library is judged by name
		}
		for _, file := range p.Syntax {
			g.addFile(p, file)
		}
	}
	return g
}

func (g *graph) addFile(p *packages.Package, file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		var names []*ast.Ident
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body != nil {
				names = []*ast.Ident{n.Name}
			}
		case *ast.TypeSpec:
			names = []*ast.Ident{n.Name}
		case *ast.ValueSpec:
			names = n.Names
		default:
			return true
		}
		var uses []types.Object
		for n := range ast.Preorder(n) {
			if id, ok := n.(*ast.Ident); ok && p.TypesInfo.Uses[id] != nil {
				uses = append(uses, p.TypesInfo.Uses[id])
			}
		}
		for _, name := range names {
			g.uses[p.TypesInfo.Defs[name]] = uses
			if name.Name == "init" {
				g.inits[p.Types] = append(g.inits[p.Types], uses...)
			}
		}
		return false
	})
}

// reach returns the number of declarations that running funcs may involve, and
// whether all of them keep within the process.
func (g *graph) reach(funcs ...types.Object) (size int, harmless bool) {
	seen, initialised := map[types.Object]bool{}, map[*types.Package]bool{}
	for queue := slices.Clone(funcs); len(queue) > 0; queue = queue[1:] {
		obj := queue[0]
		if fn, ok := obj.(*types.Func); ok {
			obj = fn.Origin()
		}
		if seen[obj] || obj.Pkg() == nil {
			continue
		}
		seen[obj] = true
		if actsOutside(obj) {
			return 0, false
		}
		uses, declared := g.uses[obj]
		if !declared {
			continue
		}
		size++
		queue = append(queue, uses...)
		switch obj := obj.(type) {
		case *types.Var:
			// An init function may have stored a function in it.
			if !initialised[obj.Pkg()] {
				initialised[obj.Pkg()], queue = true, append(queue, g.inits[obj.Pkg()]...)
			}
		case *types.TypeName:
			// A value of the type may end up in an interface.
			if named, ok := obj.Type().(*types.Named); ok {
				for method := range named.Methods() {
					if g.dynamic[method.Name()] {
						queue = append(queue, method)
					}
				}
			}
		}
	}
	return size, true
}

// The packages through which a program acts on the world, with those below them, and the exceptions.
var (
	worldly = []string{"crypto/tls", "database/sql", "io/ioutil", "log/syslog", "net", "os", "plugin", "runtime/cgo", "syscall", "golang.org/x/sys"}
	inert   = []string{
		"net/mail", "net/netip", "net/url", "database/sql/driver",
		"os.Getenv", "os.LookupEnv", "io/ioutil.ReadAll", "io/ioutil.NopCloser", "net.ParseIP", "net.ParseCIDR", "net.ParseMAC",
	}
)

func actsOutside(obj types.Object) bool {
	if strings.HasPrefix(obj.Name(), "_Cfunc_") {
		return true // a call into C, as cgo spells it
	}
	path := obj.Pkg().Path()
	_, isFunc := obj.(*types.Func)
	within := func(prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") }
	return isFunc && slices.ContainsFunc(worldly, within) && !slices.Contains(inert, path) && !slices.Contains(inert, path+"."+obj.Name())
}
