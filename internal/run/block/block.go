// Package block divides Go source into blocks, the runs of statements that are
// entered together, and says where to put a counter in each.
package block

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A File is a source file, divided into blocks.
type File struct {
	Path    string
	Package string // import path; that of external tests ends in "_test"
	Name    string // in its package clause
	Std     bool   // part of the standard library
	Own     bool   // part of a main module, or of a package that the user named

	Test   bool // a _test.go file, or one that imports package testing
	Text   []byte
	Funcs  []*Func
	Blocks []*Block // a block comes before those inside it

	syntax func() *syntax
}

// A Func is a function, a method or a function literal.
type Func struct {
	File         *File
	Name         string // "F" or "T.M". A literal has that of its declaration, or "init"
	Outer        *Func  // of a literal: the function that holds it, if any
	Lit          bool
	Line, Column int      // of its name, or of a literal's func keyword
	Blocks       []*Block // without those of its literals; the first is its Entry

	index int // in File.Funcs
}

// A Block is a run of statements that are entered together.
type Block struct {
	Kind Kind
	Func *Func
	// Parent is the block whose last statement, the guard, decides whether this
	// one runs. An Entry has none, and that of a Failure is the Entry.
	Parent *Block

	Line, Column int // of its first statement
	EndLine      int
	GuardLine    int

	Stmts  int
	Stores int  // how many of them store in a map, as far as this file shows
	OverN  bool // it is the body of a loop, in a test file, whose bound comes from b.N

	index int // in File.Blocks
}

// A Kind says how a block is reached.
type Kind uint8

// The kinds of block.
const (
	Entry    Kind = iota // the start of a function
	Branch               // an arm of its guard
	LoopBody             // the body of its guard
	After                // what follows its guard
	Failure              // no statements: counts the times that its function returns an error, a false ok or nil
)

// File returns the file that holds b.
func (b *Block) File() *File { return b.Func.File }

// Chain returns the blocks by which b is reached, from its function's Entry to b.
func (b *Block) Chain() []*Block {
	if b.Parent == nil {
		return []*Block{b}
	}
	return append(b.Parent.Chain(), b)
}

// Follows reports whether b can be reached only by way of other, or is other.
func (b *Block) Follows(other *Block) bool {
	for ; b != nil; b = b.Parent {
		if b == other {
			return true
		}
	}
	return false
}

// Entry returns the first block of f.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// Declared returns the outermost function that holds f, which may be f.
func (f *Func) Declared() *Func {
	for f.Outer != nil {
		f = f.Outer
	}
	return f
}

// ID returns "import/path.F" or "import/path.T.M".
func (f *Func) ID() string { return f.File.Package + "." + f.Name }

// String returns "pkg.F" or "pkg.T.M". A command goes by the end of its path.
func (f *Func) String() string {
	if f.File.Name == "main" {
		return path.Base(f.File.Package) + "." + f.Name
	}
	return f.File.Name + "." + f.Name
}

// Receiver returns "T" for the method "T.M", and "" for a function.
func (f *Func) Receiver() string { return f.Name[:max(0, strings.IndexByte(f.Name, '.'))] }

// Base returns "M" for the method "T.M", and "F" for the function "F".
func (f *Func) Base() string { return f.Name[strings.IndexByte(f.Name, '.')+1:] }

// Production reports whether f is the user's code, and not part of its tests.
func (f *File) Production() bool { return f.Own && !f.Test }

// syntax holds the nodes of a file's functions and blocks, by their index. Few
// files are ever asked for theirs, so they are parsed again on demand.
type syntax struct {
	file   *ast.File
	tokens *token.File
	funcs  []ast.Node
	blocks [][]ast.Stmt
}

// Syntax returns the parsed file, without resolved objects.
func (f *File) Syntax() *ast.File { return f.syntax().file }

// Position returns where a position in f's syntax is, whatever //line says.
func (f *File) Position(pos token.Pos) token.Position {
	return f.syntax().tokens.PositionFor(pos, false)
}

