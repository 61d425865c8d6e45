package hook

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const source = "package testing\nfunc (b *B) Run() {\n\tb.start = now()\n}\nfunc run() { b.start = now() }\n"

func TestEdit(t *testing.T) {
	h := Hook{Prologues: map[string]string{"testing.(*B).Run": "one()", "testing.run": "two()"}, Replace: map[string]string{"now()": "b.now()"}}
	text, err := h.edit("go1.26", []byte(source))
	require.NoError(t, err)
	assert.Equal(t, "package testing\nfunc (b *B) Run() {one();\n\tb.start = b.now()\n}\nfunc run() {two(); b.start = b.now() }\n", string(text))
}

func TestUnknownRelease(t *testing.T) {
	for _, h := range []Hook{{Prologues: map[string]string{"gone": "x()"}}, {Replace: map[string]string{"gone": "x"}}} {
		_, err := h.edit("go1.99", []byte(source))
		assert.Equal(t, &UnknownError{"go1.99", "gone"}, err)
	}
}
