package block

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"sync"
)

// An edit is text, without line breaks, to be inserted in a file.
type edit struct {
	offset int
	text   string
}

// Counting says how to count the blocks of a file. The counted file calls
// these functions of the package at Import, which it knows as _perfvet:
//
//	func Tick(block, statements int) // on entry to a block
//
// and, if Watch is set:
//
//	func Trip(body, statements int)     // in its place, for the body of a loop in a test file
//	func Exit(body int)                 // after that loop, if it has a condition
//	func Returned(failure int, last any) // deferred, with the address of an error or an ok
//	func Yielded(failure int, last any)  // likewise, with that of a pointer or a []byte
//	func Answered(failure, status int)   // as httptest's recorder is given a status
type Counting struct {
	Import string
	Base   string                   // the variable that holds the number of the file's first counter
	Skip   func(*ast.FuncDecl) bool // functions to leave alone, besides those that pragmas rule out
	Watch  bool                     // mark the loops of test files, and give functions a Failure block
	Nils   bool                     // give one to methods that may return nil, too
}

// Split divides f.Text into blocks, and returns it with counters, each line
// where it was. It needs f.Path and f.Text, and fills in the fields that come from the source.
func Split(f *File, c Counting) (counted []byte, err error) {
	sp, err := split(f, c)
	if err != nil {
		return nil, err
	}
	f.syntax = sync.OnceValue(func() *syntax {
		again, _ := split(&File{Path: f.Path, Text: f.Text}, c) // the text has parsed before
		return &again.syntax
	})
	sp.insert(sp.file.Name.End(), "; import _perfvet %q", c.Import)
	slices.SortStableFunc(sp.edits, func(a, b edit) int { return a.offset - b.offset })
	done := 0
	for _, e := range sp.edits {
		counted = append(append(counted, f.Text[done:e.offset]...), e.text...)
		done = e.offset
	}
	return append(counted, f.Text[done:]...), nil
}

// A splitter divides the functions of one file into blocks.
type splitter struct {
	Counting
	syntax
	out   *File
	edits []edit

	maps   map[string]bool // the names that stand for maps
	counts map[string]bool // in the current declaration, those that come from b.N
	name   string          // of the current declaration
	fn     *Func
}

func split(f *File, c Counting) (*splitter, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, f.Path, f.Text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	f.Name = file.Name.Name
	f.Test = strings.HasSuffix(f.Path, "_test.go") || slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == `"testing"`
	})
	sp := &splitter{Counting: c, syntax: syntax{file: file, tokens: fset.File(file.FileStart)}, out: f, maps: mapNames(file)}
	fragile := fragileFuncs(file)
	for _, decl := range file.Decls {
		if f.Test {
			sp.counts = countNames(decl)
		}
		fn, ok := decl.(*ast.FuncDecl)
		switch {
		case !ok:
			sp.name = "init"
			sp.literals(decl)
		case fn.Body != nil && !fragile[fn] && (c.Skip == nil || !c.Skip(fn)):
			sp.name = fn.Name.Name
			if fn.Recv.NumFields() > 0 {
				sp.name = LastName(fn.Recv.List[0].Type) + "." + sp.name
			}
			sp.function(fn, fn.Body)
		}
	}
	return sp, nil
}

func (sp *splitter) position(pos token.Pos) token.Position { return sp.tokens.PositionFor(pos, false) }

func (sp *splitter) insert(pos token.Pos, format string, args ...any) {
	sp.edits = append(sp.edits, edit{sp.tokens.Offset(pos), fmt.Sprintf(format, args...)})
}

// function splits a declaration or a literal.
func (sp *splitter) function(node ast.Node, body *ast.BlockStmt) {
	decl, declared := node.(*ast.FuncDecl)
	outer, at := sp.fn, sp.position(node.Pos())
	if declared {
		at = sp.position(decl.Name.Pos())
	}
	sp.fn = &Func{File: sp.out, Name: sp.name, Outer: outer, Lit: !declared, Line: at.Line, Column: at.Column, index: len(sp.funcs)}
	sp.out.Funcs, sp.funcs = append(sp.out.Funcs, sp.fn), append(sp.funcs, node)
	sp.body(body, Block{Kind: Entry})
	if sp.Watch && declared && !strings.HasSuffix(sp.out.Path, "_test.go") {
		sp.watchFailure(decl)
	}
	sp.fn = outer
}

