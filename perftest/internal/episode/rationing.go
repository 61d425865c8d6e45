package episode

import "math"

// A rationing limits how often a costly meter is read in one episode.
type rationing struct {
	left              int
	lumped, withSetup bool // as in an Episode
}

func newRationing(unlimited bool, readings int) rationing {
	if unlimited {
		readings = math.MaxInt
	}
	return rationing{left: readings}
}

// allow reports whether the meter is to be read between two parts. It always is
// at the ends of the episode.
func (r *rationing) allow(from, to *part) bool {
	if r.left > 0 || from == nil || to == nil {
		r.left--
		return true
	}
	r.lumped = true
	r.withSetup = r.withSetup || !from.measured() || !to.measured()
	return false
}
