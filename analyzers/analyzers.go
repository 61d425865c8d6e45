// Package analyzers gathers perfvet's checks, for use with any driver of
// golang.org/x/tools/go/analysis.
package analyzers

import (
	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/analyzers/carryover"
	"github.com/perfvet/perfvet/analyzers/deadresult"
	"github.com/perfvet/perfvet/analyzers/errorpath"
	"github.com/perfvet/perfvet/analyzers/loopcount"
	"github.com/perfvet/perfvet/analyzers/parallel"
	"github.com/perfvet/perfvet/analyzers/stalepath"
	"github.com/perfvet/perfvet/analyzers/timer"
	"github.com/perfvet/perfvet/analyzers/warmonly"
	"github.com/perfvet/perfvet/internal/finding/ignore"
)

// All returns every check. Unlike the analyzers in the checks' own packages,
// these obey //perfvet:ignore directives.
//
// A driver that works one package at a time, as go vet does, cannot show a check
// the package's callers, so it finds less than the perfvet command.
func All() []*analysis.Analyzer {
	all := []*analysis.Analyzer{
		warmonly.Analyzer,
		stalepath.Analyzer,
		deadresult.Analyzer,
		loopcount.Analyzer,
		timer.Analyzer,
		carryover.Analyzer,
		parallel.Analyzer,
		errorpath.Analyzer,
	}
	needCallers := []*analysis.Analyzer{warmonly.Analyzer, stalepath.Analyzer, timer.Analyzer}
	return ignore.Honour(all, needCallers)
}
