package checkdoc

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRender(t *testing.T) {
	const doc = "report a\nfault\n\nIt takes a *B:\n\n\tf(b)\n\n# Limits\n\n  - one\n  - two\n"
	assert.Equal(t, "report a fault", Summary(doc))
	assert.Equal(t, "It takes a \\*B:\n\n```go\nf(b)\n```\n\n## Limits\n\n  - one\n  - two\n", Markdown(doc))
}
