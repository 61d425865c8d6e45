package summary

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/model"
)

// Production summarises the files of src that are not test files.
func Production(src Source) *Package { return newBuilder(src, false).build() }

// Tests summarises the test files of src, whose benchmarks m describes.
func Tests(src Source, m *model.Model) *Package {
	b := newBuilder(src, true)
	for l := range m.TimedLoops() {
		b.timed[l.Stmt] = true
	}
	for _, bench := range m.Benchmarks {
		b.pkg.Benchmarks = append(b.pkg.Benchmarks, Qualify(b.pkg.Path, bench.Name))
	}
	for _, bench := range m.Scenarios {
		b.pkg.Scenarios = append(b.pkg.Scenarios, Qualify(b.pkg.Path, bench.Name))
	}
	return b.build()
}

// A builder summarises one package.
type builder struct {
	Source
	pkg      *Package
	test     bool
	timed    map[ast.Stmt]bool
	assigned map[ID]bool
	ids      map[types.Object]ID // so that equal IDs share their bytes
	members  map[member]ID       // likewise
	switches map[types.Object]bool
}

func newBuilder(src Source, test bool) *builder {
	b := &builder{
		Source:   src,
		pkg:      &Package{Path: src.Types.Path(), Name: src.Types.Name(), Standard: src.Standard, Mentions: src.Mentions},
		test:     test,
		timed:    map[ast.Stmt]bool{},
		assigned: map[ID]bool{},
		ids:      map[types.Object]ID{},
		members:  map[member]ID{},
		switches: map[types.Object]bool{},
	}
	b.Files = slices.DeleteFunc(slices.Clone(src.Files), func(f *ast.File) bool { return !b.includes(f.Pos()) })
	return b
}

func (b *builder) includes(pos token.Pos) bool {
	file := b.Fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go") == b.test
}

func (b *builder) build() *Package {
	imports := map[string]bool{}
	for _, file := range b.Files {
		b.directives(file)
		b.findSwitches(file)
		for _, spec := range file.Imports {
			if name := b.Info.PkgNameOf(spec); name != nil {
				imports[name.Imported().Path()] = true
			}
		}
	}
	for _, file := range b.Files {
		for _, decl := range file.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				b.function(decl)
			case *ast.GenDecl:
				b.variables(decl)
			}
		}
	}
	b.declarations()
	b.pkg.Imports = slices.Sorted(maps.Keys(imports))
	b.pkg.Assigned = slices.Sorted(maps.Keys(b.assigned))
	return b.pkg
}

func (b *builder) directives(file *ast.File) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			if !strings.HasPrefix(c.Text, "//go:") && !strings.HasPrefix(c.Text, "//export ") {
				continue
			}
			switch words := strings.Fields(c.Text); words[0] {
			case "//go:linkname", "//export", "//go:wasmexport":
				for _, name := range words[1:] {
					id := ID(pointerReceiver.Replace(name))
					if !strings.Contains(name, ".") {
						id = Qualify(b.pkg.Path, name)
					}
					b.pkg.Linked = append(b.pkg.Linked, id)
				}
			}
		}
	}
}

var pointerReceiver = strings.NewReplacer("(*", "", ")", "")

// findSwitches notes the boolean constants that are written out as true or
// false. Any other may well differ from one platform to the next.
func (b *builder) findSwitches(file *ast.File) {
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.CONST {
			continue
		}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			for i, value := range spec.Values {
				if id, ok := value.(*ast.Ident); ok && i < len(spec.Names) && (id.Name == "true" || id.Name == "false") {
					b.switches[b.Info.Defs[spec.Names[i]]] = true
				}
			}
		}
	}
}

func (b *builder) newFunc(id ID, pos token.Pos) *lowerer {
	at := b.Fset.PositionFor(pos, false)
	return &lowerer{
		builder: b,
		file:    b.Fset.File(pos),
		fn:      &Func{ID: id, Package: b.pkg.Path, File: at.Filename, Pos: PosOf(at), Test: b.test},
		slots:   map[*types.Var]int64{},
	}
}

func (b *builder) function(decl *ast.FuncDecl) {
	obj, ok := b.Info.Defs[decl.Name].(*types.Func)
	if !ok || obj.Name() == "_" {
		return
	}
	l := b.newFunc(b.id(obj), decl.Name.Pos())
	fn, sig := l.fn, obj.Signature()
	if recv := sig.Recv(); recv != nil {
		fn.Recv = typeID(recv.Type())
		l.local(recv)
	}
	for p := range sig.Params().Variables() {
		l.local(p)
	}
	fn.Params = len(fn.Locals)
	fn.Signature = signatureOf(sig)
	if decl.Body != nil {
		fn.Body = l.body(sig, decl.Body)
	}
	if obj.Name() == "init" && sig.Recv() == nil {
		b.pkg.Inits = append(b.pkg.Inits, fn)
	} else {
		b.pkg.Funcs = append(b.pkg.Funcs, fn)
	}
}

