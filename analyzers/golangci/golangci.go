// Package golangci registers perfvet as a module plugin of golangci-lint.
//
// Name it in .custom-gcl.yml, and enable the linter perfvet. Its settings are
//
//	disable: [timer, errorpath]   # checks to leave out
package golangci

import (
	"fmt"
	"slices"
	"strings"

	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding/ignore"
)

func init() { register.Plugin("perfvet", newPlugin) }

type settings struct {
	Disable []string `json:"disable"`
}

type plugin []*analysis.Analyzer

func newPlugin(raw any) (register.LinterPlugin, error) {
	s, err := register.DecodeSettings[settings](raw)
	if err != nil {
		return nil, fmt.Errorf("perfvet: %w", err)
	}
	checks := analyzers.All()
	checks = append(checks, ignore.Faulty(checks))
	names := ignore.Names(checks)
	for _, name := range s.Disable {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("perfvet: cannot disable the unknown check %q; the checks are %s", name, strings.Join(names, ", "))
		}
	}
	return plugin(slices.DeleteFunc(checks, func(a *analysis.Analyzer) bool { return slices.Contains(s.Disable, a.Name) })), nil
}

func (p plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) { return p, nil }

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
