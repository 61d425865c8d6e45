package block

import (
	"go/parser"
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func splitText(t *testing.T, name, text string) *File {
	f := &File{Path: name, Text: []byte(text)}
	counted, err := Split(f, Counting{Import: "probe", Base: "base", Watch: true, Nils: true})
	require.NoError(t, err)
	_, err = parser.ParseFile(token.NewFileSet(), name, counted, 0)
	require.NoError(t, err, string(counted))
	return f
}

func TestBlocks(t *testing.T) {
	f := splitText(t, "p.go", `package p

func (c *Cache[K]) Get(k K) (int, bool) {
	if v, ok := c.m[k]; ok {
		return v, true
	}
	c.m[k] = 1
	return 1, false
}
`)
	require.Len(t, f.Blocks, 4)
	entry, hit, miss, failure := f.Blocks[0], f.Blocks[1], f.Blocks[2], f.Blocks[3]
	assert.Equal(t, "Cache.Get", entry.Func.Name)
	assert.Equal(t, []Kind{Entry, Branch, After, Failure}, []Kind{entry.Kind, hit.Kind, miss.Kind, failure.Kind})
	assert.Equal(t, []*Block{entry, miss}, miss.Chain())
	assert.Equal(t, []int{2, 1, 4}, []int{miss.Stmts, miss.Stores, miss.GuardLine})
	assert.Same(t, hit.Guard(), miss.Guard())
}

// A cover profile counts the statement after the labels, and so must a block.
func TestLabelsStartNoBlocksOfTheirOwn(t *testing.T) {
	f := splitText(t, "p.go", `package p

func scan() {
hex:
octal:
	if more() { goto hex } else if last() { goto octal } else { goto end }
end:
}
`)
	assert.Equal(t, 6, f.Blocks[0].Line)
	assert.NotEqual(t, After, f.Blocks[len(f.Blocks)-1].Kind)
}

func TestFunctionsWithPragmasHaveNoCounters(t *testing.T) {
	f := splitText(t, "p.go", `package p

//go:nosplit
func early() { inlined() }

func inlined() {}

//go:norace

// A blank line does not end a pragma.
func raw() { _ = func() {} }

//go:noinline
func plain() {}
`)
	require.Len(t, f.Funcs, 1)
	assert.Equal(t, "plain", f.Funcs[0].Name)
}

func TestLoopsOverTheCount(t *testing.T) {
	f := splitText(t, "p_test.go", `package p

func Benchmark(b *testing.B) {
	for range b.N {}
	inputs := make([]int, b.N)
	for range inputs {}
	for left := b.N; left > 0; left-- {}
	for range b.N % 7 {}
	for range 100 {}
	for {}
}
`)
	var lines []int
	for _, b := range f.Blocks {
		if b.OverN {
			lines = append(lines, b.GuardLine)
		}
	}
	assert.Equal(t, []int{4, 6, 7}, lines)
}
