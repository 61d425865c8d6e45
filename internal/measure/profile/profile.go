// Package profile merges pprof profiles and says which functions matter in them.
package profile

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	pprof "github.com/google/pprof/profile"

	"github.com/perfvet/perfvet/internal/run/funcname"
)

// A Profile is a parsed pprof profile.
type Profile = pprof.Profile

// Read parses the named profile.
func Read(name string) (*Profile, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return pprof.ParseData(data)
}

// Write stores p in the named file.
func Write(name string, p *Profile) error {
	var b bytes.Buffer
	if err := p.Write(&b); err != nil {
		return err
	}
	return os.WriteFile(name, b.Bytes(), 0o666)
}

// Merge adds up profiles of one type.
func Merge(ps []*Profile) (*Profile, error) { return pprof.Merge(ps) }

// Samples returns the number of samples in a CPU profile.
func Samples(p *Profile) int { return int(total(p, count)) }

// Rescale weights a CPU profile so that it adds up to ns, such as the cost of
// one operation. Sample counts stay. It also mends a profile taken faster than
// the kernel's tick, which under-reports.
func Rescale(p *Profile, ns float64) {
	sum := total(p, weight)
	if sum == 0 {
		return
	}
	for _, s := range p.Sample {
		s.Value[weight] = max(1, int64(math.Round(float64(s.Value[weight])*ns/sum)))
	}
}

// CPU and allocation profiles both start with a count and a weight.
const count, weight = 0, 1

func total(p *Profile, column int) (sum float64) {
	for _, s := range p.Sample {
		sum += float64(s.Value[column])
	}
	return sum
}

// Stack returns a sample's functions, innermost first.
func Stack(s *pprof.Sample) []*pprof.Function {
	var stack []*pprof.Function
	for _, loc := range s.Location {
		for _, line := range loc.Line {
			stack = append(stack, line.Function)
		}
	}
	return stack
}

// A Share is a function's part of a profile, from 0 to 1.
type Share struct {
	Function string
	Share    float64
}

// Hottest returns the n functions that cost most themselves. What the runtime
// does for a function, such as allocating, counts as the function's.
func Hottest(p *Profile, n int) []Share {
	shares, sum := map[string]float64{}, total(p, weight)
	for _, s := range p.Sample {
		if own := blamed(Stack(s)); len(own) > 0 && s.Value[weight] > 0 {
			shares[own[0].Name] += float64(s.Value[weight]) / sum
		}
	}
	var list []Share
	for _, name := range ranked(shares, n) {
		list = append(list, Share{name, shares[name]})
	}
	return list
}

// HotPath follows the heaviest calls down from the test files for as long as
// they hold a quarter of the profile. It names a cost that is spread too thinly
// for [Hottest]. Of a long path it keeps the calls that enter a package or leave
// much behind.
func HotPath(p *Profile) []Share {
	type branch struct {
		frames []*pprof.Function // innermost first
		share  float64
	}
	var branches []branch
	sum := total(p, weight)
	for _, s := range p.Sample {
		own := ownFrames(Stack(s))
		if i := slices.IndexFunc(own, inTestFile); i >= 0 {
			own = own[:i]
		}
		branches = append(branches, branch{own, float64(s.Value[weight]) / sum})
	}
	var path []Share
	for depth := 1; len(path) < 6; depth++ {
		at := func(b branch) string {
			if len(b.frames) < depth {
				return ""
			}
			return b.frames[len(b.frames)-depth].Name
		}
		shares := map[string]float64{}
		for _, b := range branches {
			shares[at(b)] += b.share
		}
		delete(shares, "")
		next := ranked(shares, 1)
		if len(next) == 0 || shares[next[0]] < 0.25 {
			break
		}
		step := Share{next[0], shares[next[0]]}
		if n := len(path); n == 0 || funcname.Package(step.Function) != funcname.Package(path[n-1].Function) || step.Share < 0.8*path[n-1].Share {
			path = append(path, step)
		}
		branches = slices.DeleteFunc(branches, func(b branch) bool { return at(b) != step.Function })
	}
	return path
}

// blamed returns the frames of a stack that a reader can act on or, for the
// collector and other work of the runtime's own, the outermost.
func blamed(stack []*pprof.Function) []*pprof.Function {
	if own := ownFrames(stack); len(own) > 0 {
		return own
	}
	return stack[max(0, len(stack)-1):]
}

// ranked returns the n keys with the highest scores.
func ranked(scores map[string]float64, n int) []string {
	names := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	return names[:min(n, len(names))]
}

// ownFrames drops the frames of the runtime and of test harnesses.
func ownFrames(stack []*pprof.Function) []*pprof.Function {
	return slices.DeleteFunc(slices.Clone(stack), func(f *pprof.Function) bool { return funcname.InRuntime(f.Name) || inHarness(f) })
}

func inTestFile(f *pprof.Function) bool { return strings.HasSuffix(f.Filename, "_test.go") }

func inHarness(f *pprof.Function) bool { return funcname.InHarness(f.Name, f.Filename) }
