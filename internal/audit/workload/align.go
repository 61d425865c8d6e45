package workload

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"slices"

	"golang.org/x/tools/cover"

	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// A point is a line and a column.
type point [2]int

func (p point) before(q point) bool { return slices.Compare(p[:], q[:]) < 0 }

// addFile gives each block of file the count of the profile's block that holds
// its first statement. It is an error unless the two divide the file alike.
func addFile(counts *work.Counts, file *block.File, p *cover.Profile) error {
	edges := tokenEdges(file.Text)
	for _, b := range p.Blocks {
		// From Go 1.27, a block that is split round a blank line ends at the start of a line.
		if !edges[point{b.StartLine, b.StartCol}] || !edges[point{b.EndLine, b.EndCol}] && b.EndCol != 1 {
			return fmt.Errorf("no block spans lines %d to %d", b.StartLine, b.EndLine)
		}
	}
	counts.Seen[file] = true
	for _, b := range file.Blocks {
		if b.Kind == block.Failure || b.Func.Base() == "_" {
			continue
		}
		holder := holderOf(p.Blocks, b)
		if holder == nil {
			return fmt.Errorf("it has no count for line %d", b.Line)
		}
		if holder.Count > 0 {
			counts.Runs[b] = float64(holder.Count)
			counts.Statements += float64(holder.Count) * float64(b.Stmts)
		}
	}
	return nil
}

// holderOf returns the innermost of blocks, which are sorted, that holds the start of b.
func holderOf(blocks []cover.ProfileBlock, b *block.Block) *cover.ProfileBlock {
	at, empty := firstCode(b)
	n, _ := slices.BinarySearchFunc(blocks, at, func(c cover.ProfileBlock, at point) int {
		if at.before(point{c.StartLine, c.StartCol}) {
			return 1
		}
		return -1
	})
	// From Go 1.27, a block with no statements ends where it starts, just inside its brace.
	if empty && n > 0 && blocks[n-1].NumStmt == 0 && blocks[n-1].StartLine >= b.Func.Line {
		return &blocks[n-1]
	}
	for i := n - 1; i >= 0; i-- {
		if !(point{blocks[i].EndLine, blocks[i].EndCol}).before(at) {
			return &blocks[i]
		}
	}
	return nil
}

// firstCode returns where b's first statement begins, past labels and bare
// braces, which cover may leave out of its blocks. If the braces are empty, it
// returns the closing one.
func firstCode(b *block.Block) (at point, empty bool) {
	stmts := b.Syntax()
	at = point{b.Line, b.Column}
	for len(stmts) > 0 {
		pos := stmts[0].Pos()
		switch stmt := stmts[0].(type) {
		case *ast.LabeledStmt:
			stmts = []ast.Stmt{stmt.Stmt}
		case *ast.BlockStmt:
			stmts, pos = stmt.List, stmt.Rbrace
		default:
			start := b.File().Position(pos)
			return point{start.Line, start.Column}, false
		}
		end := b.File().Position(pos)
		at = point{end.Line, end.Column}
	}
	return at, true
}

// tokenEdges returns the points at which the tokens of a file begin and end.
func tokenEdges(text []byte) map[point]bool {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, text, nil, 0)
	edges := map[point]bool{}
	for {
		pos, tok, lit := s.Scan()
		if tok == token.EOF {
			return edges
		}
		size := len(lit)
		if size == 0 {
			size = len(tok.String())
		}
		if start := file.Offset(pos); tok == token.STRING && text[start] == '`' {
			size = bytes.IndexByte(text[start+1:], '`') + 2 // lit lacks any carriage returns
		}
		for _, edge := range []token.Pos{pos, pos + token.Pos(size)} {
			at := file.PositionFor(edge, false)
			edges[point{at.Line, at.Column}] = true
		}
	}
}
