//go:build failing

package examples

import (
	"regexp"
	"testing"

	"github.com/perfvet/perfvet/perftest"
)

// TestFailing shows a failure and its profile. There are only two rules, so two
// compilations would do.
//
//	go test -tags failing -run Failing ./examples
func TestFailing(t *testing.T) {
	perftest.Run(t, rules, perftest.Calls(regexp.Compile).AtMost(2))
}
