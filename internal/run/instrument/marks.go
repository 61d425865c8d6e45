package instrument

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

const markPath = "github.com/perfvet/perfvet/perftest/mark"

// Marks is what the source says of the marks that mark.New makes. It goes by
// syntax, and where in doubt takes a mark to be hit.
type Marks struct {
	// Hit holds true for each name, spelt out in a call of mark.New, of a mark that
	// some code hits. It holds false for the others that production code spells out.
	Hit map[string]bool
	// Prefixes holds the known start of each computed name whose mark is hit.
	Prefixes []string
}

// MayHit reports whether the source hits a mark that has, or may have, this name.
func (m Marks) MayHit(name string) bool {
	return m.Hit[name] || slices.ContainsFunc(m.Prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Offer returns the end of a message that suggests, for a mark's name, the
// nearest of others.
func Offer(name string, others []string) string { return offer(nearest(name, others, path.Base)) }

// Marks reads every package that could hold a mark.
func (s *Self) Marks() (Marks, error) { return s.marks() }

func (t *Test) findMarks() (Marks, error) {
	var sources []*source
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		if t.linked[markPath] == nil || !p.imports(t.linked[markPath]) {
			continue
		}
		d, err := t.declsOf(p)
		if err != nil {
			return Marks{}, err
		}
		sources = append(sources, slices.DeleteFunc(slices.Clone(d.sources), func(src *source) bool { return inHarness(p, src.path) })...)
	}
	r := markReader{test: t, constants: map[variable]string{}, uses: map[variable]use{}}
	for _, pass := range []func(ast.Node, ast.Node){r.findConstant, r.findMade, r.findUse} {
		for _, r.src = range sources {
			for _, r.decl = range r.src.syntax.Decls {
				ast.PreorderStack(r.decl, []ast.Node{r.src.syntax}, func(n ast.Node, stack []ast.Node) bool {
					pass(n, stack[len(stack)-1])
					return true
				})
			}
		}
	}
	return r.marks(), nil
}

// A markReader finds where marks are made, and what is done with them.
type markReader struct {
	test *Test
	src  *source
	decl ast.Decl

	constants map[variable]string
	made      []madeMark
	uses      map[variable]use // of each variable that a mark is made for
	strangers bool             // some code hits marks that were passed to it
}

// A variable, or a constant, is known by its name in a package or in one function.
type variable struct {
	pkg  *pkg
	fn   *ast.FuncDecl
	name string
}

// A madeMark is one call of mark.New.
type madeMark struct {
	name  string // or its start, unless whole
	whole bool
	test  bool     // it is in a test file
	to    variable // what it is declared as, if anything
	use   use      // otherwise
}

// A use is what is done with a mark. The greater of two says more.
type use int

const (
	named  use = iota // it is the target of a check, or is being declared
	passed            // it goes where it cannot be followed
	hit
)

// declare returns the variable that the current declaration has under name.
func (r *markReader) declare(name string) variable {
	fn, _ := r.decl.(*ast.FuncDecl)
	return variable{r.src.pkg, fn, name}
}

// lookUp returns the key of known that x or p.x refers to.
func lookUp[V any](r *markReader, known map[variable]V, e ast.Expr) (variable, bool) {
	var candidates []variable
	var homes []*pkg
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		candidates, homes = []variable{r.declare(e.Name)}, append([]*pkg{r.src.pkg}, r.test.imported(r.src, ".")...)
	case *ast.SelectorExpr:
		if qualifier, ok := e.X.(*ast.Ident); ok {
			homes = r.test.imported(r.src, qualifier.Name)
		}
	}
	for _, p := range homes {
		candidates = append(candidates, variable{pkg: p, name: lastIdent(e)})
	}
	for _, v := range candidates {
		if _, ok := known[v]; ok {
			return v, true
		}
	}
	return variable{}, false
}

