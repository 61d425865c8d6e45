package funcname

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShort(t *testing.T) {
	for name, want := range map[string]string{
		"regexp/syntax.Parse":                           "regexp/syntax.Parse",
		"example.com/a/b.F.func1":                       "b.F.func1",
		"example.com/b/v3.F":                            "b/v3.F",
		"gopkg.in/yaml%2ev2.Unmarshal":                  "yaml.v2.Unmarshal",
		"slices.Sort[go.shape.[]int,go.shape.int]":      "slices.Sort[...]",
		"example.com/a/b.(*Set[example.com/c.Key]).Add": "b.(*Set[...]).Add",
	} {
		assert.Equal(t, want, Short(name))
	}
}
