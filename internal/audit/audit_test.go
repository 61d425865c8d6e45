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

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/run/testname"
)

// unpack writes an archive of testdata to a new folder.
func unpack(t *testing.T, name string) (dir string, archive *txtar.Archive) {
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

// check compares a report with the want comments of the archive it came from.
func check(t *testing.T, archive *txtar.Archive, report *Report) {
	byBenchmark := map[string][]finding.Finding{}
	for _, f := range report.Findings {
		byBenchmark[f.Benchmark] = append(byBenchmark[f.Benchmark], f)
	}
	audited := map[string]string{}
	for _, r := range report.Results {
		assert.Contains(t, []Status{Sound, Faulty}, r.Status, "%s: %s", r.Name, r.Detail)
		audited[testname.Top(r.Name)] = r.Detail
	}
	for _, m := range wantComment.FindAllStringSubmatch(string(txtar.Format(archive)), -1) {
		check, text, name := m[1], m[2], m[3]
		t.Run(name, func(t *testing.T) {
			require.Contains(t, audited, name)
			found := byBenchmark[name]
			var printed strings.Builder
			require.NoError(t, finding.WriteText(&printed, found, ""))
			if check == "" {
				assert.Empty(t, printed.String())
				return
			}
			require.Len(t, found, 1, audited[name])
			assert.Equal(t, check, found[0].Check, printed.String())
			assert.Contains(t, printed.String(), text)
		})
	}
}

func TestRules(t *testing.T) {
	dir, archive := unpack(t, "rules.txtar")
	report, err := Run(t.Context(), Config{Dir: dir, Parallel: 2})
	require.NoError(t, err)
	check(t, archive, report)
}
