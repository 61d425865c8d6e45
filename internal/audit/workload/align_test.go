package workload

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// drawBody draws statements that end, whatever they are given. Each "mark()" counts its runs.
func drawBody(r *rapid.T, depth int, labels *int) string {
	forms := []string{"mark()", "mark()", "// a comment", "", "goto L\nL:\nmark()"}
	if depth > 0 {
		forms = append(forms,
			"{\nBODY}", "{\nBODY}", "goto L\nL:\n{\nBODY}", "{\ngoto L\nL:\n}", "func() {\nBODY}()", "for range 3 {\nBODY}",
			"if flip() {\nBODY}", "if flip() {\nBODY} else {\nBODY}", "if flip() {\nBODY} else if flip() {\nBODY}",
			"switch {\ncase flip():\nBODY\ndefault:\nBODY}", "L:\nfor range 2 {\nBODY\ncontinue L\n}",
		)
	}
	var body strings.Builder
	for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, 3).Draw(r, "statements") {
		*labels++
		form = strings.ReplaceAll(form, "L", fmt.Sprint("l", *labels))
		for strings.Contains(form, "BODY") {
			form = strings.Replace(form, "BODY", drawBody(r, depth-1, labels), 1)
		}
		body.WriteString(form + "\n")
	}
	return body.String()
}

const markingProgram = `package lib

import "runtime"

var Marks, flips = map[int]int{}, 0

func flip() bool { flips++; return flips%3 > 0 }

func mark() { _, _, line, _ := runtime.Caller(1); Marks[line]++ }
`

// The installed cover tool is the witness: where its blocks begin differs between releases.
func TestCountsOfTheCoverToolReachTheRightBlocks(t *testing.T) {
	bodies := rapid.Custom(func(r *rapid.T) string { return drawBody(r, 3, new(int)) })
	source, calls := markingProgram, ""
	for seed := range 300 {
		source += fmt.Sprintf("\nfunc f%d() {\n%s}\n", seed, bodies.Example(seed))
		calls += fmt.Sprintf("f%d()\n", seed)
	}
	source += "\nfunc Run() {\n" + calls + "}\n"
	m, counts := newModule(t, source), t.TempDir()
	for name, text := range map[string]string{
		"go.mod":     "module m\n\ngo 1.26\n",
		"lib/lib.go": source,
		"main.go":    "package main\n\nimport \"m/lib\"\n\nfunc main() {\nlib.Run()\nfor line, n := range lib.Marks {\nprintln(line, n)\n}\n}\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(m.dir, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666))
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "-cover", "-covermode=count", ".")
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "GOCOVERDIR="+counts)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	marks := map[string]string{}
	for _, row := range regexp.MustCompile(`(\d+) (\d+)`).FindAllStringSubmatch(string(out), -1) {
		marks[row[1]] = row[2]
	}

	w, err := Load(t.Context(), gocmd.Config{}, []string{counts}, m.pkgs)
	require.NoError(t, err)
	lines, compared := strings.Split(source, "\n"), 0
	for _, b := range m.lib.Blocks {
		if at, _ := firstCode(b); lines[at[0]-1] == "mark()" {
			want, _ := strconv.Atoi(marks[strconv.Itoa(at[0])]) // 0 if it never ran
			assert.InDelta(t, want, w.Covered.Runs[b], 0, "line %d", at[0])
			compared++
		}
		if b == b.Func.Entry() && !b.Func.Lit {
			assert.Positive(t, w.Covered.Runs[b], "%s ran", b.Func)
		}
	}
	assert.Greater(t, compared, 100)
}
