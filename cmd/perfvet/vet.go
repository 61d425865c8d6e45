package main

import (
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding/ignore"
)

// fromVet reports whether args are one of the three requests that go vet makes
// of a -vettool: its version, its flags, or the analysis of one package.
func fromVet(args []string) bool {
	return slices.Equal(args, []string{"-V=full"}) || slices.Equal(args, []string{"-flags"}) ||
		len(args) > 0 && strings.HasSuffix(args[len(args)-1], "vet.cfg")
}

// withDirectiveCheck returns the checks, and the one that reports faulty directives.
func withDirectiveCheck() []*analysis.Analyzer {
	checks := analyzers.All()
	return append(checks, ignore.Faulty(checks))
}

// forVet returns the checks with their names in their messages, since go vet
// prints none, and a directive or a flag needs one.
func forVet() []*analysis.Analyzer {
	var named []*analysis.Analyzer
	for _, check := range withDirectiveCheck() {
		c := *check
		c.Run = func(pass *analysis.Pass) (any, error) {
			naming := *pass
			naming.Report = func(d analysis.Diagnostic) {
				d.Message += " (" + check.Name + ")"
				pass.Report(d)
			}
			return check.Run(&naming)
		}
		named = append(named, &c)
	}
	return named
}
