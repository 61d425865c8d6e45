package change

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A file is a Go file cut into declarations.
type file struct {
	path   string
	pkg    string // its folder in the tree, and its package's name
	text   []byte
	lines  []string // of text, once they are asked for
	clause int      // the offset at which its package clause ends
	dotted bool     // it has a dot import
	decls  []*decl
	err    error
}

// A kind says what a change to a declaration can affect.
type kind int

const (
	function    kind = iota // whatever runs it; a function literal in a variable is one too
	passive                 // whatever names it: a type, a constant or a variable with no initialiser
	initialiser             // the whole process, which runs it as it starts
)

// A decl is a top-level declaration, or a function literal inside one.
type decl struct {
	file     *file
	kind     kind
	key      string   // the same on both sides: F, (*T).M or v.func1
	declares []string // the names by which others refer to it; for a method, its type's

	isMethod         bool
	tokens, head     string // all of it, and a function's signature, without comments or layout
	names, headNames mentions
	line, endLine    int
	body             int // the offset just inside a function's opening brace
}

// mentions holds the identifiers in some code. One that follows a dot is held as ".name".
type mentions map[string]bool

// A cutter cuts one file.
type cutter struct {
	*file
	syntax  *ast.File
	tokens  *token.File
	imports map[string]string // paths by the names that the file uses
	context string            // what bears on every declaration's meaning
}

func parse(name, folder string) *file {
	f := &file{path: name}
	if f.text, f.err = os.ReadFile(name); f.err != nil {
		return f
	}
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, name, f.text, parser.ParseComments|parser.SkipObjectResolution)
	if f.err = err; err != nil {
		return f
	}
	c := cutter{file: f, syntax: syntax, tokens: fset.File(syntax.FileStart), context: syntax.GoVersion}
	f.pkg, f.clause = filepath.Join(folder, syntax.Name.Name), c.tokens.Offset(syntax.Name.End())
	c.readImports()
	for _, d := range syntax.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			c.addFunc(d)
		case *ast.GenDecl:
			c.addGeneral(d)
		}
	}
	c.addDirectives()
	return f
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// readImports finds what each qualifier stands for. A package's name is guessed
// from its path, and the guess holds if the file uses that name.
func (c *cutter) readImports() {
	_, used := c.scan(c.syntax.Name.End(), c.syntax.FileEnd, nil)
	c.imports = map[string]string{}
	for _, spec := range c.syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		name := path.Base(majorVersion.ReplaceAllString(imported, ""))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		switch c.dotted = c.dotted || name == "."; {
		case name == "_": // it shows in the binary's list of packages
		case used[name]:
			c.imports[name] = imported
		default:
			c.context += " " + imported
		}
	}
}

// scan returns the tokens between two positions and the names among them,
// leaving out the bodies of the given literals.
func (c *cutter) scan(from, to token.Pos, holes []*ast.FuncLit) (string, mentions) {
	start := c.tokens.Offset(from)
	text := c.text[start:c.tokens.Offset(to)]
	part := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(part, text, nil, 0)
	var words []string
	names := mentions{}
	for last := token.ILLEGAL; ; {
		pos, tok, word := s.Scan()
		at := c.tokens.Pos(start + part.Offset(pos))
		if slices.ContainsFunc(holes, func(f *ast.FuncLit) bool { return f.Body.Lbrace < at && at < f.Body.Rbrace }) {
			continue
		}
		// Before a closing bracket these two come and go with the line breaks.
		if (last == token.SEMICOLON || last == token.COMMA) && (tok == token.RBRACE || tok == token.RPAREN || tok == token.EOF) {
			words = words[:len(words)-1]
		}
		switch {
		case tok == token.EOF:
			return strings.Join(words, " "), names
		case tok == token.IDENT && last == token.PERIOD:
			names["."+word] = true
		case tok == token.IDENT:
			names[word] = true
			if imported := c.imports[word]; imported != "" {
				word += "=" + imported
			}
		case !tok.IsLiteral():
			word = tok.String()
		}
		words, last = append(words, word), tok
	}
}

func (c *cutter) add(k kind, key string, n ast.Node, holes []*ast.FuncLit) *decl {
	d := &decl{file: c.file, kind: k, key: key, line: c.lineOf(n.Pos()), endLine: c.lineOf(n.End())}
	d.tokens, d.names = c.scan(n.Pos(), n.End(), holes)
	d.tokens += " " + c.context
	c.decls = append(c.decls, d)
	return d
}

