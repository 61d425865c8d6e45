package examples

import (
	"fmt"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/testutil/slow"
	"github.com/perfvet/perfvet/perftest"
)

// parsing decodes the document that write makes for a size.
func parsing(write func(b *strings.Builder, i int)) func(n int) perftest.Scenario {
	return func(n int) perftest.Scenario {
		var document strings.Builder
		for i := range n {
			write(&document, i)
		}
		return func(s *perftest.S) {
			var v map[string]any
			_, err := toml.Decode(document.String(), &v)
			require.NoError(s, err)
		}
	}
}

// "This parser is linear" as a test that cannot flake: it counts statements, and reads no clock.
func TestParserIsLinear(t *testing.T) {
	slow.Skip(t)
	for name, write := range map[string]func(*strings.Builder, int){
		"keys":            func(b *strings.Builder, i int) { fmt.Fprintf(b, "key%06d = %q\n", i, "value") },
		"tables":          func(b *strings.Builder, i int) { fmt.Fprintf(b, "[table%06d]\nkey = 1\n", i) },
		"array of tables": func(b *strings.Builder, _ int) { b.WriteString("[[item]]\nkey = [1, 2]\n") },
	} {
		t.Run(name, func(t *testing.T) {
			perftest.Scale(t, []int{500, 1000, 2000}, parsing(write), perftest.Growth(perftest.Statements()).AtMost(1.05))
		})
	}
}
