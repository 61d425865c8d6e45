package adopt

import (
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite testdata/workflow.yml")

// .ci/run holds testdata/workflow.yml to actionlint.
func TestWorkflow(t *testing.T) {
	w := workflow{
		Name: "perfvet", Branch: "main", Root: "my lib", Nested: "my lib/perf",
		Clone: "../perfvet", URL: "https://example.com/perfvet.git", Commit: "0123456789abcdef0123456789abcdef01234567",
	}
	text, err := w.text()
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile("testdata/workflow.yml", text, 0o666))
	}
	want, err := os.ReadFile("testdata/workflow.yml")
	require.NoError(t, err)
	assert.Equal(t, string(want), string(text))

	w.Branch = "${{ secrets.KEY }}"
	_, err = w.text()
	require.ErrorContains(t, err, "for an expression")
}

func TestPublicURL(t *testing.T) {
	for remote, want := range map[string]string{
		"https://example.com/a/perfvet.git":               "https://example.com/a/perfvet.git",
		"https://me:secret@example.com/a/perfvet?token=x": "https://example.com/a/perfvet",
		"git@example.com:a/perfvet.git":                   "https://example.com/a/perfvet.git",
		"ssh://git@example.com:2222/a/perfvet":            "https://example.com/a/perfvet",
		"/home/me/perfvet":                                "",
		"file:///home/me/perfvet":                         "",
		"":                                                "",
	} {
		assert.Equal(t, want, publicURL(remote), remote)
	}
}
