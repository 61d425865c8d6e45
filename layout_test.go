package perfvet_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

const module = "github.com/perfvet/perfvet/"

// layers lists the top folders in the order of docs/architecture.md. A package
// may import those of its own layer and of later ones.
var layers = []string{
	"cmd", "examples", "kernels", "analyzers", "perftest",
	"internal/testutil", "internal/adopt", "internal/compare", "internal/audit", "internal/report",
	"internal/lint", "internal/fault", "internal/finding", "internal/measure", "internal/run", "internal/text",
}

type listing struct {
	ImportPath    string
	Imports, Deps []string
}

func list(t *testing.T, patterns ...string) []*listing {
	tool, err := gocmd.Find(t.Context(), gocmd.Config{})
	require.NoError(t, err)
	packages, err := gocmd.List[listing](t.Context(), tool, []string{"-json=ImportPath,Imports,Deps"}, patterns)
	require.NoError(t, err)
	require.NotEmpty(t, packages)
	return packages
}

func under(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

func layer(path string) int {
	return slices.IndexFunc(layers, func(l string) bool { return under(path, module+l) })
}

func TestImportsRunOneWay(t *testing.T) {
	for _, p := range list(t, "./...") {
		if p.ImportPath+"/" == module {
			continue // this test
		}
		require.GreaterOrEqual(t, layer(p.ImportPath), 0, "%s is in no layer", p.ImportPath)
		for _, imported := range p.Imports {
			if strings.HasPrefix(imported, module) {
				assert.GreaterOrEqual(t, layer(imported), layer(p.ImportPath), "%s imports %s", p.ImportPath, imported)
			}
		}
	}
}

// What perftest links, every user's test binary links.
func TestPerftestStaysLight(t *testing.T) {
	heavy := []string{
		"golang.org/x/tools", "gonum.org", "github.com/owenrumney", "github.com/stretchr", "github.com/tetratelabs",
	}
	for _, dep := range list(t, "./perftest")[0].Deps {
		assert.False(t, slices.ContainsFunc(heavy, func(h string) bool { return under(dep, h) }), "perftest links %s", dep)
		if strings.HasPrefix(dep, module+"internal/") {
			assert.GreaterOrEqual(t, layer(dep), slices.Index(layers, "internal/measure"), "perftest links %s", dep)
		}
	}
}

func TestMarkLinksOnlyTheStandardLibrary(t *testing.T) {
	for _, dep := range list(t, "./perftest/mark")[0].Deps {
		host, _, _ := strings.Cut(dep, "/")
		assert.NotContains(t, host, ".", "mark links %s", dep)
	}
}

func TestArchitectureNamesEveryPackage(t *testing.T) {
	page, err := os.ReadFile("docs/architecture.md")
	require.NoError(t, err)
	for _, p := range list(t, "./internal/...", "./perftest/...") {
		name := strings.TrimPrefix(strings.TrimPrefix(p.ImportPath, module), "internal/")
		assert.Contains(t, string(page), "`"+name+"`", "docs/architecture.md omits %s", name)
	}
}
