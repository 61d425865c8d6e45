package change

import (
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/compare/bench"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// Probes returns the head's files with a probe at the start of each function
// that may be affected. A probe adds the function's name to [bench.Trace.Ran].
//
// The head alone is enough. The two sides run the same code up to the first
// such function, and the base can reach one that the head lacks only through one
// that the head has.
func (i *Impact) Probes() gocmd.Overlay {
	overlay := gocmd.Overlay{}
	for n, f := range i.files {
		text := slices.Clone(f.text)
		flags := fmt.Sprint("perfvetRan", n)
		for k, d := range slices.Backward(f.decls) { // so that no insertion moves the next
			if i.touched[d] {
				probe := fmt.Sprintf("if !%s[%d] { perfvetwitness.Ran(&%[1]s[%[2]d], %q) };", flags, k, d.key)
				text = slices.Insert(text, d.body, []byte(probe)...)
			}
		}
		if len(text) == len(f.text) {
			continue
		}
		text = slices.Insert(text, f.clause, fmt.Appendf(nil, "; import perfvetwitness %q", bench.WitnessPath)...)
		overlay[f.path] = fmt.Appendf(text, "\nvar %s [%d]bool\n", flags, len(f.decls))
	}
	return overlay
}
