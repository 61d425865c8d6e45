package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"
)

// A File is a source file with a counter in each block.
type File struct {
	Path    string
	Package string // import path; that of external tests ends in "_test"
	Std     bool   // part of the standard library
	Own     bool   // part of the package under test, or of a main module
	Test    bool   // a _test.go file, or one that imports package testing
	Key     string // what the file passes to the probe's Register
	Base    int    // the counter of Blocks[0]
	Blocks  []Block
}

// A Block is a run of statements that are entered together.
type Block struct {
	Kind          BlockKind
	Func          string // the enclosing declaration, as in Func.Name
	Literal       bool   // inside a function literal
	Line, EndLine int
	Stmts         int

	// Parent is the index of the block that runs before this one can, and Guard
	// the line of the statement there that decides whether it does. An Entry
	// has neither.
	Parent, Guard int
}

// A BlockKind says how a block is reached.
type BlockKind uint8

// The kinds of block.
const (
	Entry    BlockKind = iota // the start of a function
	Branch                    // an arm of its guard
	LoopBody                  // the body of its guard
	After                     // what follows its guard
	Failure                   // no statements: counts the times that its parent's function returns an error, or a false ok
)

// A splitter divides the functions of one file into blocks.
type splitter struct {
	*source
	blocks []Block
	edits  []insertion

	function string
	literal  bool
}

// split returns the blocks of s, and the edits that count them.
func (s *source) split() ([]Block, []insertion) {
	sp := &splitter{source: s}
	for _, decl := range s.syntax.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok {
			sp.function = symbol(s.pkg.ImportPath, "", false, "init")
			sp.literals(decl)
			continue
		}
		if s.obstacle(fn) != "" {
			continue
		}
		recv, pointer := receiver(fn)
		sp.function = symbol(s.pkg.ImportPath, recv, pointer, fn.Name.Name)
		entry := len(sp.blocks)
		sp.body(fn.Body, Block{Kind: Entry})
		sp.watchFailure(fn, entry)
	}
	return sp.blocks, sp.edits
}

// add records b, which spans from pos to end, and returns its index.
func (sp *splitter) add(b Block, pos, end token.Pos) int {
	b.Func, b.Literal = sp.function, sp.literal
	b.Line, b.EndLine = sp.line(pos), sp.line(end)
	sp.blocks = append(sp.blocks, b)
	return len(sp.blocks) - 1
}

// count records b and inserts its counter at pos.
func (sp *splitter) count(b Block, pos, end token.Pos) int {
	i := sp.add(b, pos, end)
	sp.edits = append(sp.edits, insertion{pos, fmt.Sprintf("_perfvet.Tick(%s+%d,%d);", sp.base(), i, b.Stmts)})
	return i
}

func (sp *splitter) body(body *ast.BlockStmt, first Block) {
	if !sp.list(body.List, first) && first.Kind != Branch {
		first.Stmts = 1
		sp.count(first, body.Rbrace, body.Rbrace)
	}
}

// list splits stmts into blocks, of which the first is like next. It reports
// whether there were any.
func (sp *splitter) list(stmts []ast.Stmt, next Block) (counted bool) {
	for len(stmts) > 0 {
		if _, empty := stmts[0].(*ast.EmptyStmt); empty {
			stmts = stmts[1:]
			continue
		}
		n := 1
		for n < len(stmts) && !sp.endsBlock(stmts[n-1]) && !isLabeled(stmts[n]) {
			n++
		}
		next.Stmts = n
		last := stmts[n-1]
		i := sp.count(next, start(stmts[0]), last.End())
		for _, stmt := range stmts[:n] {
			sp.nested(stmt, i, stmt.Pos())
		}
		stmts, next, counted = stmts[n:], Block{Kind: After, Parent: i, Guard: sp.line(last.Pos())}, true
	}
	return counted
}

func isLabeled(stmt ast.Stmt) bool {
	_, ok := stmt.(*ast.LabeledStmt)
	return ok
}

