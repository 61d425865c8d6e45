package instrument

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/run/cache"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// build returns the path of t's test binary as built with files, and the
// mirrors that it was built from.
func (t *Test) build(ctx context.Context, files gocmd.Overlay) (string, gocmd.Mirrors, error) {
	return t.buildWith(ctx, files, "-pgo=off") // a profile is of no use to a count, and slows the build
}

func (t *Test) buildWith(ctx context.Context, files gocmd.Overlay, flags ...string) (string, gocmd.Mirrors, error) {
	tool, moved, err := t.tool.WithOverlay(files, t.modules())
	if err != nil {
		return "", nil, err
	}
	// Nothing reads the debug information, which takes half the time of a link.
	b := gocmd.TestBuild{Package: t.Package, Flags: append(flags, "-buildvcs=false"), LDFlags: "-s -w"}

	// The go command decides whether a binary is up to date. The key only has
	// to send builds that differ to different entries, so that a binary is not
	// replaced while another process is running it.
	key := cache.Digest(slices.Concat(tool.Key(b), t.stamps())...)
	err = tool.Cache().Fill(key, func(dir string) error {
		// Windows needs the extension, and other systems ignore it.
		b.Out = filepath.Join(dir, t.name+".test.exe")
		if err := tool.BuildTest(ctx, b); err != nil {
			// Source that fails as it stands is best described with its own names and columns.
			return cmp.Or(t.tool.BuildTest(ctx, gocmd.TestBuild{Package: t.Package, Out: os.DevNull}), err)
		}
		return nil
	})
	if err != nil {
		return "", nil, err
	}
	tool.Cache().Trim()
	return b.Out, moved, nil
}

// modules returns the modules of the linked packages.
func (t *Test) modules() (modules []gocmd.Module) {
	for _, path := range t.paths() {
		if m := t.linked[path].Module; m != nil && !slices.Contains(modules, *m) {
			modules = append(modules, *m)
		}
	}
	return modules
}

// stamps returns the size and time of each linked file that can be edited.
func (t *Test) stamps() (stamps []string) {
	for _, path := range t.paths() {
		p := t.linked[path]
		stamps = append(stamps, p.Dir)
		if p.Standard || t.tool.InModuleCache(p.Dir) {
			continue
		}
		// A file that was added since the listing is built too.
		entries, _ := os.ReadDir(p.Dir)
		for _, e := range entries {
			if filepath.Ext(e.Name()) == ".go" {
				stamps = append(stamps, e.Name())
			}
		}
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.HFiles, p.SFiles, p.EmbedFiles) {
			if info, err := os.Stat(filepath.Join(p.Dir, name)); err == nil {
				stamps = append(stamps, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
			}
		}
	}
	return stamps
}
