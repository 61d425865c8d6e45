package human

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFigures(t *testing.T) {
	assert.Equal(t,
		[]string{"2.5 ms", "1 ms", "-60 µs", "35.5 s", "0.3 ns", "11 k", "0", "19,544", "+∞", "137x", "+0.25%", "-31%", "2.5 k tokens/s", "1 step"},
		[]string{Time(2.5e6), Time(999_900), Time(-6e4), Time(35.52e9), Time(0.3), SI(11_000, ""), SI(0, ""), Number(19544), Number(math.Inf(1)),
			Times(136.8), Signed(0.0025, Percent), Signed(-0.31, Percent), Rate(2500, "tokens"), Plural(1, "step")})
}

func TestTableDropsEmptyColumns(t *testing.T) {
	assert.Equal(t, []string{"phase    cold", "a       60 µs   STALE", "b         1 s"},
		Table([][]string{{"phase", "cold", "steady", ""}, {"a", "60 µs", "", "STALE"}, {"b", "1 s", "", ""}}))
}