// start returns where the counter of a block that begins with stmt belongs:
// after a label, so that goto reaches it, unless break may need the label.
func start(stmt ast.Stmt) token.Pos {
	labeled, ok := stmt.(*ast.LabeledStmt)
	if !ok {
		return stmt.Pos()
	}
	switch labeled.Stmt.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return stmt.Pos()
	}
	return labeled.Stmt.Pos()
}

// endsBlock reports whether what follows stmt needs a counter of its own.
func (sp *splitter) endsBlock(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.LabeledStmt:
		return sp.endsBlock(stmt.Stmt)
	case *ast.BlockStmt, *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	case *ast.ExprStmt:
		// No block is to be partly timed.
		if call, ok := stmt.X.(*ast.CallExpr); ok {
			sel, ok := call.Fun.(*ast.SelectorExpr)
			return ok && strings.HasSuffix(sel.Sel.Name, "Timer")
		}
	}
	return false
}

// nested splits the blocks inside stmt, which belongs to block parent and is
// part of the statement at guard.
func (sp *splitter) nested(stmt ast.Stmt, parent int, guard token.Pos) {
	inner := Block{Kind: Branch, Parent: parent, Guard: sp.line(guard)}
	var clauses *ast.BlockStmt
	switch stmt := stmt.(type) {
	case *ast.LabeledStmt:
		sp.nested(stmt.Stmt, parent, stmt.Stmt.Pos())
	case *ast.BlockStmt:
		sp.body(stmt, inner)
	case *ast.IfStmt:
		sp.literals(stmt.Init, stmt.Cond)
		sp.body(stmt.Body, inner)
		if block, ok := stmt.Else.(*ast.BlockStmt); ok {
			sp.body(block, inner)
		} else if stmt.Else != nil {
			sp.nested(stmt.Else, parent, guard)
		}
	case *ast.ForStmt:
		sp.literals(stmt.Init, stmt.Cond, stmt.Post)
		inner.Kind = LoopBody
		sp.body(stmt.Body, inner)
	case *ast.RangeStmt:
		sp.literals(stmt.X)
		inner.Kind = LoopBody
		sp.body(stmt.Body, inner)
	case *ast.SwitchStmt:
		sp.literals(stmt.Init, stmt.Tag)
		clauses = stmt.Body
	case *ast.TypeSwitchStmt:
		sp.literals(stmt.Init, stmt.Assign)
		clauses = stmt.Body
	case *ast.SelectStmt:
		clauses = stmt.Body
	default:
		sp.literals(stmt)
	}
	if clauses == nil {
		return
	}
	for _, clause := range clauses.List {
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
				outer := sp.literal
				sp.literal = true
				sp.body(lit.Body, Block{Kind: Entry})
				sp.literal = outer
			}
			return !ok
		})
	}
}

// watchFailure adds a Failure block to fn if its last result is an error, or a
// bool that follows a value. The result is given a name if it has none, and a
// deferred call looks at it.
func (sp *splitter) watchFailure(fn *ast.FuncDecl, entry int) {
	results := fn.Type.Results
	if results.NumFields() == 0 || sp.isTest() {
		return
	}
	last := results.List[len(results.List)-1]
	if id, ok := last.Type.(*ast.Ident); !ok || id.Name != "error" && (id.Name != "bool" || results.NumFields() == 1) {
		return
	}
	insert := func(pos token.Pos, text string) { sp.edits = append(sp.edits, insertion{pos, text}) }
	name := "_perfvet_err_"
	switch {
	case !results.Opening.IsValid():
		insert(last.Pos(), "("+name+" ")
		insert(last.End(), ")")
	case len(last.Names) == 0:
		for _, field := range results.List[:len(results.List)-1] {
			insert(field.Pos(), "_ ")
		}
		insert(last.Pos(), name+" ")
	default:
		id := last.Names[len(last.Names)-1]
		if id.Name == "_" {
			insert(id.Pos(), strings.TrimSuffix(name, "_"))
		} else {
			name = id.Name
		}
	}
	i := sp.add(Block{Kind: Failure, Parent: entry}, fn.Pos(), fn.Pos())
	insert(fn.Body.Lbrace+1, fmt.Sprintf("defer _perfvet.Returned(%s+%d, &%s);", sp.base(), i, name))
}
