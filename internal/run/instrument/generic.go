package instrument

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// anyReceiver starts the name of a generic method whose type is not known.
const anyReceiver = "…."

// instantiated returns the generic method that a closure stands for, or "" if
// it is the user's own. The compiler makes one for each value such as e.Sort[int].
// Its line says which methods are meant there, and its code which of them it is.
func instantiated(code unsafe.Pointer, dir string) string {
	fn := runtime.FuncForPC(uintptr(code))
	file, line := fn.FileLine(fn.Entry())
	if !filepath.IsAbs(file) { // under -trimpath
		file = filepath.Join(dir, filepath.Base(file))
	}
	names := instantiationsOn(file, line)
	for _, callee := range callees(code) {
		if slices.Contains(names, lastName(callee)) {
			return callee
		}
	}
	// An empty method that is inlined leaves no code.
	if len(names) == 1 {
		return anyReceiver + names[0]
	}
	return ""
}

// instantiationsOn returns the names in the values x.M[T] and F[T] on a line.
func instantiationsOn(file string, line int) (names []string) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil // counting needs the source too
	}
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, file, text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	ast.PreorderStack(syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		var generic ast.Expr
		switch n := n.(type) {
		case *ast.IndexExpr:
			generic = n.X
		case *ast.IndexListExpr:
			generic = n.X
		default:
			return true
		}
		isValue := true
		switch parent := stack[len(stack)-1].(type) {
		case *ast.CallExpr:
			isValue = parent.Fun != n
		case *ast.SelectorExpr, *ast.StarExpr:
			isValue = false // the type in List[int].Map[string]
		case *ast.CompositeLit:
			isValue = parent.Type != n
		}
		if name := lastIdent(generic); isValue && name != "" && fset.Position(generic.End()).Line == line && !slices.Contains(names, name) {
			names = append(names, name)
		}
		return true
	})
	return names
}

// callees returns the functions that the code of a function inlines or calls directly.
func callees(code unsafe.Pointer) (names []string) {
	entry := uintptr(code)
	for pc := entry; runtime.FuncForPC(pc+4) != nil && runtime.FuncForPC(pc+4).Entry() == entry; pc++ {
		// The frames of pc, innermost first, end with the function itself unless that is elided.
		var outermost string
		for frames, more := runtime.CallersFrames([]uintptr{pc + 1, 0}), true; more; {
			var f runtime.Frame
			if f, more = frames.Next(); f.Entry == entry && f.Func == nil {
				outermost = f.Function
			}
		}
		if target := callTarget(unsafe.Slice((*byte)(unsafe.Add(code, pc-entry)), 5), pc); outermost == "" && target != 0 {
			if callee := runtime.FuncForPC(target); callee != nil && callee.Entry() == target {
				outermost = callee.Name()
			}
		}
		if outermost != "" {
			names = append(names, TrimSymbol(outermost))
		}
	}
	return names
}

// callTarget returns where the instruction at pc leads if it looks like a call or a jump, and otherwise 0.
func callTarget(code []byte, pc uintptr) uintptr {
	word := binary.LittleEndian.Uint32
	switch {
	case runtime.GOARCH == "amd64" && (code[0] == 0xe8 || code[0] == 0xe9):
		return pc + 5 + uintptr(int32(word(code[1:])))
	case runtime.GOARCH == "arm64" && pc%4 == 0 && word(code)>>26&0x1f == 0x05:
		return pc + uintptr(int32(word(code)<<6)>>4)
	}
	return 0
}

// genericMethod returns the one method of this name that has type parameters of its own.
func (t *Test) genericMethod(name string) (*funcDecl, error) {
	var found []*funcDecl
	var names []string
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		declares := func(path string) bool {
			text, _ := t.tool.ReadFile(path) // a file that has gone fails the build
			return bytes.Contains(text, []byte(") "+name+"["))
		}
		if !slices.ContainsFunc(p.sources(), declares) {
			continue
		}
		d, err := t.declsOf(p)
		if err != nil {
			return nil, err
		}
		for _, fn := range d.funcs {
			if fn.syntax.Name.Name == name && fn.syntax.Recv != nil && fn.syntax.Type.TypeParams != nil {
				found, names = append(found, fn), append(names, fn.name)
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, closureError(name)
	case 1:
		return found[0], t.countable(found[0])
	}
	return nil, fmt.Errorf("the compiler does not tell which %s this is: write %s as a string", name, strings.Join(names, " or "))
}