// add records a block like b, which spans from pos to end.
func (sp *splitter) add(b Block, stmts []ast.Stmt, pos, end token.Pos) *Block {
	at := sp.position(pos)
	b.Func, b.index = sp.fn, len(sp.blocks)
	b.Line, b.Column, b.EndLine = at.Line, at.Column, sp.position(end).Line
	sp.out.Blocks, sp.fn.Blocks, sp.blocks = append(sp.out.Blocks, &b), append(sp.fn.Blocks, &b), append(sp.blocks, stmts)
	return &b
}

// count is like add, and inserts the block's counter at pos.
func (sp *splitter) count(like Block, stmts []ast.Stmt, pos, end token.Pos) *Block {
	like.Stmts, like.Stores = max(1, len(stmts)), mapStores(stmts, sp.maps)
	b, counter := sp.add(like, stmts, pos, end), "Tick"
	if sp.Watch && b.Kind == LoopBody && sp.out.Test {
		counter = "Trip"
	}
	sp.insert(pos, "_perfvet.%s(%s+%d,%d);", counter, sp.Base, b.index, b.Stmts)
	return b
}

func (sp *splitter) body(body *ast.BlockStmt, first Block) {
	if !sp.list(body.List, first) && first.Kind != Branch {
		sp.count(first, nil, body.Rbrace, body.Rbrace)
	}
}

// list splits stmts into blocks, of which the first is like next. It reports
// whether there were any.
func (sp *splitter) list(stmts []ast.Stmt, next Block) (counted bool) {
	for len(stmts) > 0 {
		// A label before a closing brace marks no statement.
		if _, empty := unlabel(stmts[0]).(*ast.EmptyStmt); empty && (len(stmts) == 1 || !Labeled(stmts[0])) {
			stmts = stmts[1:]
			continue
		}
		n := 1
		for n < len(stmts) && !endsBlock(stmts[n-1]) && !Labeled(stmts[n]) {
			n++
		}
		last := stmts[n-1]
		b := sp.count(next, stmts[:n], Start(stmts[0]), last.End())
		for _, stmt := range stmts[:n] {
			sp.nested(unlabel(stmt), Block{Kind: Branch, Parent: b, GuardLine: sp.position(unlabel(stmt).Pos()).Line})
		}
		next = Block{Kind: After, Parent: b, GuardLine: sp.position(last.Pos()).Line}
		stmts, counted = stmts[n:], true
	}
	return counted
}

// Labeled reports whether stmt has a label.
func Labeled(stmt ast.Stmt) bool {
	_, ok := stmt.(*ast.LabeledStmt)
	return ok
}

// Start returns where the counter of a block that begins with stmt belongs:
// after a label, so that goto reaches it, unless break may need the label.
func Start(stmt ast.Stmt) token.Pos {
	labeled, ok := stmt.(*ast.LabeledStmt)
	if !ok {
		return stmt.Pos()
	}
	switch labeled.Stmt.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return stmt.Pos()
	}
	return Start(labeled.Stmt)
}

// endsBlock reports whether what follows stmt needs a counter of its own.
func endsBlock(stmt ast.Stmt) bool {
	switch stmt := unlabel(stmt).(type) {
	case *ast.BlockStmt, *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	case *ast.ExprStmt:
		// No block is to be partly timed.
		call, ok := stmt.X.(*ast.CallExpr)
		return ok && slices.Contains([]string{"StartTimer", "StopTimer", "ResetTimer"}, LastName(call.Fun))
	}
	return false
}

// nested splits the blocks inside stmt, which are like inner.
func (sp *splitter) nested(stmt ast.Stmt, inner Block) {
	switch stmt := stmt.(type) {
	case *ast.BlockStmt:
		sp.body(stmt, inner)
	case *ast.IfStmt:
		sp.literals(stmt.Init, stmt.Cond)
		sp.body(stmt.Body, inner)
		if stmt.Else != nil {
			sp.nested(stmt.Else, inner)
		}
	case *ast.ForStmt:
		sp.literals(stmt.Init, stmt.Cond, stmt.Post)
		sp.loop(stmt.Cond, stmt.Body, inner)
	case *ast.RangeStmt:
		sp.literals(stmt.X)
		sp.loop(stmt.X, stmt.Body, inner)
	case *ast.SwitchStmt:
		sp.literals(stmt.Init, stmt.Tag)
		sp.clauses(stmt.Body, inner)
	case *ast.TypeSwitchStmt:
		sp.literals(stmt.Init, stmt.Assign)
		sp.clauses(stmt.Body, inner)
	case *ast.SelectStmt:
		sp.clauses(stmt.Body, inner)
	default:
		sp.literals(stmt)
	}
}

