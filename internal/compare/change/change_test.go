package change

import (
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/tree"
)

const library = `package lib

import "math/rand"

const (
	small = iota
	large
)

type Item struct{ n int }
type Box struct{ item Item }

var _ any = (*Item)(nil)
var spare Box
var table = map[string]func(){"a": func() { println(1) }, "b": func() { println(2) }}

func init() { println("start") }

func (i *Item) Get() int { return i.n }
func Pack() Box { return Box{} }
func Spare() int { return spare.item.n }
func Size() int { return max(large, 1) }
func Roll() int { return rand.Int() }
func Plain(a, b int) int { return a + b }
`

const user = `package app

import "lib"

func Use() { _ = lib.Pack }
func Other() { _ = lib.Plain }
`

// sides commits the library and its user, and returns a function that makes an edit and compares.
func sides(t *testing.T) func(old, edited string) (*Trees, *Impact) {
	root := t.TempDir()
	write := func(name, text string) {
		require.NoError(t, os.MkdirAll(filepath.Join(root, name), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, name, name+".go"), []byte(text), 0o666))
	}
	write("lib", library)
	write("app", user)
	for _, command := range []string{"init", "add .", "-c user.name=a -c user.email=a@example.com -c commit.gpgSign=false commit -m a"} {
		require.NoError(t, exec.Command("git", append([]string{"-C", root}, strings.Fields(command)...)...).Run())
	}
	repo, err := tree.Open(t.Context(), root)
	require.NoError(t, err)
	build := func(side tree.Tree) *bench.Build {
		b := &bench.Build{}
		for _, name := range []string{"lib", "app"} {
			dir := filepath.Join(side.Root(), name)
			b.Parts = append(b.Parts, bench.Source{ImportPath: name, Dir: dir, GoFiles: []string{filepath.Join(dir, name+".go")}})
		}
		return b
	}
	return func(old, edited string) (*Trees, *Impact) {
		require.Contains(t, library, old)
		write("lib", strings.ReplaceAll(library, old, edited))
		scratch, err := filepath.EvalSymlinks(t.TempDir())
		require.NoError(t, err)
		pair, err := repo.Copy(t.Context(), tree.Options{Commit: repo.Head(t.Context()), Scratch: scratch})
		require.NoError(t, err)
		trees, err := Between(pair)
		require.NoError(t, err)
		return trees, trees.On(build(pair.Base), build(pair.Head))
	}
}

func TestImpact(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs git some hundred times")
	}
	const whole = "the whole binary"
	compare := sides(t)
	for _, tt := range []struct{ why, old, new, want string }{
		{"comments", "func Plain", "// Plain adds.\n\n/* */func Plain", ""},
		{"layout", "(a, b int) int { return a + b }", "(\n\ta,\n\tb int,\n) int {\n\treturn a + b\n}", ""},
		{"line ends", "\n", "\r\n", ""},
		{"a body", "a + b", "a - b", "Plain"},
		{"a directive", "func Plain", "//go:noinline\nfunc Plain", "Plain"},
		{"a signature", "(a, b int) int", "(a, b uint) uint", "Other Plain"},
		{"a new function", "func Plain", "func New() {}\nfunc Plain", "New"},
		{"a built-in hidden", "func Plain", "func max(a, b int) int { return b }\nfunc Plain", "Size max"},
		{"a constant moved by iota", "small = iota", "small = iota\nmedium", "Size"},
		{"a type, through others, a variable and a signature", "n int }", "n int; pad [99]int }", "(*Item).Get Pack Spare Use"},
		{"a new method", "func Plain", "func (Box) String() string { return \"\" }\nfunc Plain", "Box.String Pack Spare Use"},
		{"an import", `"math/rand"`, `"math/rand/v2"`, "Roll"},
		{"a literal in a table", "println(2)", "println(3)", "table.func2"},
		{"the table", `"b":`, `"c":`, whole},
		{"init", `"start"`, `"begin"`, whole},
		{"a link name", "func Plain", "//go:linkname Plain x.y\n\nfunc Plain", whole},
		{"a syntax error", "a + b", "a +", whole},
	} {
		_, impact := compare(tt.old, tt.new)
		var keys []string
		for d := range maps.Keys(impact.touched) {
			keys = append(keys, d.key)
		}
		if slices.Sort(keys); impact.Whole != nil {
			keys = []string{whole}
		}
		assert.Equal(t, tt.want, strings.Join(keys, " "), tt.why)
		for name, text := range impact.Probes() {
			_, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
			assert.NoError(t, err, tt.why)
		}
	}
}

func TestFuncsAndLines(t *testing.T) {
	trees, impact := sides(t)("return i.n", "\n\treturn i.n + 1")
	base, head := trees.pair.Base.Path("src/lib/lib.go"), trees.pair.Head.Path("src/lib/lib.go")
	assert.Equal(t, []Func{{"lib", "(*Item).Get", Span{base, 19, 19}, Span{head, 19, 20}}}, trees.Funcs())
	line, ok := trees.LineAt(head, 20)
	assert.True(t, ok)
	assert.Equal(t, Line{"(*Item).Get", true, "return i.n + 1 }"}, line)

	other := trees.pair.Head.Path("src/app/app.go")
	assert.False(t, impact.Reached(bench.Trace{Opened: []string{other}}))
	assert.True(t, impact.Reached(bench.Trace{Opened: []string{head}}), "source that is read as data")
	assert.True(t, impact.Reached(bench.Trace{Started: []string{"/bin/sh"}}))
}
