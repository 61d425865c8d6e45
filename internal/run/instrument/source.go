package instrument

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/cache"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A source is a parsed Go file.
type source struct {
	pkg    *pkg
	path   string
	text   []byte
	tokens *token.File
	syntax *ast.File
}

func parse(tool *gocmd.Go, p *pkg, path string) (*source, error) {
	text, err := tool.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, path, text, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &source{p, path, text, fset.File(syntax.FileStart), syntax}, nil
}

// line returns the line of pos in the file itself, whatever //line says.
func (s *source) line(pos token.Pos) int { return s.tokens.PositionFor(pos, false).Line }

func (s *source) isTest() bool { return strings.HasSuffix(s.path, "_test.go") }

// key identifies the file among those of a binary.
func (s *source) key() string { return cache.Digest(s.pkg.ImportPath, filepath.Base(s.path))[:12] }

// base names the variable that holds the number of the file's first counter.
// Counters are numbered when the binary runs, so that a package compiles to
// the same code, and is cached, whichever others are counted with it.
func (s *source) base() string { return "_perfvet_" + s.key() }

// An insertion is text, without line breaks, to be added at a position.
type insertion struct {
	pos  token.Pos
	text string
}

// rewrite returns the file with edits made. Their text may refer to the
// package with the import path hooks as _perfvet, and to s.base.
func (s *source) rewrite(hooks string, edits []insertion) []byte {
	edits = append(slices.Clip(edits), insertion{s.syntax.Name.End(), fmt.Sprintf("; import _perfvet %q", hooks)})
	return append(s.edited(edits), s.registration()...)
}

// registration returns the declarations that end a file with counters.
func (s *source) registration() string {
	return fmt.Sprintf("\nvar %[1]s _perfvet.ID\nvar _ = _perfvet.Register(%[2]q, &%[1]s)\n", s.base(), s.key())
}

// edited returns the file with edits made, and nothing else added.
func (s *source) edited(edits []insertion) []byte {
	slices.SortStableFunc(edits, func(a, b insertion) int { return cmp.Compare(a.pos, b.pos) })
	var out bytes.Buffer
	done := 0
	for _, e := range edits {
		at := s.tokens.Offset(e.pos)
		out.Write(s.text[done:at])
		out.WriteString(e.text)
		done = at
	}
	out.Write(s.text[done:])
	return out.Bytes()
}

// intrinsics match, by package, the functions with a Go body whose calls the
// compiler replaces by instructions on some architecture.
var intrinsics = map[string]*regexp.Regexp{
	"math":                         regexp.MustCompile(`^(Abs|Ceil|Copysign|FMA|Floor|Round|RoundToEven|Trunc|sqrt)$`),
	"math/big":                     regexp.MustCompile(`^mulWW$`),
	"math/bits":                    regexp.MustCompile(`^((Add|Sub|Mul|Div)(64)?|(Len|OnesCount|Reverse|RotateLeft)\d*|(ReverseBytes|TrailingZeros)\d+)$`),
	"crypto/internal/constanttime": regexp.MustCompile(`^(Select|boolToUint8)$`),
}

// obstacle says why fn cannot be counted, or returns "" if it can.
func (s *source) obstacle(fn *ast.FuncDecl) string {
	path, name := s.pkg.ImportPath, fn.Name.Name
	switch {
	case fn.Body == nil:
		return "has no Go body"
	case !s.pkg.Standard || s.isTest():
		return ""
	case fn.Recv == nil && intrinsics[path] != nil && intrinsics[path].MatchString(name):
		return "is a compiler intrinsic, whose calls do not enter its body"
	case path == "sync" && name == "poolCleanup", hasDirective(fn, "//go:nosplit", "//go:norace"):
		return "runs where the runtime allows no other call"
	}
	return ""
}

func hasDirective(fn *ast.FuncDecl, directives ...string) bool {
	return fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool {
		return slices.Contains(directives, strings.TrimSpace(c.Text))
	})
}