func (sp *splitter) loop(bound ast.Expr, body *ast.BlockStmt, inner Block) {
	// Nothing may follow a loop with no condition, which can end a function.
	marked := sp.Watch && sp.out.Test && bound != nil
	inner.Kind, inner.OverN = LoopBody, marked && fromCount(bound, sp.counts)
	index := len(sp.blocks)
	sp.body(body, inner)
	if marked {
		sp.insert(body.End(), ";_perfvet.Exit(%s+%d)", sp.Base, index)
	}
}

func (sp *splitter) clauses(body *ast.BlockStmt, inner Block) {
	for _, clause := range body.List {
		switch clause := clause.(type) {
		case *ast.CaseClause:
			sp.list(clause.Body, inner)
		case *ast.CommClause:
			sp.list(clause.Body, inner)
		}
	}
}

// literals splits the function literals in nodes, which may be nil.
func (sp *splitter) literals(nodes ...ast.Node) {
	for _, node := range nodes {
		if node == nil {
			continue
		}
		ast.Inspect(node, func(n ast.Node) bool {
			lit, ok := n.(*ast.FuncLit)
			if ok {
				sp.function(lit, lit.Body)
			}
			return !ok
		})
	}
}

// watcher returns the function that looks at fn's last result, or "" if that
// result cannot stand for a failure.
func (sp *splitter) watcher(fn *ast.FuncDecl) string {
	results := fn.Type.Results
	if results.NumFields() == 0 {
		return ""
	}
	nilable := false
	switch last := results.List[len(results.List)-1].Type.(type) {
	case *ast.Ident:
		if last.Name == "error" || last.Name == "bool" && results.NumFields() > 1 {
			return "Returned"
		}
	case *ast.StarExpr:
		nilable = true
	case *ast.ArrayType:
		nilable = last.Len == nil && LastName(last.Elt) == "byte" // another list is often nil when all is well
	}
	if nilable && sp.Nils && results.NumFields() == 1 && fn.Recv != nil && fn.Type.Params.NumFields() > 0 {
		return "Yielded"
	}
	return ""
}

// watchFailure adds a Failure block to fn if its last result may stand for one.
// The result is given a name if it has none, and a deferred call looks at it.
// An HTTP handler has no result, and fails by the status that it writes.
func (sp *splitter) watchFailure(fn *ast.FuncDecl) {
	if sp.out.Name == "httptest" && sp.name == "ResponseRecorder.WriteHeader" {
		b := sp.add(Block{Kind: Failure, Parent: sp.fn.Entry()}, nil, fn.Pos(), fn.Pos())
		sp.insert(fn.Body.Lbrace+1, "_perfvet.Answered(%s+%d, %s);", sp.Base, b.index, fn.Type.Params.List[0].Names[0])
		return
	}
	watcher := sp.watcher(fn)
	if watcher == "" {
		return
	}
	results, name := fn.Type.Results, "_perfvet_last_"
	switch last := results.List[len(results.List)-1]; {
	case !results.Opening.IsValid():
		sp.insert(last.Pos(), "(%s ", name)
		sp.insert(last.End(), ")")
	case len(last.Names) == 0:
		for _, field := range results.List[:len(results.List)-1] {
			sp.insert(field.Pos(), "_ ")
		}
		sp.insert(last.Pos(), "%s ", name)
	case last.Names[len(last.Names)-1].Name == "_":
		sp.insert(last.Names[len(last.Names)-1].Pos(), "%s", strings.TrimSuffix(name, "_"))
	default:
		name = last.Names[len(last.Names)-1].Name
	}
	b := sp.add(Block{Kind: Failure, Parent: sp.fn.Entry()}, nil, fn.Pos(), fn.Pos())
	sp.insert(fn.Body.Lbrace+1, "defer _perfvet.%s(%s+%d, &%s);", watcher, sp.Base, b.index, name)
}