func (b *builder) variables(decl *ast.GenDecl) {
	if decl.Tok != token.VAR {
		return
	}
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		if len(spec.Values) > 0 && len(spec.Values) != len(spec.Names) {
			l := b.newFunc(Qualify(b.pkg.Path, "init"), spec.Pos())
			l.fn.Body = l.declare(spec, spec.Names, spec.Values)
			b.pkg.Inits = append(b.pkg.Inits, l.fn)
			continue
		}
		for i, name := range spec.Names {
			values := spec.Values[min(i, len(spec.Values)):min(i+1, len(spec.Values))]
			if name.Name == "_" && spec.Type != nil {
				continue // var _ I = T{} asserts a type and uses nothing
			}
			l := b.newFunc(Qualify(b.pkg.Path, "init"), name.Pos())
			l.fn.Var = Qualify(b.pkg.Path, name.Name)
			l.fn.Body = l.declare(spec, []*ast.Ident{name}, values)
			b.pkg.Inits = append(b.pkg.Inits, l.fn)
			if len(values) == 0 && (hasEmbed(decl.Doc) || hasEmbed(spec.Doc)) {
				b.pkg.Linked = append(b.pkg.Linked, l.fn.Var)
			}
		}
	}
}

func hasEmbed(doc *ast.CommentGroup) bool {
	return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, "//go:embed") })
}

// declarations records the package's types and what its API exposes.
func (b *builder) declarations() {
	api := map[ID]bool{}
	scope := b.Types.Scope()
	for _, name := range scope.Names() {
		obj := scope.Lookup(name)
		if !b.includes(obj.Pos()) {
			continue
		}
		if obj.Exported() {
			mentionedTypes(obj.Type(), api)
		}
		if name, ok := obj.(*types.TypeName); ok && !name.IsAlias() {
			b.pkg.Types = append(b.pkg.Types, b.describe(name.Type()))
		}
	}
	b.pkg.API = slices.Sorted(maps.Keys(api))
}

func (b *builder) describe(t types.Type) *Type {
	desc, parts := &Type{ID: typeID(t)}, map[ID]bool{}
	mentionedTypes(t.Underlying(), parts)
	if st, ok := t.Underlying().(*types.Struct); ok {
		for i := range st.NumFields() {
			f := st.Field(i)
			desc.Fields = append(desc.Fields, Field{memberID(t, f.Name()), kindOf(f.Type()), heldStruct(f.Type()), st.Tag(i) != ""})
		}
	}
	for sel := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		method, owner := Method{Func: b.id(sel.Obj())}, t
		for _, i := range sel.Index()[:len(sel.Index())-1] {
			f := structOf(owner).Field(i)
			method.Path, owner = append(method.Path, memberID(owner, f.Name())), f.Type()
		}
		desc.Methods = append(desc.Methods, method)
		if sel.Obj().Exported() {
			mentionedTypes(sel.Type(), parts)
		}
	}
	desc.Parts = slices.Sorted(maps.Keys(parts))
	return desc
}

// structOf returns the struct that t is or points to, or nil.
func structOf(t types.Type) *types.Struct {
	st, _ := deref(t.Underlying()).Underlying().(*types.Struct)
	return st
}

// heldStruct returns the struct type that a value of type t holds by value.
func heldStruct(t types.Type) ID {
	switch u := t.Underlying().(type) {
	case *types.Struct:
		return typeID(t)
	case *types.Array:
		return heldStruct(u.Elem())
	}
	return ""
}

// mentionedTypes adds the named types that another package can get at, given a t.
func mentionedTypes(t types.Type, into map[ID]bool) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		into[typeID(t)] = true
		for arg := range t.TypeArgs().Types() {
			mentionedTypes(arg, into)
		}
	case *types.Map:
		mentionedTypes(t.Key(), into)
		mentionedTypes(t.Elem(), into)
	case interface{ Elem() types.Type }:
		mentionedTypes(t.Elem(), into)
	case *types.Struct:
		for f := range t.Fields() {
			if f.Exported() || f.Embedded() {
				mentionedTypes(f.Type(), into)
			}
		}
	case *types.Interface:
		for m := range t.ExplicitMethods() {
			mentionedTypes(m.Type(), into)
		}
	case *types.Signature:
		for _, tuple := range []*types.Tuple{t.Params(), t.Results()} {
			for v := range tuple.Variables() {
				mentionedTypes(v.Type(), into)
			}
		}
	}
}

func (b *builder) id(obj types.Object) ID {
	if b.ids[obj] == "" {
		if fn, ok := obj.(*types.Func); ok {
			b.ids[obj] = FuncID(fn)
		} else {
			b.ids[obj] = objectID(obj)
		}
	}
	return b.ids[obj]
}

func (b *builder) member(t types.Type, name string) ID {
	key := member{t, name}
	if b.members[key] == "" {
		b.members[key] = memberID(t, name)
	}
	return b.members[key]
}

type member struct {
	owner types.Type
	name  string
}
