package compare

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Threshold is the largest rise that passes, as a fraction.
// A *Threshold is a [flag.Value].
type Threshold float64

// Set parses a percentage, such as 5%. A bare number is taken as is usual for
// its size: 0.05 and 5 both mean 5%. Where it could well be either, it is refused.
func (t *Threshold) Set(text string) error {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	x, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch {
	case err != nil || x < 0 || math.IsNaN(x) || math.IsInf(x, 0):
		return errors.New("want a percentage that is not negative, such as 5% or 2.5%")
	case isPercent || x > 1:
		*t = Threshold(x / 100)
	case x < 0.5:
		*t = Threshold(x)
	default:
		return fmt.Errorf("write %v or %v, whichever is meant", Threshold(x/100), Threshold(x))
	}
	return nil
}

// String returns the percentage.
func (t Threshold) String() string { return strconv.FormatFloat(100*float64(t), 'g', 10, 64) + "%" }
