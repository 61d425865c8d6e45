package compare

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/compare/tree"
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

// A benchmark's comment may give it a threshold of its own:
//
//	//perfvet:threshold 15% it waits for the disk
var thresholdDirective = regexp.MustCompile(`(?im)^//\s*perfvet:threshold\b[ \t]*(\S*(?:[ \t]+%)?)(.*)$`)

// ownThreshold reads that directive. reason is "" if there is none.
func ownThreshold(doc string) (t Threshold, reason string, err error) {
	const syntax = "write //perfvet:threshold 15% reason"
	found := thresholdDirective.FindAllStringSubmatch(doc, -1)
	switch {
	case found == nil:
		return 0, "", nil
	case len(found) > 1:
		return 0, "", errors.New("//perfvet:threshold is given twice")
	}
	if err := t.Set(found[0][1]); err != nil {
		return 0, "", fmt.Errorf("//perfvet:threshold: %w", err)
	}
	if reason = strings.TrimSpace(found[0][2]); reason == "" {
		return 0, "", errors.New("//perfvet:threshold needs a reason; " + syntax)
	}
	return t, reason, nil
}

// An acceptance is a regression that a commit's message owns up to:
//
//	Perfvet-Accept: BenchmarkParse/large 20% 2 allocs/op it checks the encoding
type acceptance struct {
	commit, text string

	name       string // of a benchmark, with or without its package
	rise       Threshold
	allowances map[string]float64 // by unit
}

var (
	// A squashed merge leaves a trailer in the middle of its message, and may indent it.
	trailer     = regexp.MustCompile(`(?im)^[ \t*-]*perfvet-accept[ \t]*:[ \t]*(\S*)(.*)$`)
	trailerSize = regexp.MustCompile(`^[\s,]*\+?(\d+(?:\.\d+)?)[ \t]*(%|allocs/op|B/op|\S+-calls/op)`)
)

// readTrailers returns the acceptances in some messages. One that is malformed
// accepts nothing, but is only a warning, since history is hard to mend.
func readTrailers(messages []tree.Message) (accepted []acceptance, warnings []string) {
	for _, m := range messages {
		for _, match := range trailer.FindAllStringSubmatch(m.Text, -1) {
			a := acceptance{commit: m.Commit, name: strings.TrimRight(match[1], ",:"), text: strings.TrimSpace(match[2]), allowances: map[string]float64{}}
			rest := a.text
			for size := trailerSize.FindStringSubmatch(rest); size != nil; size = trailerSize.FindStringSubmatch(rest) {
				amount, _ := strconv.ParseFloat(size[1], 64) // the pattern has checked it
				if rest = rest[len(size[0]):]; size[2] == "%" {
					a.rise = Threshold(amount / 100)
				} else {
					a.allowances[size[2]] = amount
				}
			}
			if rest == a.text || !strings.Contains(a.name, "Benchmark") {
				warnings = append(warnings, fmt.Sprintf("commit %.12s: %q accepts nothing; write Perfvet-Accept: BenchmarkName 20%% reason",
					m.Commit, strings.TrimSpace(match[0])))
				continue
			}
			accepted = append(accepted, a)
		}
	}
	return accepted, warnings
}

// covers reports whether a names the benchmark, or one above it. The package
// may be given by its import path, or by the end of that.
func (a acceptance) covers(pkg, name string) bool {
	if qualifier, rest, ok := strings.Cut(a.name, ".Benchmark"); ok && !strings.HasPrefix(a.name, "Benchmark") {
		return strings.HasSuffix("/"+pkg, "/"+qualifier) && strings.HasPrefix(name+"/", "Benchmark"+rest+"/")
	}
	return strings.HasPrefix(name+"/", a.name+"/")
}

// applyPolicy sets o's threshold, from the flag, the directive of its function
// and the trailers, and returns the allowances that those give to its counts.
func (c *comparison) applyPolicy(o *Outcome, f *bench.Func) map[string]float64 {
	o.Threshold = c.Threshold
	if own, reason, _ := ownThreshold(f.Doc); reason != "" { // plan has refused a faulty one
		o.Threshold = own
		o.Notes = append(o.Notes, fmt.Sprintf("its own threshold is %v: %s", own, reason))
	}
	allowances := map[string]float64{}
	for _, a := range c.accepted {
		if !a.covers(o.Package, o.Name) {
			continue
		}
		o.Accepted, o.Threshold = true, max(o.Threshold, a.rise)
		o.Notes = append(o.Notes, fmt.Sprintf("commit %.12s accepts %s", a.commit, a.text))
		for unit, amount := range a.allowances {
			allowances[unit] = max(allowances[unit], amount)
		}
	}
	return allowances
}
