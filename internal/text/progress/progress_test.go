package progress

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// screen returns what a terminal shows after printing out.
func screen(out string) []string {
	var rows []string
	for line := range strings.SplitSeq(out, "\n") {
		var row []rune
		for part := range strings.SplitSeq(line, "\r") {
			over := []rune(part)
			row = append(over, row[min(len(over), len(row)):]...)
		}
		rows = append(rows, strings.TrimRight(string(row), " "))
	}
	return rows
}

func TestTerminal(t *testing.T) {
	var out strings.Builder
	l := &Line{w: &out, width: 12}

	l.Set("building %s", "a/long/package")
	assert.Equal(t, []string{"building a/"}, screen(out.String()))

	l.Set("1 of\n2 µs")
	fmt.Fprintln(l, "kept")
	assert.Equal(t, []string{"kept", "1 of 2 µs"}, screen(out.String()))

	l.Clear()
	assert.Equal(t, []string{"kept", ""}, screen(out.String()))
}

func TestLogHoldsNoStatus(t *testing.T) {
	var out strings.Builder
	l := New(&out)
	l.Set("building")
	fmt.Fprintln(l, "kept")
	l.Clear()
	assert.Equal(t, "kept\n", out.String())
}
