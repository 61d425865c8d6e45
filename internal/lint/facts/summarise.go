package facts

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/effect"
)

// Source is a type-checked package.
type Source struct {
	Fset  *token.FileSet
	Files []*ast.File // parsed with comments
	Types *types.Package
	Info  *types.Info

	Standard bool     // it is in the standard library
	Mentions []string // the identifiers of its other files, from [Mentions]
}

// NewInfo returns an Info that asks the type checker for all that facts need.
func NewInfo() *types.Info {
	return &types.Info{
		Types:        map[ast.Expr]types.TypeAndValue{},
		Instances:    map[*ast.Ident]types.Instance{},
		Defs:         map[*ast.Ident]types.Object{},
		Uses:         map[*ast.Ident]types.Object{},
		Implicits:    map[ast.Node]types.Object{},
		Selections:   map[*ast.SelectorExpr]*types.Selection{},
		Scopes:       map[ast.Node]*types.Scope{},
		FileVersions: map[*ast.File]string{},
	}
}

// Production returns the facts about the files of src that are not test files.
func Production(src Source) *Package { return newSummariser(src, false).summarise() }

// Tests returns the facts about the test files of src.
func Tests(src Source) *Package { return newSummariser(src, true).summarise() }

// A summariser gathers the facts about one package.
type summariser struct {
	Source
	pkg     *Package
	test    bool
	effects *effect.Index

	syntaxes map[ast.Node]*syntax // of each function, and each initialiser's expression
	switches map[types.Object]bool
	assigned map[ID]bool
	funcs    map[*ssa.Function]ID // literals and init functions, which have no object
	ids      map[types.Object]ID  // so that equal IDs share their bytes
	fields   map[member]Field     // likewise
}

func newSummariser(src Source, test bool) *summariser {
	return &summariser{
		Source:   src,
		pkg:      &Package{Path: src.Types.Path(), Name: src.Types.Name(), Standard: src.Standard, Mentions: slices.Clone(src.Mentions)},
		test:     test,
		syntaxes: map[ast.Node]*syntax{},
		switches: map[types.Object]bool{},
		assigned: map[ID]bool{},
		funcs:    map[*ssa.Function]ID{},
		ids:      map[types.Object]ID{},
		fields:   map[member]Field{},
	}
}

func (s *summariser) includes(pos token.Pos) bool {
	file := s.Fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go") == s.test
}

func (s *summariser) summarise() *Package {
	built := s.build()
	s.effects = effect.NewIndex(s.Info, nil)
	if s.test {
		s.pkg.built = built
	}
	imports := map[string]bool{}
	for _, file := range s.Files {
		if !s.includes(file.Pos()) {
			continue
		}
		s.directives(file)
		for _, spec := range file.Imports {
			if name := s.Info.PkgNameOf(spec); name != nil {
				imports[name.Imported().Path()] = true
			}
		}
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				s.function(built.Prog, file, decl)
			}
		}
	}
	s.initialisers(built.Func("init"))
	s.declarations()
	s.pkg.Imports = slices.Sorted(maps.Keys(imports))
	s.pkg.Assigned = slices.Sorted(maps.Keys(s.assigned))
	slices.Sort(s.pkg.Mentions)
	s.pkg.Mentions = slices.Compact(s.pkg.Mentions)
	return s.pkg
}

// build returns the SSA form of the package, with only the code that [summariser.admits].
func (s *summariser) build() *ssa.Package {
	for _, file := range s.Files {
		s.findSwitches(file)
	}
	var files []*ast.File
	for _, file := range s.Files {
		pruned := *file
		pruned.Decls = slices.Clone(file.Decls)
		for i, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil && !s.admits(decl.Body) {
				pruned.Decls[i] = &ast.FuncDecl{Recv: decl.Recv, Name: decl.Name, Type: decl.Type}
			}
		}
		files = append(files, &pruned)
	}
	info := *s.Info
	info.InitOrder = slices.DeleteFunc(slices.Clone(info.InitOrder), func(init *types.Initializer) bool { return !s.admits(init.Rhs) })

	prog := ssa.NewProgram(s.Fset, ssa.BareInits)
	for _, imported := range s.Types.Imports() {
		prog.CreatePackage(imported, nil, nil, true)
	}
	built := prog.CreatePackage(s.Types, files, &info, false)
	built.Build()
	return built
}

