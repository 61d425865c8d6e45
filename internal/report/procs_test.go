package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perfvet/perfvet/internal/report/dataset"
)

func TestCutProcs(t *testing.T) {
	// In want, "@" takes the place of the hyphen before a GOMAXPROCS.
	for _, c := range []struct{ want, why string }{
		{"A@8 B/size-16@8 B/size-1024@8", "several processors"},
		{"A B/size-16 B/size-1024", "one processor"},
		{"B/size-16 B/size-64", "one processor, and no other name to say so"},
		{"B/size-16 B/size-64 C/size-16 C/size-64", "the same sizes twice"},
		{"B/size-1024", "too many for processors"},
		{"A B/sha-256", "one name, beside one without a suffix"},
		{"A B/small B/small-10", "a name that extends another"},
		{"A B/range=1-10 B/range=1-100", "ranges"},
		{"B/a@4 B/b@4", "all end alike"},
		{"B/a B/a@2 B/a@4", "-cpu 1,2,4"},
		{"A A@2 B/size-2 B/size-2@2 B/size-16 B/size-16@2", "-cpu 1,2, with a size that looks like it"},
		{"B/size-16 B/size-16@2", "-cpu 1,2 alone"},
		{"B/n=8@2 B/n=8@4", "-cpu 2,4"},
		{"A@2 A@4 B/a@2 B/a@4", "-cpu 2,4, which the plain name shows"},
		{"A/n=1 B/n=1@2 B/n=2@2", "two runs in one file"},
	} {
		var benchmarks []*dataset.Benchmark
		for name := range strings.FieldsSeq(strings.ReplaceAll(c.want, "@", "-")) {
			benchmarks = append(benchmarks, &dataset.Benchmark{Name: name})
		}
		var got []string
		for _, b := range benchmarks {
			name, procs := rosters(benchmarks)[nil].cutProcs(b.Name)
			if name != b.Name {
				name += "@" + procs
			}
			got = append(got, name)
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.why)
	}
}
