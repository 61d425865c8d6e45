// Package ignore applies //perfvet:ignore directives.
//
//	//perfvet:ignore CHECK[,CHECK...] reason
//
// A directive covers the statement or declaration that starts on its line or,
// if it has the line to itself, the next one. Above the package clause it
// covers the file. A CHECK written audit:CHECK is not for the linter, and one
// written compare:CHECK is for perfvet compare alone.
package ignore

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/perfvet/perfvet/internal/finding"
)

// Check is the name under which faulty and unused directives are reported.
const Check = "ignore"

const syntax = "//perfvet:ignore CHECK reason"

// A directive excuses one check. A comment that names several yields one each.
type directive struct {
	pos     token.Pos
	problem string // why the directive is void; if set, only pos and function are valid

	check string
	judge finding.Tool // the tool that reports the directive if it is unused

	first, last int    // the lines covered
	function    string // the top-level function that it documents or lies in
	whole       bool   // it covers all of that function
}

func (d directive) excuses(tool finding.Tool, check string) bool {
	// Each tool sees what those before it do, and more.
	tools := []finding.Tool{finding.Lint, finding.Audit, finding.Compare}
	return d.problem == "" && d.check == check && slices.Index(tools, d.judge) <= slices.Index(tools, tool)
}

func (d directive) covers(line int) bool { return d.first <= line && line <= d.last }

func (d directive) unused() string {
	if d.judge == finding.Audit {
		return fmt.Sprintf("//perfvet:ignore audit:%s is unused; remove it", d.check)
	}
	if finding.Passed(d.check) {
		return fmt.Sprintf("//perfvet:ignore %s is unused; remove it", d.check)
	}
	return fmt.Sprintf("//perfvet:ignore %s is unused; remove it, or write audit:%[1]s if it is meant for perfvet audit", d.check)
}

var (
	// Spaces and capitals are forgiven, but not so far that prose would match.
	directivePattern = regexp.MustCompile(`(?i)^//\s*perfvet:(\s*ignore\b|\w+)\s*(.*)`)
	checksPattern    = regexp.MustCompile(`^[^\s,]+(\s*,\s*[^\s,]+)*`)
)

// directives returns those of a file, given the names of all checks.
func directives(fset *token.FileSet, file *ast.File, checks []string) []directive {
	var all []directive
	for _, group := range file.Comments {
		for _, comment := range group.List {
			for _, d := range parseComment(comment.Text, checks) {
				d.pos = comment.Pos()
				d.place(fset, file)
				all = append(all, d)
			}
		}
	}
	return all
}

func parseComment(text string, checks []string) []directive {
	match := directivePattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	void := func(format string, args ...any) []directive {
		return []directive{{problem: fmt.Sprintf(format, args...)}}
	}
	verb := strings.TrimSpace(match[1])
	if strings.EqualFold(verb, "threshold") {
		return nil // perfvet compare reads it
	}
	if !strings.EqualFold(verb, "ignore") {
		return void("unknown directive //perfvet:%s; write %s", verb, syntax)
	}
	names := checksPattern.FindString(match[2])
	if names == "" {
		return void("//perfvet:ignore names no check; write %s", syntax)
	}
	var parsed []directive
	for name := range strings.SplitSeq(names, ",") {
		name = strings.TrimSuffix(strings.TrimSpace(name), ":")
		d := directive{check: strings.ToLower(name), judge: finding.Lint}
		for _, tool := range []finding.Tool{finding.Audit, finding.Compare} {
			if check, ok := strings.CutPrefix(d.check, string(tool)+":"); ok {
				d.check, d.judge = check, tool
			}
		}
		if !slices.Contains(checks, d.check) {
			return void("//perfvet:ignore names the unknown check %q; the checks are %s", name, strings.Join(checks, ", "))
		}
		parsed = append(parsed, d)
	}
	if reason := match[2][len(names):]; !strings.ContainsFunc(reason, isWordRune) {
		return void("//perfvet:ignore %s needs a reason; write %s", names, syntax)
	}
	return parsed
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// place works out what the directive covers.
func (d *directive) place(fset *token.FileSet, file *ast.File) {
	line := func(pos token.Pos) int { return fset.PositionFor(pos, false).Line }
	d.first, d.last = line(d.pos), line(d.pos)
	if d.pos < file.Package {
		d.last = line(file.End())
		return
	}
	node := attachedTo(file, d.pos, line)
	if node != nil {
		d.first, d.last = min(d.first, line(node.Pos())), max(d.last, line(node.End()))
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && (decl == node || fn.Pos() <= d.pos && d.pos < fn.End()) {
			d.function, d.whole = fn.Name.Name, decl == node
		}
	}
}

// attachedTo returns the outermost node that starts on a comment's line, or
// else the next one in the same block. It returns nil if there is none.
func attachedTo(file *ast.File, comment token.Pos, line func(token.Pos) int) ast.Node {
	var found, closed ast.Node
	limit := file.FileEnd
	ast.Inspect(file, func(n ast.Node) bool {
		switch n.(type) {
		case nil, *ast.CommentGroup:
			return false
		case *ast.File:
			return true
		}
		switch {
		case found != nil:
		case line(n.Pos()) == line(comment):
			found = n
		case n.End() <= comment:
			if line(n.End()) == line(comment) {
				closed = n
			}
		case n.Pos() < comment:
			limit = n.End()
			return true
		case closed == nil && n.Pos() < limit:
			found = n
		}
		return false
	})
	if found == nil {
		return closed
	}
	return found
}
