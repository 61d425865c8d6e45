// Package check holds what the checks on a benchmark's own code share.
package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// Doc returns the help text in a check's doc.go: the package comment from the
// line "NAME: summary" on, without the name.
func Doc(file, name string) string {
	_, comment, _ := strings.Cut(file, "\n// "+name+": ")
	comment, _, _ = strings.Cut(comment, "\npackage ")
	return strings.NewReplacer("\n// ", "\n", "\n//", "\n").Replace(comment)
}

// Requires returns what [New] needs, and more.
func Requires(more ...*analysis.Analyzer) []*analysis.Analyzer {
	return append([]*analysis.Analyzer{model.Analyzer, source.Analyzer}, more...)
}

// A Pass is an analysis pass with the package's benchmarks and source.
type Pass struct {
	*analysis.Pass
	*model.Model
	Source *source.Index

	reported map[reported]bool
}

type reported struct {
	top *ast.FuncDecl
	at  ast.Node
}

// New extends the pass of an analyzer that has [Requires].
func New(pass *analysis.Pass) *Pass {
	return &Pass{
		Pass:     pass,
		Model:    pass.ResultOf[model.Analyzer].(*model.Model),
		Source:   pass.ResultOf[source.Analyzer].(*source.Index),
		reported: map[reported]bool{},
	}
}

// A Fault is a finding that is yet to be reported.
type Fault struct {
	at ast.Node
	analysis.Diagnostic
}

// Faultf returns a fault of the code at n.
func Faultf(n ast.Node, format string, args ...any) *Fault {
	return &Fault{n, analysis.Diagnostic{Pos: n.Pos(), Message: fmt.Sprintf(format, args...)}}
}

// Because adds a witness to f, and returns f.
func (f *Fault) Because(pos token.Pos, format string, args ...any) *Fault {
	if pos.IsValid() {
		f.Related = append(f.Related, analysis.RelatedInformation{Pos: pos, Message: fmt.Sprintf(format, args...)})
	}
	return f
}

// Fix offers to replace the code from pos to end with text, and returns f.
func (f *Fault) Fix(title string, pos, end token.Pos, text string) *Fault {
	f.SuggestedFixes = append(f.SuggestedFixes, analysis.SuggestedFix{
		Message:   title,
		TextEdits: []analysis.TextEdit{{Pos: pos, End: end, NewText: []byte(text)}},
	})
	return f
}

// Flag reports the first fault that the rules find in subject, a part of b.
// Sub-benchmarks that share the faulty code get one finding between them.
func Flag[T any](p *Pass, b *model.Benchmark, subject T, rules ...func(*Pass, T) *Fault) {
	for _, rule := range rules {
		f := rule(p, subject)
		if f == nil {
			continue
		}
		if key := (reported{b.Decl, f.at}); !p.reported[key] {
			p.reported[key] = true
			b.Report(p.Pass, f.Diagnostic)
		}
		return
	}
}

// Production reports whether fn is code under test: a function outside test
// files, in the package that is tested.
func (p *Pass) Production(fn *types.Func) bool {
	return fn != nil && fn.Pkg() != nil && !p.InTest(fn.Pos()) && fn.Pkg().Path() == strings.TrimSuffix(p.Pkg.Path(), "_test")
}

// Name returns fn's name as a reader would write it: Parse, Set.Match or json.Marshal.
func (p *Pass) Name(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		if name := source.TypeName(recv.Type()); name != "" {
			return name[strings.LastIndex(name, ".")+1:] + "." + fn.Name()
		}
	} else if fn.Pkg() != nil && fn.Pkg() != p.Pkg && !p.Production(fn) {
		return fn.Pkg().Name() + "." + fn.Name()
	}
	return fn.Name()
}

// HasMethod reports whether a variable of type t has any of the named exported methods.
func HasMethod(t types.Type, names ...string) bool {
	return t != nil && slices.ContainsFunc(names, func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
		_, ok := obj.(*types.Func)
		return ok
	})
}

// NamedFor reports whether the benchmark's name holds fn's name as whole words.
func NamedFor(b *model.Benchmark, fn *types.Func) bool {
	return fn != nil && fault.Says(b.Name, strings.Join(fault.Words(fn.Name()), " "))
}

// Calls reports whether b calls any of the named methods of package testing.
func Calls(b *model.Benchmark, methods ...string) bool {
	return slices.ContainsFunc(b.Calls, func(c *model.Call) bool { return slices.Contains(methods, c.Testing()) })
}

// IsWork reports whether c is a call that the model does not follow, outside package testing.
func IsWork(c *model.Call) bool { return c.Into == nil && c.Testing() == "" }

// Within reports whether pos lies in n.
func Within(pos token.Pos, n ast.Node) bool { return n.Pos() <= pos && pos < n.End() }