// admits reports whether code is to have facts. SSA cannot be built from code
// that lacks types, so all that is kept of such code is the names in it.
func (s *summariser) admits(code ast.Node) bool {
	if !s.includes(code.Pos()) {
		return false
	}
	x := s.read(code)
	if !x.untyped {
		s.syntaxes[code] = x
		return true
	}
	for n := range ast.Preorder(code) {
		switch n := n.(type) {
		case *ast.Ident:
			s.pkg.Mentions = append(s.pkg.Mentions, n.Name)
		case *ast.SelectorExpr:
			s.pkg.Mentions = append(s.pkg.Mentions, "."+n.Sel.Name)
		}
	}
	return false
}

func (s *summariser) function(prog *ssa.Program, file *ast.File, decl *ast.FuncDecl) {
	obj, ok := s.Info.Defs[decl.Name].(*types.Func)
	if !ok || obj.Name() == "_" {
		return
	}
	f := s.newFunc(s.id(obj), decl.Name.Pos())
	f.Generated = fault.IsGenerated(file)
	f.Reference = f.Test && fault.ForComparison(decl.Doc.Text())
	if _, note, ok := strings.Cut("\n"+decl.Doc.Text(), "\nDeprecated: "); ok {
		f.Deprecated, _, _ = strings.Cut(note, "\n\n")
	}
	if recv := obj.Signature().Recv(); recv != nil {
		f.Recv, f.ByValue = typeID(recv.Type()), kindOf(recv.Type()) != Pointer
	} else if obj.Name() == "init" {
		f.ID, f.Init = ID(fmt.Sprintf("%s#%d", f.ID, len(s.pkg.Funcs))), true
	}
	fn := prog.FuncValue(obj)
	s.body(f, fn, s.syntaxes[decl.Body])
	// Of the test files, another package can call only what is exported, and has no use for the tests.
	takesTester := slices.ContainsFunc(f.Params, func(t string) bool { return strings.HasPrefix(t, "*testing.") })
	if len(fn.Blocks) > 0 && (!s.test || obj.Exported() && !takesTester) {
		f.Effect = s.effects.Of(fn)
	}
}

func (s *summariser) newFunc(id ID, pos token.Pos) *Func {
	at := s.Fset.PositionFor(pos, false)
	f := &Func{ID: id, Package: s.pkg.Path, File: at.Filename, Pos: PosOf(at), Test: s.test}
	s.pkg.Funcs = append(s.pkg.Funcs, f)
	return f
}

// body completes f from fn, and adds fn's literals.
func (s *summariser) body(f *Func, fn *ssa.Function, x *syntax) {
	f.Params, f.Results = typeNames(fn.Signature.Params()), typeNames(fn.Signature.Results())
	if len(fn.Blocks) == 0 {
		return
	}
	s.literals(f, fn.AnonFuncs, x)
	shape := layOut(fn)
	blocks := make([][]ssa.Instruction, len(shape.order))
	for i, b := range shape.order {
		blocks[i] = b.Instrs
	}
	l := &lowerer{summariser: s, fn: f, syntax: x}
	l.lower(blocks...)
	l.describeFlow(shape)
}

func (s *summariser) literals(outer *Func, literals []*ssa.Function, x *syntax) {
	for i, literal := range literals {
		f := s.newFunc(ID(fmt.Sprintf("%s$%d", outer.ID, i+1)), literal.Pos())
		s.funcs[literal], f.Generated = f.ID, outer.Generated
		s.body(f, literal, x)
	}
}

func typeNames(tuple *types.Tuple) (names []string) {
	for v := range tuple.Variables() {
		names = append(names, types.TypeString(v.Type(), (*types.Package).Name))
	}
	return names
}

// initialisers cuts up the function in which SSA initialises every variable, so
// that the value of one can be had without the rest. Each piece ends with the
// store to its variable; those of blank variables fall in with the next.
func (s *summariser) initialisers(all *ssa.Function) {
	x := &syntax{calls: map[token.Pos]token.Pos{}, computed: map[bool]bool{}}
	sources := map[types.Object]*syntax{}
	for _, init := range s.Info.InitOrder {
		if own := s.syntaxes[init.Rhs]; own != nil {
			sources[init.Lhs[0]] = own
			maps.Copy(x.calls, own.calls)
			maps.Copy(x.computed, own.computed)
		}
	}
	var piece []ssa.Instruction
	cut := func(id ID, pos token.Pos, x *syntax) {
		f := s.newFunc(id, pos)
		f.Init = true
		s.literals(f, literalsIn(piece), x)
		(&lowerer{summariser: s, fn: f, syntax: x}).lower(piece)
		f.Blocks[0].Join, piece = 1, nil
	}
	for _, b := range layOut(all).order {
		for _, in := range b.Instrs {
			switch in := in.(type) {
			case *ssa.If, *ssa.Phi, *ssa.Return:
				continue // nothing is known of the result of && or ||
			case *ssa.Call:
				if callee := in.Call.StaticCallee(); callee != nil && strings.HasPrefix(callee.Name(), "init#") {
					continue
				}
			}
			piece = append(piece, in)
			if variable := storedGlobal(in); variable != nil {
				cut(s.id(variable), variable.Pos(), cmp.Or(sources[variable], x))
			}
		}
	}
	if i := slices.IndexFunc(piece, func(in ssa.Instruction) bool { return in.Pos().IsValid() }); i >= 0 {
		cut(Qualify(s.pkg.Path, "init"), piece[i].Pos(), x)
	}
}