func (r *markReader) findConstant(n, parent ast.Node) {
	spec, ok := n.(*ast.ValueSpec)
	if decl, _ := parent.(*ast.GenDecl); !ok || decl.Tok != token.CONST {
		return
	}
	for i, value := range spec.Values[:min(len(spec.Values), len(spec.Names))] {
		if text, whole := r.text(value); whole {
			r.constants[r.declare(spec.Names[i].Name)] = text
		}
	}
}

// text returns the value of a string expression, or as much of its start as is known.
func (r *markReader) text(e ast.Expr) (text string, whole bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(e.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, whole := r.text(e.X)
		if !whole {
			return left, false
		}
		right, whole := r.text(e.Y)
		return left + right, whole
	}
	v, whole := lookUp(r, r.constants, e)
	return r.constants[v], whole
}

func (r *markReader) isNew(n ast.Node) bool {
	call, ok := n.(*ast.CallExpr)
	if !ok || len(call.Args) != 1 || lastIdent(call.Fun) != "New" {
		return false
	}
	qualifier := "."
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok {
		qualifier = lastIdent(sel.X)
	}
	return slices.Contains(r.test.imported(r.src, qualifier), r.test.linked[markPath])
}

func (r *markReader) findMade(n, parent ast.Node) {
	if !r.isNew(n) {
		return
	}
	call := n.(*ast.CallExpr)
	m := madeMark{test: r.src.isTest(), use: useOf(call, parent)}
	m.name, m.whole = r.text(call.Args[0])
	if name := declaredAs(call, parent); name != "" {
		m.to = r.declare(name)
		r.uses[m.to] = named
	}
	r.made = append(r.made, m)
}

// declaredAs returns the variable that parent declares with the value e, if it does.
//
//	var slow = mark.New("slow")
//	slow := mark.New("slow")
func declaredAs(e ast.Expr, parent ast.Node) string {
	switch parent := parent.(type) {
	case *ast.ValueSpec:
		if i := slices.Index(parent.Values, e); i >= 0 && i < len(parent.Names) {
			return parent.Names[i].Name
		}
	case *ast.AssignStmt:
		if i := slices.Index(parent.Rhs, e); i >= 0 && parent.Tok == token.DEFINE {
			return lastIdent(parent.Lhs[i])
		}
	}
	return ""
}

func (r *markReader) findUse(n, parent ast.Node) {
	e, ok := n.(ast.Expr)
	if sel, _ := parent.(*ast.SelectorExpr); !ok || sel != nil && sel.Sel == e {
		return // a selector is looked up whole
	}
	how := useOf(e, parent)
	if v, ok := lookUp(r, r.uses, e); ok {
		r.uses[v] = max(r.uses[v], how)
	} else if how == hit && !r.isNew(e) {
		r.strangers = true
	}
}

// useOf says what parent does with e.
func useOf(e ast.Expr, parent ast.Node) use {
	switch parent := parent.(type) {
	case *ast.SelectorExpr:
		if parent.Sel.Name == "Hit" {
			return hit
		}
		return named
	case *ast.CallExpr:
		if slices.Contains([]string{"Calls", "Takes", "Never", "Ignoring"}, lastIdent(parent.Fun)) {
			return named
		}
	case *ast.ValueSpec:
		if !slices.Contains(parent.Values, e) {
			return named
		}
	case *ast.AssignStmt:
		if slices.Contains(parent.Lhs, e) {
			return named
		}
	}
	return passed
}

func (r *markReader) marks() Marks {
	marks := Marks{Hit: map[string]bool{}}
	for _, m := range r.made {
		if m.to.name != "" {
			m.use = r.uses[m.to]
		}
		isHit := m.use == hit || m.use == passed && r.strangers
		switch {
		case m.whole && (isHit || !m.test):
			marks.Hit[m.name] = marks.Hit[m.name] || isHit
		case !m.whole && m.use == hit:
			marks.Prefixes = append(marks.Prefixes, m.name)
		}
	}
	return marks
}

// lastIdent returns the name in x or in p.x, and otherwise "".
func lastIdent(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}
