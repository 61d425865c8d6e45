package fault

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Size is a number in a name, with its unit.
type Size struct {
	Text            string // as it is written
	decimal, binary float64
}

// A unit ends its word, unlike the K of "10Keys".
var sizeInName = regexp.MustCompile(`(\d+)(?:([kKMG])(?:i?[Bb])?([^a-z]|$))?`)

// Sizes returns the sizes in a name, and the name with # in their places.
func Sizes(name string) (stem string, sizes []Size) {
	for {
		m := sizeInName.FindStringSubmatchIndex(name)
		if m == nil {
			return stem + name, sizes
		}
		x, _ := strconv.ParseFloat(name[m[2]:m[3]], 64) // too many digits give +Inf, which matches nothing
		end, power := m[3], 0.0
		if m[4] >= 0 {
			end, power = m[6], float64(1+strings.Index("KMG", strings.ToUpper(name[m[4]:m[5]])))
		}
		sizes = append(sizes, Size{name[m[0]:end], x * math.Pow(1000, power), x * math.Pow(1024, power)})
		stem, name = stem+name[:m[0]]+"#", name[end:]
	}
}

// Is reports whether s can mean x: 4K is 4000, or 4096.
func (s Size) Is(x int64) bool { return float64(x) == s.decimal || float64(x) == s.binary }

// Near reports whether s may be a round name for x.
func (s Size) Near(x int64) bool {
	const slack = 1.4
	return float64(x) >= s.decimal/slack && float64(x) <= s.binary*slack
}
