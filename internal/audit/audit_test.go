package audit

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// unpack writes an archive of testdata to a new folder.
func unpack(t *testing.T, name string) (dir string, archive *txtar.Archive) {
	if testing.Short() {
		t.Skip("builds a binary with counters")
	}
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	files, err := txtar.FS(archive)
	require.NoError(t, err)
	dir, err = filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(dir, files))
	return dir, archive
}

var wantComment = regexp.MustCompile(`(?m)^(?:// want (\w+) "(.*)"\n)?func (Benchmark\w+)`)

// check compares results with the want comments of the archive they came from.
// The check "excused" wants no finding, and the text among the excuses.
func check(t *testing.T, archive *txtar.Archive, results []Result) {
	byBenchmark := map[string][]Result{}
	for _, r := range results {
		assert.Contains(t, []Status{NoFault, Faulty}, r.Status, "%s: %s", r.Name, r.Detail)
		byBenchmark[testname.Top(r.Name)] = append(byBenchmark[testname.Top(r.Name)], r)
	}
	for _, m := range wantComment.FindAllStringSubmatch(string(txtar.Format(archive)), -1) {
		check, text, name := m[1], m[2], m[3]
		t.Run(name, func(t *testing.T) {
			require.Contains(t, byBenchmark, name)
			found := merge(byBenchmark[name])
			var printed, listed strings.Builder
			require.NoError(t, finding.WriteText(&printed, found, ""))
			require.NoError(t, (&Report{Results: byBenchmark[name]}).WriteList(&listed))
			if check == "" || check == "excused" {
				assert.Empty(t, printed.String())
				assert.Contains(t, listed.String(), text)
				return
			}
			require.Len(t, found, 1, listed.String())
			assert.Equal(t, check, found[0].Check, printed.String())
			assert.Contains(t, printed.String(), text)
		})
	}
}

// auditApart judges each top-level benchmark in dir as if it had no siblings.
func auditApart(t *testing.T, dir string) (results []Result) {
	c := Config{Dir: dir, Parallel: 2}
	pkgs, err := collect.List(t.Context(), collect.Config{Go: gocmd.Config{Dir: dir}, Parallel: c.Parallel})
	require.NoError(t, err)
	binary, err := pkgs[0].Build(t.Context())
	require.NoError(t, err)
	defer binary.Release()
	pa := &packageAudit{auditor: &auditor{Config: c, source: newSource(t.Context(), c)}, pkg: pkgs[0], binary: binary}
	for _, b := range pkgs[0].Benchmarks {
		traces := pa.run(t.Context(), []*collect.Benchmark{b})
		results = append(results, pa.judge(t.Context(), traces, traces)...)
	}
	require.Empty(t, pa.source.problems())
	return results
}

func TestRules(t *testing.T) {
	dir, archive := unpack(t, "rules.txtar")
	check(t, archive, auditApart(t, dir))
}

func TestSiblings(t *testing.T) {
	for _, name := range []string{"siblings.txtar", "served.txtar"} {
		t.Run(name, func(t *testing.T) {
			dir, archive := unpack(t, name)
			report, err := Run(t.Context(), Config{Dir: dir, Parallel: 2})
			require.NoError(t, err)
			check(t, archive, report.Results)
		})
	}
}
