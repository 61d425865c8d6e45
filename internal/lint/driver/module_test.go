package driver

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

const library = `
-- go.mod --
module example.com/lib
go 1.26
-- lib.go --
package lib
func Parse() {}
-- cmd/tool/main.go --
package main
import "example.com/lib"
func main() { lib.Parse() }
-- perf/go.mod --
module example.com/lib/perf
go 1.26
require example.com/lib v0.0.0
replace example.com/lib => ../
-- perf/perf_test.go --
package perf
import _ "example.com/lib"
-- addon/go.mod --
module example.com/lib/addon
require example.com/lib v0.0.0
-- addon/addon.go --
package addon
-- unrelated/go.mod --
module example.com/other
-- unrelated/other.go --
package other
`

func loadLibrary(t *testing.T, sub string) (m *Module, root string) {
	files, err := txtar.FS(txtar.Parse([]byte(library)))
	require.NoError(t, err)
	root = t.TempDir()
	require.NoError(t, os.CopyFS(root, files))
	m, err = Load(t.Context(), Config{Dir: filepath.Join(root, sub)})
	require.NoError(t, err)
	return m, root
}

func TestNestedModulesThatRequireThisOneMayCallIt(t *testing.T) {
	m, root := loadLibrary(t, ".")
	assert.Equal(t, []string{"example.com/lib", "example.com/lib/cmd/tool"}, m.Paths())
	assert.Equal(t, []string{filepath.Join(root, "addon", "addon.go"), filepath.Join(root, "perf", "perf_test.go")}, m.outsiders)
}

func TestANestedModuleHasItsParentForProduction(t *testing.T) {
	m, _ := loadLibrary(t, "perf")
	assert.Equal(t, []string{"example.com/lib", "example.com/lib/cmd/tool", "example.com/lib/perf"}, m.Paths())
	assert.Equal(t, []string{"example.com/lib/cmd/tool"}, m.Importers("example.com/lib"))
}

func TestResultsAreRememberedByKey(t *testing.T) {
	m, root := loadLibrary(t, ".")
	calls := 0
	get := func(key string) int {
		n, err := remember(m.store, []string{root, key}, func() (*int, error) {
			calls++
			return new(calls), nil
		})
		require.NoError(t, err)
		return *n
	}
	assert.Equal(t, []int{1, 2, 1}, []int{get("a"), get("b"), get("a")})

	// Nothing is stored once a file differs from what its key took in.
	m.key()
	name := filepath.Join(root, "lib.go")
	require.NoError(t, os.WriteFile(name, []byte("package lib"), 0o666))
	_, err := m.graph.ReadFile(name)
	require.NoError(t, err)
	assert.Equal(t, []int{3, 4}, []int{get("c"), get("c")})
}