// storedGlobal returns the package-level variable that in assigns, or nil.
func storedGlobal(in ssa.Instruction) types.Object {
	if store, ok := in.(*ssa.Store); ok {
		if global, ok := store.Addr.(*ssa.Global); ok {
			return global.Object()
		}
	}
	return nil
}

func literalsIn(instrs []ssa.Instruction) (literals []*ssa.Function) {
	var operands []*ssa.Value
	for _, in := range instrs {
		operands = in.Operands(operands[:0])
		for _, v := range operands {
			if fn, ok := (*v).(*ssa.Function); ok && fn.Parent() != nil {
				literals = append(literals, fn)
			}
		}
	}
	return literals
}

// directives notes what the linker, C and embedded files may use or set.
func (s *summariser) directives(file *ast.File) {
	for _, group := range file.Comments {
		for _, c := range group.List {
			verb, names, _ := strings.Cut(c.Text, " ")
			switch verb {
			case "//go:linkname", "//export", "//go:wasmexport":
				for name := range strings.FieldsSeq(names) {
					s.pkg.Linked = append(s.pkg.Linked, s.linked(name))
				}
			case "//go:embed":
				s.pkg.Linked = append(s.pkg.Linked, s.declaredAfter(file, c.End()))
			}
		}
	}
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.VAR {
			continue
		}
		for _, spec := range decl.Specs {
			if spec := spec.(*ast.ValueSpec); isForBuildTool(decl.Doc) || isForBuildTool(spec.Doc) {
				s.pkg.Linked = append(s.pkg.Linked, Qualify(s.pkg.Path, spec.Names[0].Name))
			}
		}
	}
}

// isForBuildTool reports whether doc holds a directive for a tool that may
// rewrite the declaration, as one given to -toolexec can.
func isForBuildTool(doc *ast.CommentGroup) bool {
	return doc != nil && slices.ContainsFunc(doc.List, func(c *ast.Comment) bool {
		d, ok := ast.ParseDirective(c.Slash, c.Text)
		return ok && d.Tool != "go" && d.Tool != "perfvet" && !strings.HasSuffix(d.Tool, "lint")
	})
}

var pointerReceiver = strings.NewReplacer("(*", "", ")", "")

// linked returns the ID of a symbol in a directive.
func (s *summariser) linked(symbol string) ID {
	if !strings.Contains(symbol, ".") {
		return Qualify(s.pkg.Path, symbol)
	}
	return ID(pointerReceiver.Replace(symbol))
}

// declaredAfter returns the ID of the first variable that file declares after pos.
func (s *summariser) declaredAfter(file *ast.File, pos token.Pos) ID {
	for n := range ast.Preorder(file) {
		if spec, ok := n.(*ast.ValueSpec); ok && spec.Pos() > pos {
			return Qualify(s.pkg.Path, spec.Names[0].Name)
		}
	}
	return ""
}

func (s *summariser) pos(pos token.Pos) Pos {
	if !pos.IsValid() {
		return 0
	}
	return PosOf(s.Fset.PositionFor(pos, false))
}

func (s *summariser) id(obj types.Object) ID {
	if s.ids[obj] == "" {
		if fn, ok := obj.(*types.Func); ok {
			s.ids[obj] = FuncID(fn)
		} else {
			s.ids[obj] = objectID(obj)
		}
	}
	return s.ids[obj]
}

// funcID returns the ID of fn, or of the method that SSA has wrapped in it.
func (s *summariser) funcID(fn *ssa.Function) ID {
	if obj := fn.Object(); obj != nil {
		return s.id(obj)
	}
	return s.funcs[fn]
}
