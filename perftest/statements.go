package perftest

import (
	"fmt"

	"github.com/perfvet/perfvet/internal/run/valgrind"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// statementCounts returns the arm's counts from the build that counts statements.
func (m *measurement) statementCounts(a *arm) (counts, error) {
	if a.statements.build != nil {
		return a.statements, nil
	}
	self, err := m.self()
	if err != nil {
		return counts{}, fmt.Errorf("counting statements: %w", err)
	}
	build, err := self.CountStatements(m.tb.Context())
	if err != nil {
		return counts{}, fmt.Errorf("counting statements: %w", err)
	}
	a.statements, err = m.count(a, build, false)
	return a.statements, err
}

// statements returns what ran in some parts of an episode of c, by line.
func (c counts) statements(parts episode.Selection) valgrind.Lines {
	lines := valgrind.Lines{}
	for _, p := range parts {
		for _, calls := range p.Calls {
			if calls.Func > 0 {
				place, n := c.build.Statements(calls.Func - 1)
				lines[place] += float64(n) * float64(calls.N)
			}
		}
	}
	return lines
}
