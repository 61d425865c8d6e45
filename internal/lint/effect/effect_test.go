package effect_test

import (
	"bytes"
	"encoding/gob"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"github.com/perfvet/perfvet/internal/lint/effect"
)

const sample = "testdata/sample.go"

// facts returns the facts about the functions of the sample, by name.
var facts = sync.OnceValues(func() (map[string]*effect.Func, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, sample, nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	pkg, info, err := ssautil.BuildPackage(&types.Config{Importer: importer.Default()}, fset, types.NewPackage("sample", ""), []*ast.File{file}, 0)
	if err != nil {
		return nil, err
	}
	index, all := effect.NewIndex(info, nil), map[string]*effect.Func{}
	for name, member := range pkg.Members {
		if fn, ok := member.(*ssa.Function); ok {
			all[name] = index.Of(fn)
		}
	}
	return all, nil
})

func of(t *testing.T, name string) *effect.Func {
	t.Helper()
	all, err := facts()
	require.NoError(t, err)
	require.Contains(t, all, name)
	return all[name]
}

func TestUses(t *testing.T) {
	for _, c := range []struct {
		why, name string
		kind      effect.Kind
		always    bool
	}{
		{"guards against empty input and errors are rarely taken", "sortsAfterGuards", effect.Sorts, true},
		{"a flag may be either way", "sortsIfAsked", effect.Sorts, false},
		{"an array is passed by value", "sortsArray", effect.Sorts, false},
		{"a buffer that is filled first is scratch", "sortsScratch", effect.Sorts, false},
		{"it is known by what it does", "arrange", effect.Sorts, true},
		{"a shuffle compares nothing", "shuffle", effect.Sorts, false},
		{"through a wrapper", "countLines", effect.Drains, true},
		{"a read at a place moves no cursor", "header", effect.Drains, false},
		{"nor does ReadAt, whatever it takes", "row", effect.Drains, false},
		{"keeping is not reading", "keep", effect.Drains, false},
		{"a loop is taken to run", "zero", effect.Writes, true},
		{"lazy work is done once", "lazily", effect.Writes, false},
		{"a struct is passed by value", "bumpCopy", effect.Writes, false},
		{"but not what it points to", "bumpThroughCopy", effect.Writes, true},
		{"append", "push", effect.Appends, true},
		{"starting afresh is not growth", "refill", effect.Appends, false},
		{"behind a test for emptiness", "pop", effect.Shrinks, true},
		{"through a callee", "appendID", effect.Extends, true},
	} {
		assert.Equal(t, c.always, of(t, c.name).Always(0, c.kind) != nil, "%s: %s", c.name, c.why)
	}
	assert.True(t, of(t, "sum").ReadOnly())
	assert.False(t, of(t, "lazily").ReadOnly())
}

func TestWork(t *testing.T) {
	for name, want := range map[string]effect.Degree{
		"sum": effect.Linear, "contains": effect.Linear, "pairs": effect.Superlinear, "fib": effect.Superlinear,
		"halve": effect.Constant, "capped": effect.Constant,
	} {
		got, _ := of(t, name).Growth(effect.Place{})
		assert.Equal(t, want, got, name)
	}
	thousand := func(int) float64 { return 1000 }
	assert.InDelta(t, 1e6, of(t, "pairs").Effort(thousand), 1e4)
	assert.Zero(t, of(t, "contains").Effort(thousand), "it may end at once")
	assert.Positive(t, of(t, "pop").Steps)
	assert.Zero(t, of(t, "sum").Steps, "a loop has no bound")
}

// TestInline holds the prediction against the compiler: what is said to be inlined must be.
func TestInline(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-m", sample).CombinedOutput()
	require.NoError(t, err, "%s", out)
	all, err := facts()
	require.NoError(t, err)
	var predicted []string
	for name, f := range all {
		if f.Inline != nil {
			assert.Regexp(t, `(?m)can inline `+name+`$`, string(out))
		}
		if f.Inline != nil && strings.HasPrefix(name, "mix") {
			predicted = append(predicted, name)
		}
	}
	slices.Sort(predicted)
	assert.Equal(t, []string{"mix", "mixSmall", "mixTwice"}, predicted)
	assert.True(t, of(t, "mixSmall").Inline.When.Holds(7))
	assert.False(t, of(t, "mixSmall").Inline.When.Holds(700))
}

func TestFactsSurviveGob(t *testing.T) {
	all, err := facts()
	require.NoError(t, err)
	var stored bytes.Buffer
	require.NoError(t, gob.NewEncoder(&stored).Encode(all))
	var read map[string]*effect.Func
	require.NoError(t, gob.NewDecoder(&stored).Decode(&read))
	assert.Equal(t, all["arrange"], read["arrange"])
	assert.Equal(t, all["mixSmall"].Inline, read["mixSmall"].Inline)
}
