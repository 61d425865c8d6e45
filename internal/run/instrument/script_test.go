package instrument_test

import (
	"testing"

	"github.com/perfvet/perfvet/internal/testutil/script"
)

func TestScript(t *testing.T) { script.RunApart(t, "count_", "perftest_") }
