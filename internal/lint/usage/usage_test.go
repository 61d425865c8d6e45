package usage_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
	"github.com/perfvet/perfvet/internal/lint/usage"
)

const table = `package main

type table struct{ rows map[int]int }

func build() *table { return &table{map[int]int{}} }

func (t *table) get(key int) int {
	if _, ok := t.rows[key]; !ok {
		for i := range key {
			t.rows[key] += i
		}
		t.rows[key] = key
	}
	return t.rows[key]
}

func through(t *table, key int) int { return t.get(key) }

var input []int
`

// survey returns a Surveyor of a command that has a table and the given main function.
func survey(t *testing.T, body string) *usage.Surveyor {
	t.Helper()
	src := facts.Source{Fset: token.NewFileSet(), Info: facts.NewInfo()}
	file, err := parser.ParseFile(src.Fset, "main.go", table+"func main() { input = make([]int, cap(input)); "+body+" }", 0)
	require.NoError(t, err)
	src.Files = []*ast.File{file}
	src.Types, err = new(types.Config).Check("p", src.Fset, src.Files, src.Info)
	require.NoError(t, err)
	return usage.NewSurveyor(suite.New(production.New(production.Packages{facts.Production(src)}, production.Commands), "p"))
}

func TestQuestions(t *testing.T) {
	for _, c := range []struct {
		main, misses            string
		rebuilds, varies, fixed bool
	}{
		{main: `t := build(); for range input { through(t, 7) }`, fixed: true},
		{main: `t := build(); for _, key := range input { through(t, key) }`, varies: true},
		{main: `t := build(); for i := range input { through(t, i) }`, misses: "main keeps changing the key", varies: true},
		{main: `t := build(); for range input { clear(t.rows); through(t, 7) }`, misses: "main discards the result between uses", fixed: true},
		{main: `for range input { through(build(), 7) }`, misses: "main starts afresh for each use", rebuilds: true, fixed: true},
	} {
		s, misses := survey(t, c.main), ""
		if why := s.MissesIn("p.table.get", func(int) bool { return true }).Evidence(); why != nil {
			misses = why.Fact
		}
		assert.Equal(t, c.misses, misses, c.main)
		assert.Nil(t, s.MissesIn("p.table.get", func(int) bool { return false }).Evidence(), "a cache on other lines is no witness")
		assert.Equal(t, c.rebuilds, s.Rebuilds("", "p.table.get", 0).Evidence() != nil, c.main)
		assert.Equal(t, c.rebuilds, s.Rebuilds("p.build", "p.table.get", 0).Evidence() != nil, c.main)
		assert.Equal(t, !c.rebuilds, s.BuildsOnce("p.build") != nil, c.main)
		witness, fixed := s.Varies("p.table.get", 1)
		assert.Equal(t, c.varies, witness != nil, c.main)
		assert.Equal(t, c.fixed, fixed, c.main)
	}
}
