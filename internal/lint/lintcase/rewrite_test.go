package lintcase

import (
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/perfvet/perfvet/analyzers"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/lint/lintcase/rewrite"
)

var (
	seed = flag.Uint64("seed", 1, "the `number` from which TestRewrites draws its choices")
	only = flag.String("only", "", "make only the rewritten cases whose names match `regexp`, as in w01_ or _guard")
	keep = flag.String("keep", "", "write each rewritten case whose verdict changes to this `folder`")
)

// leastSurvival is the share of findings that must outlast a rewrite. All silence must.
const leastSurvival = 0.95

// batchSize is how many cases share a module, all of which the linter may hold at once.
const batchSize = 128

// TestRewrites edits each case in ways that keep its meaning, by each rewrite
// alone and by several in turn, and holds the linter to its verdicts. With -v it
// prints the share of findings that survive.
func TestRewrites(t *testing.T) {
	if testing.Short() {
		t.Skip("lints over a thousand packages")
	}
	originals := Read(t, casesDir)
	var files []txtar.File
	for _, c := range originals {
		files = append(files, c.Files...)
	}
	std, err := rewrite.LoadStd(files)
	require.NoError(t, err)
	var cases []*Case
	for _, c := range originals {
		cases = append(cases, rewritten(t, std, c)...)
	}
	for batch := range slices.Chunk(cases, batchSize) {
		lint(t, batch, analyzers.All())
	}

	var faults, alarms int
	var lost []string
	for _, c := range cases {
		expected := !c.goodOnly
		if expected {
			faults++
		}
		if expected && !c.Caught() {
			lost = append(lost, c.Name)
		}
		for _, f := range c.Good {
			alarms++
			t.Logf("%s: false alarm: %s (%s)", c.Name, f.Sentence(), f.Check)
		}
		if *keep != "" && (expected && !c.Caught() || len(c.Good) > 0) {
			text := txtar.Format(&txtar.Archive{Comment: []byte(c.Kind + ": rewritten\n"), Files: c.Files})
			require.NoError(t, os.WriteFile(filepath.Join(*keep, c.Name+".txtar"), text, 0o666))
		}
	}
	t.Logf("lost: %s", lost)
	survival := 1 - float64(len(lost))/float64(max(faults, 1))
	t.Logf("%d of %d findings survive (%.1f%%); %d false alarms in %d repairs", faults-len(lost), faults, 100*survival, alarms, len(cases))
	assert.GreaterOrEqual(t, survival, leastSurvival)
	assert.Zero(t, alarms)
}

// rewritten returns the cases that are made from c, each named for its rewrites.
func rewritten(t *testing.T, std *rewrite.Std, c *Case) []*Case {
	// Each has choices of its own, so that -only makes the same case again.
	randomFor := func(name string) *rand.Rand {
		return rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(name)))))
	}
	rewrites := slices.Clone(rewrite.All)
	if c.Kind == "deadresult" {
		// The fault is gone once the function is too large to inline.
		rewrites = slices.DeleteFunc(rewrites, func(r rewrite.Rewrite) bool { return r.Grows })
	}
	plans := map[string][]rewrite.Rewrite{}
	for _, r := range rewrites {
		plans[c.Name+"_"+r.Name] = []rewrite.Rewrite{r}
	}
	for _, n := range []int{3, 6, 9} {
		name := fmt.Sprint(c.Name, "_mix", n)
		for _, i := range randomFor(name).Perm(len(rewrites))[:min(n, len(rewrites))] {
			plans[name] = append(plans[name], rewrites[i])
		}
	}

	var cases []*Case
	for _, name := range slices.Sorted(maps.Keys(plans)) {
		if wanted, err := regexp.MatchString(*only, name); !wanted {
			require.NoError(t, err)
			continue
		}
		dup, random, edited := c.copyAs(name), randomFor(name), false
		for _, r := range plans[name] {
			files, changed, err := r.Apply(std, "cases/"+name, dup.Files, random)
			require.NoError(t, err, name)
			dup.Files, edited = files, edited || changed
		}
		if edited {
			require.Equal(t, c.Fault() == "", dup.Fault() == "", "%s has lost its mark", name)
			dup.goodOnly = !c.MustBeFoundBy(finding.Lint)
			setModule(dup)
			cases = append(cases, dup)
		}
	}
	return cases
}

// setModule gives c's go.mod its name, so that a kept archive stands alone.
func setModule(c *Case) {
	for i, f := range c.Files {
		if f.Name == "go.mod" {
			c.Files[i].Data = []byte("module cases/" + c.Name + "\n\ngo 1.26\n")
		}
	}
}
