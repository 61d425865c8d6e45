package compare_test

import (
	"testing"

	"github.com/perfvet/perfvet/internal/testutil/script"
)

func TestScript(t *testing.T) { script.RunApart(t, "compare_") }
