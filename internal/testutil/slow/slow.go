// Package slow keeps go test -short quick.
package slow

import "testing"

// Skip skips, under -short, a test that builds a binary, profiles a failure or waits.
func Skip(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow")
	}
}
