package facts_test

import (
	"bytes"
	"encoding/gob"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/lint/facts"
)

// summarise returns the facts about a package p with one file, whatever its type errors.
func summarise(t *testing.T, text string) *facts.Package {
	t.Helper()
	src := facts.Source{Fset: token.NewFileSet(), Info: facts.NewInfo()}
	file, err := parser.ParseFile(src.Fset, "p.go", "package p\n"+text, parser.ParseComments)
	require.NoError(t, err)
	src.Files = []*ast.File{file}
	config := types.Config{Importer: importer.Default(), FakeImportC: true, Error: func(error) {}}
	src.Types, _ = config.Check("p", src.Fset, src.Files, src.Info)
	return facts.Production(src)
}

func find(t *testing.T, p *facts.Package, id facts.ID) *facts.Func {
	t.Helper()
	i := slices.IndexFunc(p.Funcs, func(f *facts.Func) bool { return f.ID == id })
	require.GreaterOrEqual(t, i, 0, "no %s", id)
	return p.Funcs[i]
}

// calls returns the names of what some blocks of f call.
func calls(f *facts.Func, blocks []int32) (names []string) {
	for _, id := range f.Calls(blocks) {
		names = append(names, id.Name())
	}
	return names
}

func TestArm(t *testing.T) {
	for why, body := range map[string]string{
		"if":             `if x { a() }; b()`,
		"switch":         `switch { case x: a() }; b()`,
		"either":         `if x || y { a() }; b()`,
		"early return":   `b(); if !x { return nil }; a()`,
		"failure within": `if x { a(); if err != nil { return err } }; b()`,
		"continue":       `for range 9 { if !x { continue }; a() }; b()`,
	} {
		f := find(t, summarise(t, "func a(); func b(); func f(x, y bool, err error) error {"+body+"; return nil }"), "p.f")
		var arms [][]string
		for b := range int32(len(f.Blocks)) {
			if in := f.Branch(b); in != nil && (in.Name == "x" || in.Name == "!x") {
				arms = append(arms, calls(f, f.Arm(b, true)))
			}
		}
		assert.Equal(t, [][]string{{"a"}}, arms, why)
	}
}

func TestLoopsLieTogether(t *testing.T) {
	f := find(t, summarise(t, `func a(); func b(); func c()
func f(rows [][]int) {
	for _, row := range rows {
		for _, v := range row {
			if v == 0 { c(); return }
			a()
		}
		b()
	}
}`), "p.f")
	require.Len(t, f.Loops, 2)
	for i, want := range [][]string{{"a", "b"}, {"a"}} {
		var blocks []int32
		for b := f.Loops[i].Head; b < f.Loops[i].End; b++ {
			blocks = append(blocks, b)
		}
		assert.ElementsMatch(t, want, calls(f, blocks))
		assert.Equal(t, 4+i, f.Loops[i].Pos.Line())
	}
}

func TestPreset(t *testing.T) {
	for body, want := range map[string][]facts.ID{
		`t := &T{a: 1}`:                    {"p.T.a"},
		`t := new(T); t.b = 1`:             {"p.T.b"},
		`t := new(T); if x { t.b = 1 }`:    nil,
		`t := new(T); f(x); use(t); t.b=1`: nil,
		`t := new(T); t.b = t.b + 1`:       nil,
	} {
		f := find(t, summarise(t, "type T struct{ a, b int }; func use(*T); func f(x bool) *T {"+body+"; return t }"), "p.f")
		got, _ := f.Preset(&f.Code[slices.IndexFunc(f.Code, func(in facts.Instr) bool { return in.Op == facts.Alloc })])
		assert.Equal(t, want, got, body)
	}
}

func TestAssigned(t *testing.T) {
	p := summarise(t, `type T struct{ fixed, lazy int }
var kept, changed = 1, 2
func New() *T { return &T{fixed: kept} }
func (t *T) fill() { t.lazy = 1; changed++ }`)
	assert.Equal(t, []facts.ID{"p.T.lazy", "p.changed"}, p.Assigned)
	assert.True(t, find(t, p, "p.kept").Init)
}

func TestCodeWithoutTypes(t *testing.T) {
	p := summarise(t, `import "C"
var size = C.size()
func helper() {}
func f() int { helper(); return int(C.answer()) }
func g() { f() }`)
	assert.Empty(t, find(t, p, "p.f").Blocks)
	assert.NotEmpty(t, find(t, p, "p.g").Blocks)
	assert.True(t, p.Mentioned("helper"))
}

func TestPlainData(t *testing.T) {
	p := summarise(t, `type T[E any] struct{ m map[string]E }
func (t *T[E]) All(yield func(E) bool) { for _, e := range t.m { if !yield(e) { return } } }
func Sum(t *T[int]) (n int) { for e := range t.All { n += e }; return n }`)
	var wire bytes.Buffer
	require.NoError(t, gob.NewEncoder(&wire).Encode(p))
	var back facts.Package
	require.NoError(t, gob.NewDecoder(&wire).Decode(&back))
	assert.Equal(t, find(t, p, "p.Sum$1").Blocks, find(t, &back, "p.Sum$1").Blocks)
	assert.Len(t, find(t, &back, "p.T.All").Loops, 1)
}

func TestID(t *testing.T) {
	id := facts.Qualify("gopkg.in/yaml.v3", "Node.Decode$1")
	assert.Equal(t, "gopkg.in/yaml.v3", id.Package())
	assert.Equal(t, "Node.Decode", id.Short())
	assert.True(t, id.IsLiteral())
	assert.False(t, id.Exported())
}
