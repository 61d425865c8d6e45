package golangci_test

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/analyzers"
	_ "github.com/perfvet/perfvet/analyzers/golangci"
	"github.com/perfvet/perfvet/internal/finding/ignore"
)

func TestSettings(t *testing.T) {
	newPlugin, err := register.GetPlugin("perfvet")
	require.NoError(t, err)
	build := func(settings any) []string {
		plugin, err := newPlugin(settings)
		require.NoError(t, err)
		assert.Equal(t, register.LoadModeTypesInfo, plugin.GetLoadMode())
		checks, err := plugin.BuildAnalyzers()
		require.NoError(t, err)
		require.NoError(t, analysis.Validate(checks))
		return ignore.Names(checks)
	}

	all := append(ignore.Names(analyzers.All()), "ignore")
	assert.Equal(t, all, build(nil))
	assert.ElementsMatch(t, all, append(build(map[string]any{"disable": []string{"timer"}}), "timer"))

	_, err = newPlugin(map[string]any{"disable": []string{"timr"}})
	require.ErrorContains(t, err, `unknown check "timr"`)
	_, err = newPlugin(map[string]any{"disabled": []string{"timer"}})
	require.ErrorContains(t, err, `unknown field "disabled"`)
}
