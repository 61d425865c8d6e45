package instrument

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/funcname"
)

// directive starts a comment that is a mark.
const directive = "perftest:mark"

// A CommentMark is a comment "//perftest:mark NAME".
type CommentMark struct {
	Name, Package string
	Err           error // why it cannot be counted

	pos token.Pos // where its counter goes
}

// CommentMarks returns the comment marks of every package outside the standard library.
func (s *Self) CommentMarks() ([]CommentMark, error) { return s.commentMarks() }

func (t *Test) findCommentMarks() (marks []CommentMark, err error) {
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		for _, path := range p.sources() {
			if p.Standard || inHarness(p, path) {
				continue
			}
			text, err := t.tool.ReadFile(path)
			if err != nil {
				return nil, err
			}
			if !bytes.Contains(text, []byte(directive)) {
				continue
			}
			src, err := parse(t.tool, p, path)
			if err != nil {
				return nil, err
			}
			marks = append(marks, src.commentMarks()...)
		}
	}
	return marks, nil
}

// inHarness reports whether a file is part of package testing or of perftest.
func inHarness(p *pkg, path string) bool { return funcname.InHarness(p.ImportPath+".", path) }

func (s *source) commentMarks() (marks []CommentMark) {
	for _, group := range s.syntax.Comments {
		for _, c := range group.List {
			words := strings.Fields(strings.TrimSuffix(c.Text[2:], "*/"))
			if len(words) < 2 || words[0] != directive {
				continue
			}
			m := CommentMark{Name: strings.Trim(words[1], `"`), Package: s.pkg.ImportPath, pos: s.place(c)}
			if !m.pos.IsValid() {
				m.Err = fmt.Errorf("%s:%d: the mark %s is where no code runs: put it before a statement, or at the end of one's first line",
					s.path, s.line(c.Pos()), m.Name)
			}
			marks = append(marks, m)
		}
	}
	return marks
}

// place returns where the counter of a comment belongs, or no position.
//
//	//perftest:mark on entry
//	func f() {
//		//perftest:mark here
//		if x { //perftest:mark in the branch
//			return //perftest:mark before the return
//		}
//	}
func (s *source) place(c *ast.Comment) token.Pos {
	for _, decl := range s.syntax.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if ok && fn.Body != nil && fn.Doc != nil && slices.Contains(fn.Doc.List, c) {
			return fn.Body.Lbrace + 1
		}
	}
	var block, cases *ast.BlockStmt // the innermost round c, and the innermost that holds clauses
	ast.Inspect(s.syntax, func(n ast.Node) bool {
		if n == nil || c.Pos() < n.Pos() || c.Pos() >= n.End() {
			return false
		}
		switch n := n.(type) {
		case *ast.BlockStmt:
			block = n
		case *ast.SwitchStmt:
			cases = n.Body
		case *ast.TypeSwitchStmt:
			cases = n.Body
		case *ast.SelectStmt:
			cases = n.Body
		}
		return true
	})
	if block == nil {
		return token.NoPos
	}
	if cases == block {
		return s.placeInClauses(c, block.List)
	}
	return s.placeInList(c, block.Lbrace+1, block.List)
}

// clause returns the colon and the statements of a case of a switch or a select.
func clause(stmt ast.Stmt) (colon token.Pos, body []ast.Stmt) {
	switch stmt := stmt.(type) {
	case *ast.CaseClause:
		return stmt.Colon, stmt.Body
	case *ast.CommClause:
		return stmt.Colon, stmt.Body
	}
	return token.NoPos, nil
}

func (s *source) placeInClauses(c *ast.Comment, clauses []ast.Stmt) token.Pos {
	column := func(pos token.Pos) int { return s.tokens.PositionFor(pos, false).Column }
	for i, stmt := range slices.Backward(clauses) {
		colon, body := clause(stmt)
		if c.Pos() > colon {
			return s.placeInList(c, colon+1, body)
		}
		// A comment above a case, and in line with it, is about that case.
		above := column(c.Pos()) <= column(stmt.Pos()) && (i == 0 || c.Pos() > clauses[i-1].End())
		if above || c.Pos() > stmt.Pos() {
			return colon + 1
		}
	}
	return token.NoPos
}

// placeInList places a comment that comes after open, the start of stmts.
func (s *source) placeInList(c *ast.Comment, open token.Pos, stmts []ast.Stmt) token.Pos {
	next := slices.IndexFunc(stmts, func(stmt ast.Stmt) bool { return stmt.Pos() > c.Pos() })
	if next < 0 {
		next = len(stmts)
	}
	if next == 0 {
		return open
	}
	previous := stmts[next-1]
	switch {
	case s.line(block.Start(previous)) == s.line(c.Pos()):
		if branches(previous) {
			return token.NoPos // if x { return } //perftest:mark could mean the if or its branch
		}
		return block.Start(previous)
	case c.Pos() < previous.End():
		if label, ok := previous.(*ast.LabeledStmt); ok && c.Pos() < label.Stmt.Pos() {
			return block.Start(previous)
		}
		return token.NoPos // inside an expression
	case next < len(stmts) && !leaves(previous):
		return stmts[next].Pos()
	case next < len(stmts) && block.Labeled(stmts[next]):
		return block.Start(stmts[next])
	case leaves(previous):
		return token.NoPos
	}
	return previous.End()
}

// branches reports whether stmt has branches of its own.
func branches(stmt ast.Stmt) bool {
	switch stmt.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return false
}

// leaves reports whether control plainly cannot pass from stmt to the next statement.
func leaves(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.ExprStmt:
		call, ok := stmt.X.(*ast.CallExpr)
		return ok && lastIdent(call.Fun) == "panic"
	}
	return false
}

// countMarks returns the edits that count the file's comment marks.
func (s *source) countMarks() (edits []insertion) {
	for _, m := range s.commentMarks() {
		if m.Err == nil {
			edits = append(edits, insertion{m.pos, fmt.Sprintf(";if _hit, _on := _perfvet.MarkHook(); _on { _hit(%q) };", m.Name)})
		}
	}
	return edits
}
