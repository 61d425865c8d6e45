package instrument

import (
	"fmt"
	"go/ast"
	"strconv"
	"strings"
)

// decls holds the declarations of one package. They come from syntax alone,
// which is enough to follow embedding and costs far less than type checking.
type decls struct {
	sources []*source
	funcs   []*funcDecl          // in source order
	byName  map[string]*funcDecl // "F" or "T.M"
	types   map[string]typeDecl
}

type funcDecl struct {
	src    *source
	syntax *ast.FuncDecl
	name   string // as in Func.Name
}

type typeDecl struct {
	src    *source
	syntax *ast.TypeSpec
}

// declsOf returns the declarations of p.
func (t *Test) declsOf(p *pkg) (*decls, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if d := t.decls[p]; d != nil {
		return d, nil
	}
	d := &decls{byName: map[string]*funcDecl{}, types: map[string]typeDecl{}}
	for _, path := range p.sources() {
		src, err := parse(t.tool, p, path)
		if err != nil {
			return nil, fmt.Errorf("reading the source of %s: %w", p.ImportPath, err)
		}
		d.add(src)
	}
	for _, f := range d.funcs {
		recv, pointer := receiver(f.syntax)
		recv = d.unalias(recv)
		f.name = symbol(p.ImportPath, recv, pointer, f.syntax.Name.Name)
		d.byName[strings.TrimPrefix(recv+"."+f.syntax.Name.Name, ".")] = f
	}
	t.decls[p] = d
	return d, nil
}

func (d *decls) add(src *source) {
	d.sources = append(d.sources, src)
	for _, decl := range src.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if name := decl.Name.Name; name != "_" && (name != "init" || decl.Recv != nil) {
				d.funcs = append(d.funcs, &funcDecl{src: src, syntax: decl})
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.TypeSpec); ok {
					d.types[spec.Name.Name] = typeDecl{src, spec}
				}
			}
		}
	}
}

// unalias follows aliases of the package's own types.
func (d *decls) unalias(name string) string {
	for range len(d.types) { // bounded, since the source may not compile
		spec := d.types[name].syntax
		if spec == nil || !spec.Assign.IsValid() {
			break
		}
		id, ok := typeName(spec.Type).(*ast.Ident)
		if !ok {
			break
		}
		name = id.Name
	}
	return name
}

// receiver returns the name of fn's receiver type, or "" for a function.
func receiver(fn *ast.FuncDecl) (name string, pointer bool) {
	if fn.Recv.NumFields() == 0 {
		return "", false
	}
	typ := ast.Unparen(fn.Recv.List[0].Type)
	_, pointer = typ.(*ast.StarExpr)
	if id, ok := typeName(typ).(*ast.Ident); ok {
		name = id.Name
	}
	return name, pointer
}

// typeName strips a type expression of pointers and type arguments.
func typeName(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.StarExpr:
		return typeName(e.X)
	case *ast.IndexExpr:
		return typeName(e.X)
	case *ast.IndexListExpr:
		return typeName(e.X)
	default:
		return e
	}
}

// symbol spells a function as the runtime does, less any type arguments.
func symbol(path, recv string, pointer bool, name string) string {
	last := strings.LastIndex(path, "/") + 1
	prefix := path[:last] + strings.ReplaceAll(path[last:], ".", "%2e")
	switch {
	case pointer:
		return fmt.Sprintf("%s.(*%s).%s", prefix, recv, name)
	case recv != "":
		return prefix + "." + recv + "." + name
	}
	return prefix + "." + name
}

// lookupType returns the declaration of the type that e names in src.
func (t *Test) lookupType(src *source, e ast.Expr) (typeDecl, bool) {
	var name string
	var homes []*pkg
	switch e := typeName(e).(type) {
	case *ast.Ident:
		name, homes = e.Name, append([]*pkg{src.pkg}, t.imported(src, ".")...)
	case *ast.SelectorExpr:
		if qualifier, ok := e.X.(*ast.Ident); ok {
			name, homes = e.Sel.Name, t.imported(src, qualifier.Name)
		}
	}
	for _, p := range homes {
		if d, err := t.declsOf(p); err == nil && d.types[name].src != nil {
			return d.types[name], true
		}
	}
	return typeDecl{}, false
}

// imported returns the packages that src imports under the given name.
func (t *Test) imported(src *source, name string) (pkgs []*pkg) {
	for _, spec := range src.syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if id, ok := src.pkg.ImportMap[path]; ok {
			path = plainPath(id)
		}
		p := t.linked[path]
		if p != nil && (spec.Name == nil && p.Name == name || spec.Name != nil && spec.Name.Name == name) {
			pkgs = append(pkgs, p)
		}
	}
	return pkgs
}

// A selection is what a name selects in a type, at one depth of embedding.
type selection struct {
	methods  []*funcDecl
	abstract bool       // an interface has the method
	field    bool       // a field has the name
	embedded []typeDecl // where to look at the next depth
}

// method returns the declaration that the method name of typ is promoted from,
// or reports that it belongs to an interface.
func (t *Test) method(typ typeDecl, name string) (fn *funcDecl, abstract bool) {
	seen := map[typeDecl]bool{}
	for level := []typeDecl{typ}; len(level) > 0; {
		var sel selection
		for _, typ := range level {
			t.selectIn(&sel, typ, name, true, seen)
		}
		switch {
		case sel.field || len(sel.methods) > 1:
			return nil, false
		case len(sel.methods) == 1:
			return sel.methods[0], false
		case sel.abstract:
			return nil, true
		}
		level = sel.embedded
	}
	return nil, false
}

// selectIn adds to sel what name selects in typ itself. A type defined in
// terms of typ has its fields but not its methods, and passes methods false.
func (t *Test) selectIn(sel *selection, typ typeDecl, name string, methods bool, seen map[typeDecl]bool) {
	if seen[typ] {
		return
	}
	seen[typ] = true
	if d, err := t.declsOf(typ.src.pkg); err == nil && methods {
		if fn := d.byName[typ.syntax.Name.Name+"."+name]; fn != nil {
			sel.methods = append(sel.methods, fn)
			return
		}
	}
	var members *ast.FieldList
	found := &sel.field
	switch e := ast.Unparen(typ.syntax.Type).(type) {
	case *ast.StructType:
		members = e.Fields
	case *ast.InterfaceType:
		members, found = e.Methods, &sel.abstract
	default:
		if next, ok := t.lookupType(typ.src, e); ok {
			t.selectIn(sel, next, name, methods && typ.syntax.Assign.IsValid(), seen)
		}
		return
	}
	for _, m := range members.List {
		for _, id := range m.Names {
			*found = *found || id.Name == name
		}
		if len(m.Names) > 0 {
			continue
		}
		if next, ok := t.lookupType(typ.src, m.Type); ok {
			sel.embedded = append(sel.embedded, next)
		} else if id, ok := m.Type.(*ast.Ident); ok && id.Name == "error" && name == "Error" {
			sel.abstract = true
		}
	}
}