// Literal returns the function of a literal in f's syntax, or nil if it has no counters.
func (f *File) Literal(lit *ast.FuncLit) *Func {
	if i := slices.Index(f.syntax().funcs, ast.Node(lit)); i >= 0 {
		return f.Funcs[i]
	}
	return nil
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// Imports returns the path of the package that e names in f, or "". It takes a
// package's name to be the end of its path.
func (f *File) Imports(e ast.Expr) string {
	id, ok := e.(*ast.Ident)
	if !ok {
		return ""
	}
	for _, spec := range f.Syntax().Imports {
		path := strings.Trim(spec.Path.Value, "\"`")
		last := majorVersion.ReplaceAllString(path, "")
		if spec.Name != nil && spec.Name.Name == id.Name || spec.Name == nil && last[strings.LastIndexAny(last, "/-")+1:] == id.Name {
			return path
		}
	}
	return ""
}

// Syntax returns f's receiver, which may be nil, its type and its body.
func (f *Func) Syntax() (recv *ast.FieldList, typ *ast.FuncType, body *ast.BlockStmt) {
	node := f.File.syntax().funcs[f.index]
	if decl, ok := node.(*ast.FuncDecl); ok {
		return decl.Recv, decl.Type, decl.Body
	}
	lit := node.(*ast.FuncLit)
	return nil, lit.Type, lit.Body
}

// Params returns the names of f's receiver and parameters, in order, and their types.
func (f *Func) Params() (names []string, types []ast.Expr) {
	recv, typ, _ := f.Syntax()
	fields := typ.Params.List
	if recv != nil {
		fields = slices.Concat(recv.List, fields)
	}
	for _, field := range fields {
		if len(field.Names) == 0 {
			names, types = append(names, "_"), append(types, field.Type)
		}
		for _, name := range field.Names {
			names, types = append(names, name.Name), append(types, field.Type)
		}
	}
	return names, types
}

// Method reports whether f has a receiver.
func (f *Func) Method() bool { return !f.Lit && f.Receiver() != "" }

// Syntax returns b's statements. The last may hold other blocks.
func (b *Block) Syntax() []ast.Stmt { return b.File().syntax().blocks[b.index] }

// Guard returns the statement that decides whether b runs, or nil for an Entry or a Failure.
func (b *Block) Guard() ast.Stmt {
	if b.Kind == Entry || b.Kind == Failure {
		return nil
	}
	stmts := b.Parent.Syntax()
	return unlabel(stmts[len(stmts)-1])
}

// Inspect calls f, as [ast.Inspect] does, for the nodes that run as part of b:
// its statements, less the blocks inside them and the insides of function literals.
func (b *Block) Inspect(f func(ast.Node) bool) {
	for _, stmt := range b.Syntax() {
		inspectShallow(stmt, f)
	}
}

func inspectShallow(stmt ast.Stmt, f func(ast.Node) bool) {
	inBody := map[ast.Node]bool{}
	ast.Inspect(stmt, func(n ast.Node) bool {
		var body []ast.Stmt
		switch n := n.(type) {
		case nil:
			return false
		case *ast.FuncLit:
			f(n)
			return false
		case *ast.BlockStmt:
			body = n.List
		case *ast.CaseClause:
			body = n.Body
		case *ast.CommClause:
			body = n.Body
		}
		if inBody[n] {
			return false
		}
		for _, s := range body {
			inBody[s] = !isClause(s)
		}
		return f(n)
	})
}

func isClause(stmt ast.Stmt) bool {
	switch stmt.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}

func unlabel(stmt ast.Stmt) ast.Stmt {
	for {
		labeled, ok := stmt.(*ast.LabeledStmt)
		if !ok {
			return stmt
		}
		stmt = labeled.Stmt
	}
}

// LastName returns the name that an expression ends in: f for x.f, *x.f[i] and
// f[T]. It is "" if there is none.
func LastName(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.StarExpr:
		return LastName(e.X)
	case *ast.IndexExpr:
		return LastName(e.X)
	case *ast.IndexListExpr:
		return LastName(e.X)
	}
	return ""
}
