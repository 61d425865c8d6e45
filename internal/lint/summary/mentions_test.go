package summary_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/perfvet/perfvet/internal/lint/summary"
)

const nested = `
-- go.mod --
module example.com/m
-- own.go --
var _ = x.Own
-- tool/go.mod --
module example.com/m/tool
-- tool/deep/main.go --
var _ = x.Nested
-- tool/main_test.go --
var _ = x.Tested
-- loaded/go.mod --
module example.com/m/loaded
-- loaded/main.go --
var _ = x.Loaded
-- stranger/go.mod --
module example.com/other
-- stranger/main.go --
var _ = x.Stranger
-- testdata/go.mod --
module example.com/m/testdata
-- testdata/main.go --
var _ = x.Fixture
`

func TestNestedModules(t *testing.T) {
	files, err := txtar.FS(txtar.Parse([]byte(nested)))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))

	pkgs, err := summary.NestedModules(dir, "example.com/m", map[string]bool{filepath.Join(dir, "loaded"): true})
	require.NoError(t, err)
	require.Len(t, pkgs, 1)
	assert.Equal(t, []string{".Nested", "Nested", "_", "x"}, pkgs[0].Mentions)
}
