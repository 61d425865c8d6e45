package sarif

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/finding"
)

// written returns the log's one run, having checked it against the OASIS schema.
func written(t *testing.T, l Log) *sarif.Run {
	var buf bytes.Buffer
	require.NoError(t, l.Write(&buf))
	assert.NotContains(t, buf.String(), "null")
	report, err := sarif.FromBytes(buf.Bytes())
	require.NoError(t, err)
	require.NoError(t, report.Validate())
	require.Len(t, report.Runs, 1)
	return report.Runs[0]
}

func TestWrite(t *testing.T) {
	root := t.TempDir()
	file := filepath.Join(root, "a #1_test.go")
	require.NoError(t, os.WriteFile(file, []byte("\n/*é😀*/f()\n"), 0o666))
	f := finding.Finding{
		Check: "timer", Package: "p", Benchmark: "BenchmarkA", Sub: "big",
		Position: finding.Position{File: file, Line: 2, Column: 11},
		Message:  "fs[i](T{0}) is timed",
		Related:  []finding.Related{{Position: finding.Position{File: filepath.Join(t.TempDir(), "lib.go"), Line: 7}, Message: `m["\n"] is here`}},
	}
	log := Log{
		Tool: finding.Lint, Version: "v1.0.0", Root: root,
		Rules:    []Rule{{"parallel", "races", "long", "*long*"}, {"timer", "timers", "long", "*long*"}},
		Findings: []finding.Finding{f, f},
	}
	run := written(t, log)

	require.Len(t, run.Results, 2)
	result := run.Results[0]
	assert.Equal(t, "timer", *run.Tool.Driver.Rules[result.RuleIndex].ID)
	assert.Equal(t, `BenchmarkA/big: fs\[i\](T{{0}}) is timed`+"\n"+`[m\["\\n"\] is here](1)`, *result.Message.Text)
	where := result.Locations[0].PhysicalLocation
	assert.Equal(t, "a%20%231_test.go", *where.ArtifactLocation.URI)
	assert.Equal(t, 8, *where.Region.StartColumn, "columns count UTF-16 code units")
	assert.Regexp(t, `^file:///.*/lib\.go$`, *result.RelatedLocations[0].PhysicalLocation.ArtifactLocation.URI)
	assert.NotEqual(t, result.PartialFingerprints, run.Results[1].PartialFingerprints)

	log.Findings[0].Line = 1
	assert.Equal(t, result.PartialFingerprints, written(t, log).Results[0].PartialFingerprints)
}

func TestNamesakeKeepsItsFingerprint(t *testing.T) {
	log := Log{Tool: finding.Lint, Root: t.TempDir(), Packages: []finding.Package{{Path: "m"}}}
	for _, pkg := range []string{"m", "m_test"} {
		file := filepath.Join(log.Root, pkg+"_test.go")
		require.NoError(t, os.WriteFile(file, []byte("package "+pkg+"\nfunc BenchmarkA() {}"), 0o666))
		log.Packages[0].TestFiles = append(log.Packages[0].TestFiles, file)
		log.Findings = append(log.Findings, finding.Finding{
			Check: "timer", Package: "m", Benchmark: "BenchmarkA", Position: finding.Position{File: file, Line: 2},
		})
	}
	both := written(t, log).Results
	log.Findings = log.Findings[1:]
	assert.Equal(t, both[1].PartialFingerprints, written(t, log).Results[0].PartialFingerprints, "the first was mended")
}

func TestCleanAudit(t *testing.T) {
	run := written(t, Log{Tool: finding.Audit, Root: t.TempDir()})
	assert.Equal(t, "perfvet-audit", *run.Tool.Driver.Name)
	assert.Empty(t, run.Results)
}

func TestRoot(t *testing.T) {
	top := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(top, ".git"), nil, 0o666))
	assert.Equal(t, top, Root(filepath.Join(top, "services", "api")))
}
