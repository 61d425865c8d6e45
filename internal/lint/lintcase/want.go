package lintcase

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
)

var wantComment = regexp.MustCompile("// want `(.*)`")

// TestModule holds a, under the module-wide driver, to the want comments of the
// archives in dir. Every finding must have a witness.
func TestModule(t *testing.T, dir string, a *analysis.Analyzer) {
	t.Helper()
	for _, c := range Lint(t, dir, a) {
		t.Run(c.Name, func(t *testing.T) {
			wants := c.wants()
			for _, f := range c.Good {
				assert.Fail(t, "false alarm beside the repairs", f.Sentence())
			}
			for _, f := range c.Bad {
				at := fmt.Sprintf("%s:%d", path.Join(f.Package, filepath.Base(f.File)), f.Line)
				if assert.Contains(t, wants, at, "false alarm: %s", f.Sentence()) {
					assert.Regexp(t, wants[at], f.Message)
				}
				assert.NotEmpty(t, f.Related, "no witness: %s", f.Sentence())
				for _, witness := range f.Related {
					assert.Positive(t, witness.Line, witness.Message)
				}
				delete(wants, at)
			}
			assert.Empty(t, wants, "missed")
		})
	}
}

// wants returns the patterns of c's want comments, by position.
func (c *Case) wants() map[string]string {
	wants := map[string]string{}
	for _, f := range c.Files {
		for i, line := range strings.Split(string(f.Data), "\n") {
			if m := wantComment.FindStringSubmatch(line); m != nil {
				wants[fmt.Sprintf("%s:%d", path.Join("cases", bad, c.Name, f.Name), i+1)] = m[1]
			}
		}
	}
	return wants
}

// TestPackages does the same one package at a time, as go vet would, for the
// archives whose production code is a single importable package.
func TestPackages(t *testing.T, dir string, a *analysis.Analyzer) {
	t.Helper()
	cases := slices.DeleteFunc(Read(t, dir), func(c *Case) bool { return c.isApp() || c.hasSubpackages() })
	analysistest.Run(t, unpack(t, cases), a, "./...")
}

func (c *Case) hasSubpackages() bool {
	for _, f := range c.Files {
		if path.Dir(f.Name) != "." {
			return true
		}
	}
	return false
}
