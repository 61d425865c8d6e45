package funcname

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShort(t *testing.T) {
	for name, want := range map[string]string{
		"regexp/syntax.Parse":                           "regexp/syntax.Parse",
		"example.com/a/b.F.func1":                       "b.F.func1",
		"slices.Sort[go.shape.[]int,go.shape.int]":      "slices.Sort[...]",
		"example.com/a/b.(*Set[example.com/c.Key]).Add": "b.(*Set[...]).Add",
	} {
		assert.Equal(t, want, Short(name))
	}
}
