// Package workload reads what production ran, from CPU profiles and from the
// exact counts of a build with -cover, and puts it in terms of the module's blocks.
package workload

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// maxProfile is the size of the largest profile accepted, in bytes.
const maxProfile = 256 << 20

// A Package is a package of the module, without its tests.
type Package struct {
	Path, Name, Dir string
	Files           func() ([]*block.File, error)
}

// A Workload is what some runs of production did in the module's code.
type Workload struct {
	// Covered is the sum of the cover profiles, or nil if there are none. If any
	// is in set mode, it shows only presence.
	Covered *work.Counts
	// Counted is the sum of those that are not in set mode, or nil.
	Counted *work.Counts
	// Sampled is the sum of the CPU profiles, or nil.
	Sampled *Samples

	CoverFiles []string // the names of the cover profiles

	pkgs   []Package
	covers []work.Counts
}

// Load reads the named profiles or, if there are none, the default.pgo of each
// main package. It returns nil if there is nothing to read. The go command of c
// converts a GOCOVERDIR folder.
func Load(ctx context.Context, c gocmd.Config, names []string, pkgs []Package) (*Workload, error) {
	w := &Workload{pkgs: pkgs}
	mains := slices.DeleteFunc(slices.Clone(pkgs), func(p Package) bool { return p.Name != "main" })
	for _, name := range names {
		if err := w.read(ctx, c, name, mains); err != nil {
			return nil, err
		}
	}
	for _, main := range mains {
		name := filepath.Join(main.Dir, "default.pgo")
		// The go command takes an empty file for no profile.
		if info, err := os.Stat(name); len(names) == 0 && err == nil && info.Size() > 0 {
			if err := w.read(ctx, c, name, []Package{main}); err != nil {
				return nil, err
			}
		}
	}
	if w.Covered == nil && w.Sampled == nil {
		return nil, nil
	}
	return w, nil
}

// read adds a profile of one of mains, or of a program that imports the module.
func (w *Workload) read(ctx context.Context, c gocmd.Config, name string, mains []Package) error {
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	var data []byte
	if info.IsDir() {
		data, err = readCoverDir(ctx, c, name, maxProfile)
	} else {
		data, err = readFile(name, maxProfile)
	}
	if err != nil {
		return err
	}
	if text, ok := coverText(data); ok {
		err = w.addCover(name, text)
	} else {
		err = w.addCPU(name, data, mains)
	}
	return err
}

// readFile returns a file of at most limit bytes, unzipped if need be.
func readFile(name string, limit int64) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	in := &io.LimitedReader{R: f, N: limit + 1}
	data, err := io.ReadAll(in)
	if unzipped, notZipped := gzip.NewReader(bytes.NewReader(data)); notZipped == nil && in.N > 0 {
		in = &io.LimitedReader{R: unzipped, N: limit + 1}
		data, err = io.ReadAll(in)
	}
	switch {
	case in.N == 0:
		return nil, tooLarge(name, limit)
	case err != nil:
		return nil, corrupt(name, err)
	}
	return data, nil
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s: a profile may have at most %d MiB, unzipped", name, limit>>20)
}

func corrupt(name string, err error) error {
	return fmt.Errorf("%s is not a profile, or is corrupt: %w", name, err)
}

// Blind reports whether some cover profile ran from and had no counter in to, so
// that production may have gone from the one to the other unseen.
func (w *Workload) Blind(from, to *block.Block) bool {
	return slices.ContainsFunc(w.covers, func(c work.Counts) bool { return c.Ran(from) && !c.Sees(to) })
}

// Coverage says how much of production the audited benchmarks run. Its weights
// are samples, or statements if Exact is set.
type Coverage struct {
	Files   []string // the profiles
	Exact   bool
	All     float64
	Own     float64 // in or under the module's code
	Covered float64 // of that, where some benchmark times the innermost function of the module
	Missed  []Hot   // the hottest functions that none does, hottest first
}

// A Hot is a function, with its weight.
type Hot struct {
	Func   string
	Weight float64
}

// A function is worth listing as missed if it has this share of the whole.
const (
	hotShare = 0.01
	maxHot   = 20
)

// Coverage weighs production by the CPU profiles or, failing those, by counts.
// It returns nil if there is neither. Timed holds the IDs of functions.
func (w *Workload) Coverage(timed map[string]bool) *Coverage {
	var c *Coverage
	own := map[string]float64{}
	switch {
	case w.Sampled != nil:
		c = &Coverage{Files: w.Sampled.Files, All: w.Sampled.All}
		for fn, n := range w.Sampled.Own {
			own[fn.ID()] += n
		}
	case w.Counted != nil:
		c = &Coverage{Files: w.CoverFiles, Exact: true, All: w.Counted.Statements}
		for b, n := range w.Counted.Runs {
			own[b.Func.ID()] += n * float64(b.Stmts)
		}
	default:
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(own)) {
		c.Own += own[id]
		if timed[id] {
			c.Covered += own[id]
		} else if own[id] >= hotShare*c.All {
			c.Missed = append(c.Missed, Hot{id, own[id]})
		}
	}
	slices.SortStableFunc(c.Missed, func(a, b Hot) int { return cmp.Compare(b.Weight, a.Weight) })
	c.Missed = c.Missed[:min(len(c.Missed), maxHot)]
	return c
}
