package rewrite

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
	"golang.org/x/tools/txtar"
)

// enlargeSizes turns a size of 400 into 40,000.
func enlargeSizes(m *module) {
	for _, f := range m.files {
		uses := map[string]int{}
		for lit := range all[*ast.BasicLit](f.File) {
			uses[lit.Value]++
		}
		for n := range ast.Preorder(f.File) {
			// A number that the file repeats must agree with its twin, and one that is not round was chosen.
			if lit, ok := m.sizeIn(n).(*ast.BasicLit); ok && uses[lit.Value] == 1 && strings.HasSuffix(lit.Value, "00") {
				m.insert(lit.End(), "00")
			}
		}
	}
}

// sizeIn returns the bound of a range, the length for a make, or the argument for a parameter n or count.
func (m *module) sizeIn(n ast.Node) ast.Expr {
	switch n := n.(type) {
	case *ast.RangeStmt:
		return n.X
	case *ast.CallExpr:
		if types.ExprString(n.Fun) == "make" && len(n.Args) == 2 {
			return n.Args[1]
		}
		if fn := typeutil.StaticCallee(m.Info, n); fn != nil {
			for i := range min(len(n.Args), fn.Signature().Params().Len()) {
				if name := fn.Signature().Params().At(i).Name(); name == "n" || name == "count" {
					return n.Args[i]
				}
			}
		}
	}
	return nil
}

// moveFixturesToFiles has the tests read their text from testdata: what they
// build with Repeat, and the strings in their package-level tables.
func moveFixturesToFiles(m *module) {
	for _, f := range m.files {
		if !f.test {
			continue
		}
		read, edits := m.fresh("readFixture"), len(m.edits)
		var repeats []string
		for _, decl := range f.Decls {
			ast.Inspect(decl, func(n ast.Node) bool {
				if call, ok := n.(*ast.CallExpr); ok {
					if text, ok := m.repeated(call); ok {
						m.readInstead(f, call, read, text)
						repeats = append(repeats, m.text(call.Fun))
						return false
					}
				}
				if lit, ok := n.(*ast.CompositeLit); ok && is[*ast.GenDecl](decl) && m.TypeOf(lit).String() == "[]string" {
					for _, e := range lit.Elts {
						if text, ok := m.constantText(e); ok {
							m.readInstead(f, e, read, text)
						}
					}
				}
				return true
			})
		}
		if len(m.edits) == edits {
			continue
		}
		if !slices.ContainsFunc(f.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"os"` }) {
			m.insert(f.Name.End(), "\n\nimport \"os\"")
		}
		m.declare(f, "func %s(name string) []byte {\ndata, err := os.ReadFile(name)\nif err != nil {\npanic(err)\n}\nreturn data\n}", read)
		for _, repeat := range repeats {
			m.declare(f, "var _ = %s", repeat) // keeps its import in use
		}
	}
}

// repeated returns the value of strings.Repeat or bytes.Repeat on constants.
func (m *module) repeated(call *ast.CallExpr) (string, bool) {
	if name := types.ExprString(call.Fun); name != "strings.Repeat" && name != "bytes.Repeat" {
		return "", false
	}
	unit := call.Args[0]
	if conversion, ok := unit.(*ast.CallExpr); ok && m.Types[conversion.Fun].IsType() {
		unit = conversion.Args[0]
	}
	text, ok := m.constantText(unit)
	count := m.Types[call.Args[1]].Value
	if !ok || count == nil {
		return "", false
	}
	n, _ := constant.Int64Val(count)
	return strings.Repeat(text, int(n)), true
}

func (m *module) constantText(e ast.Expr) (string, bool) {
	if value := m.Types[e].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value), true
	}
	return "", false
}

// readInstead replaces e with a call of read on a new file that holds text.
func (m *module) readInstead(f *file, e ast.Expr, read, text string) {
	name := fmt.Sprintf("testdata/%d.txt", len(m.archive))
	m.archive = append(m.archive, txtar.File{Name: path.Join(path.Dir(f.name), name), Data: []byte(text)})
	call := read + "(" + strconv.Quote(name) + ")"
	if !is[*types.Slice](m.TypeOf(e)) {
		call = "string(" + call + ")"
	}
	m.replace(e.Pos(), e.End(), "%s", call)
}