func (c *cutter) lineOf(pos token.Pos) int { return c.tokens.PositionFor(pos, false).Line }

func (c *cutter) addFunc(fn *ast.FuncDecl) {
	key, declares := fn.Name.Name, fn.Name.Name
	isMethod := fn.Recv.NumFields() > 0
	if isMethod {
		receiver, _, _ := strings.Cut(types.ExprString(ast.Unparen(fn.Recv.List[0].Type)), "[")
		if declares = strings.TrimPrefix(receiver, "*"); declares != receiver {
			receiver = "(" + receiver + ")"
		}
		key = receiver + "." + key
	}
	if fn.Body == nil || key == "init" || key == "TestMain" {
		c.add(initialiser, key, fn, nil).tokens += directives(fn.Doc) // assembly has no place for a probe
		return
	}
	d := c.add(function, key, fn, nil)
	d.declares, d.isMethod, d.body = []string{declares}, isMethod, c.tokens.Offset(fn.Body.Lbrace)+1
	d.head, d.headNames = c.scan(fn.Pos(), fn.Body.Lbrace, nil)
	d.tokens += directives(fn.Doc)
}

func (c *cutter) addGeneral(gen *ast.GenDecl) {
	var constants []string
	for _, spec := range gen.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			c.add(passive, spec.Name.Name, spec, nil).declares = []string{spec.Name.Name}
		case *ast.ValueSpec:
			if gen.Tok == token.CONST {
				constants = append(constants, identifiers(spec.Names)...)
			} else {
				c.addVariable(spec, directives(gen.Doc)+directives(spec.Doc))
			}
		case *ast.ImportSpec:
			if spec.Path.Value == `"C"` { // its comment is C code
				c.add(initialiser, "import C", spec, nil).tokens += cmp.Or(spec.Doc, gen.Doc).Text()
			}
		}
	}
	if constants != nil { // whole, since each may depend on its place through iota
		c.add(passive, constants[0], gen, nil).declares = constants
	}
}

func (c *cutter) addVariable(spec *ast.ValueSpec, directives string) {
	var literals []*ast.FuncLit
	calls := false
	ast.Inspect(spec, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			literals = append(literals, n)
			return false
		case *ast.CallExpr:
			paren, isParen := n.Fun.(*ast.ParenExpr)
			calls = calls || !isParen || !isStar(paren.X)
		}
		return true
	})
	names := identifiers(spec.Names)
	k := initialiser
	// var _ I = (*T)(nil) runs nothing.
	if spec.Values == nil || slices.Equal(names, []string{"_"}) && !calls {
		k = passive
	}
	d := c.add(k, names[0], spec, literals)
	d.declares, d.tokens = names, d.tokens+directives
	for i, literal := range literals {
		c.add(function, fmt.Sprintf("%s.func%d", names[0], i+1), literal, nil).body = c.tokens.Offset(literal.Body.Lbrace) + 1
	}
}

func isStar(e ast.Expr) bool {
	_, ok := e.(*ast.StarExpr)
	return ok
}

// addDirectives adds those that reach beyond the declaration that they are on.
func (c *cutter) addDirectives() {
	for _, group := range c.syntax.Comments {
		for _, comment := range group.List {
			if farReaching.MatchString(comment.Text) {
				c.add(initialiser, comment.Text, comment, nil)
			}
		}
	}
}

var farReaching = regexp.MustCompile(`^//(go:(linkname|debug|cgo_|embed)|export )`)

// directives returns the lines of a comment that the compiler reads.
func directives(doc *ast.CommentGroup) (text string) {
	if doc == nil {
		return ""
	}
	for _, comment := range doc.List {
		if strings.HasPrefix(comment.Text, "//go:") && !strings.HasPrefix(comment.Text, "//go:generate") {
			text += comment.Text
		}
	}
	return text
}

func identifiers(list []*ast.Ident) (names []string) {
	for _, id := range list {
		names = append(names, id.Name)
	}
	return names
}

// enclosing returns the function that holds a line, or nil.
func (f *file) enclosing(line int) *decl {
	i := slices.IndexFunc(f.decls, func(d *decl) bool { return d.kind == function && d.line <= line && line <= d.endLine })
	if i < 0 {
		return nil
	}
	return f.decls[i]
}
