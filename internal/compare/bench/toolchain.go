// Package bench finds, builds and runs Go benchmarks.
package bench

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// A Site is where the go command runs.
type Site struct {
	Dir string
	Env []string // added to the process's environment
}

// A Toolchain is the go command that a module asks for, with the user's settings.
type Toolchain struct{ *gocmd.Go }

// FindToolchain returns the toolchain in force at a site. tags is the value of
// the go command's -tags flag, or "".
func FindToolchain(ctx context.Context, at Site, tags string) (*Toolchain, error) {
	g, err := gocmd.Find(ctx, gocmd.Config{Dir: at.Dir, Env: at.Env, Flags: gocmd.Tags(tags)})
	return &Toolchain{g}, err
}

// Link builds the test binary of p into the file out, with its functions in
// the order that layout chooses. layout must not be 0.
func (t *Toolchain) Link(ctx context.Context, at Site, p *Package, layout int32, out string) (Binary, error) {
	// Symbols and debug information are half the cost of a link, and profiles do not need them.
	// The build ID would tell apart binaries that are otherwise the same.
	ldflags := fmt.Sprintf("-s -w -buildid= -randlayout=%d", layout)
	// Given a file that is already there, the go command may skip the link.
	_ = os.Remove(out)
	if err := t.At(at.Dir, at.Env...).BuildTest(ctx, gocmd.TestBuild{Package: p.ImportPath, Out: out, LDFlags: ldflags}); err != nil {
		return Binary{}, err
	}
	return Binary{Path: out, Site: Site{p.Dir, append(slices.Clip(at.Env), t.TestPath())}}, nil
}
