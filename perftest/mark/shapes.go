package mark

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	setting     = "PERFTEST_SHAPES"
	maxShapes   = 1024
	shownShapes = 30
)

// A Shape is the size of an M×K by K×N matrix product, and the kind of kernel
// that ran it.
type Shape struct {
	Kind    string
	M, N, K int
}

// A ShapeCount is the tally of one shape. A call costs 2·M·N·K FLOPs.
type ShapeCount struct {
	Shape
	Calls, FLOPs uint64
}

var (
	tallying atomic.Bool
	tallyMu  sync.Mutex
	tally    map[Shape]ShapeCount
)

func init() {
	if v := os.Getenv(setting); v != "" && v[0] != '0' {
		TallyShapes(true)
	}
}

// Tally counts calls products of shape s. It is safe for concurrent use, and
// costs one branch while the tally is off.
//
// At most 1,024 distinct shapes are kept. Further ones are added up under the
// kind "other", with zero sizes, so that totals stay exact.
func Tally(s Shape, calls int) {
	if tallying.Load() {
		s.add(calls)
	}
}

func (s Shape) add(calls int) {
	flops := 2 * uint64(calls) * uint64(s.M) * uint64(s.N) * uint64(s.K)
	tallyMu.Lock()
	defer tallyMu.Unlock()
	c, ok := tally[s]
	if !ok && len(tally) >= maxShapes {
		s = Shape{Kind: "other"}
		c = tally[s]
	}
	tally[s] = ShapeCount{s, c.Calls + uint64(calls), c.FLOPs + flops}
}

// TallyShapes switches the tally on or off, keeping what it holds, and reports
// whether it was on. It starts on if the environment variable PERFTEST_SHAPES
// is set, is not empty and does not start with 0. perftest switches it on in
// the episodes that it counts, and off in those that it times.
func TallyShapes(on bool) (was bool) {
	tallyMu.Lock()
	defer tallyMu.Unlock()
	if on && tally == nil {
		// Sized once, so that tallying adds nothing to an allocation count.
		tally = make(map[Shape]ShapeCount, 2*maxShapes)
	}
	return tallying.Swap(on)
}

// TakeShapes empties the tally and returns what it held, most FLOPs first and
// then by M, N, K and kind.
func TakeShapes() []ShapeCount {
	tallyMu.Lock()
	defer tallyMu.Unlock()
	defer clear(tally)
	return sortedShapes()
}

func sortedShapes() []ShapeCount {
	return slices.SortedFunc(maps.Values(tally), func(a, b ShapeCount) int {
		return cmp.Or(cmp.Compare(b.FLOPs, a.FLOPs),
			cmp.Compare(a.M, b.M), cmp.Compare(a.N, b.N), cmp.Compare(a.K, b.K), cmp.Compare(a.Kind, b.Kind))
	})
}

// String formats c as "sgemm M=14 N=88 K=32  calls=4  flops=3.154e+05".
func (c ShapeCount) String() string {
	return fmt.Sprintf("%s M=%d N=%d K=%d  calls=%d  flops=%.3e", c.Kind, c.M, c.N, c.K, c.Calls, float64(c.FLOPs))
}

// WriteShapes writes the 30 shapes with the most FLOPs under a heading, or
// nothing if the tally is empty. A program calls it on its way out:
//
//	defer mark.WriteShapes(os.Stderr)
func WriteShapes(w io.Writer) error {
	tallyMu.Lock()
	shapes := sortedShapes()
	tallyMu.Unlock()
	if len(shapes) == 0 {
		return nil
	}
	var b strings.Builder
	fmt.Fprintf(&b, "[%s] top shapes by FLOPs:\n", setting)
	for i, c := range shapes[:min(len(shapes), shownShapes)] {
		fmt.Fprintf(&b, "%4d) %s\n", i+1, c)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
