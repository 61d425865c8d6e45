package collect

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOutputIsBoundedAndStaysText(t *testing.T) {
	var e excerpt
	for _, text := range []string{"start", strings.Repeat("x", 5*excerptSize), "\npanic: \x1b[2Jboom\n"} {
		_, _ = e.Write([]byte(text))
	}
	assert.Len(t, e.String(), 2*excerptSize)
	assert.True(t, strings.HasPrefix(e.String(), "start"))
	assert.Equal(t, "panic:  [2Jboom", failure(e.String(), ""))
}

func TestLastWords(t *testing.T) {
	assert.Equal(t, ", after printing: no dictionary", lastWords("goos: linux\nno dictionary\n"))
	assert.Empty(t, lastWords("goos: linux\npkg: p\n"))
	assert.Empty(t, lastWords(""))
}
