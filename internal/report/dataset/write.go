package dataset

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Write writes the set as one file in the Go benchmark format, from which
// [Read] gives the same benchmarks. The rest of go test's output is not in it.
func (s *Set) Write(to io.Writer) error {
	w := bufio.NewWriter(to) // keeps the first error for Flush
	last := &Env{}
	for _, b := range s.Benchmarks {
		if b.Env != last {
			writeEnv(w, last, b.Env)
			last = b.Env
		}
		for _, r := range b.Runs {
			// For a note that lost its line, the name alone keeps it from the result above.
			fmt.Fprint(w, b.Name)
			if len(r.Values) > 0 {
				fmt.Fprintf(w, "\t%d", r.Iterations)
			}
			for _, v := range r.Values {
				fmt.Fprintf(w, "\t%s %s", Number(v.Value), v.Unit)
			}
			fmt.Fprintln(w)
			if r.Note != nil {
				fmt.Fprint(w, "# perftest ")
				if err := json.NewEncoder(w).Encode(r.Note); err != nil {
					return err
				}
			}
		}
	}
	return w.Flush()
}

func writeEnv(w io.Writer, from, to *Env) {
	old, now := from.lines(), to.lines()
	for _, line := range old {
		if !slices.ContainsFunc(now, func(s Setting) bool { return s.Key == line.Key }) {
			fmt.Fprintf(w, "%s:\n", line.Key)
		}
	}
	for _, line := range now {
		fmt.Fprintf(w, "%s: %s\n", line.Key, line.Value)
	}
}

func (e *Env) lines() []Setting {
	all := append([]Setting{{"goos", e.OS}, {"goarch", e.Arch}, {"pkg", e.Package}, {"cpu", e.CPU}}, e.Settings...)
	return slices.DeleteFunc(all, func(s Setting) bool { return s.Value == "" })
}

// Number returns x exactly, and without an exponent unless it is very large or small.
func Number(x float64) string {
	if size := max(x, -x); size >= 1e21 || size < 1e-6 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}
