package gocmd

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/scratch"
)

// A TestBuild asks for the test binary of one package.
type TestBuild struct {
	Package string   // its import path
	Out     string   // the file to write
	Flags   []string // added to the build flags
	LDFlags string   // added to the user's -ldflags
	Others  []string // more packages to build in the same way, for which Out must be a folder
}

// BuildTest builds a test binary, as "go test -c" does.
func (g *Go) BuildTest(ctx context.Context, b TestBuild) error {
	tmp, err := scratch.New("")
	if err != nil {
		return err
	}
	defer tmp.Remove()
	overlay, err := g.overlay.write(tmp.Path, g.UserOverlay)
	if err != nil {
		return err
	}
	if g.GOTMPDIR == "" {
		g = g.At(g.Dir, "GOTMPDIR="+tmp.Path) // a go command that is killed leaves its work behind
	}
	_, err = g.Run(ctx, slices.Concat(g.testArgs(b), []string{"-overlay=" + overlay, "-o=" + b.Out, b.Package}, b.Others)...)
	return err
}

func (g *Go) testArgs(b TestBuild) []string {
	ldflags := "-ldflags=" + strings.TrimSpace(g.LDFlags+" "+b.LDFlags+" "+builtFlag)
	return slices.Concat([]string{"test", "-c", "-vet=off"}, g.Flags, b.Flags, []string{ldflags})
}

// Key returns all that b depends on, apart from the source files.
func (g *Go) Key(b TestBuild) []string {
	key := slices.Concat([]string{b.Package, g.GOVERSION}, g.testArgs(b), g.Env)
	for _, name := range slices.Sorted(maps.Keys(g.overlay)) {
		key = append(key, name, string(g.overlay[name]))
	}
	return key
}

// TestPath returns the setting of PATH with which go test runs a test binary.
func (g *Go) TestPath() string {
	return "PATH=" + filepath.Join(g.GOROOT, "bin") + string(os.PathListSeparator) + os.Getenv("PATH")
}
