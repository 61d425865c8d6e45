package workload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/run/scratch"
	"github.com/perfvet/perfvet/internal/text/textfile"
)

// readCoverDir returns the counts in a GOCOVERDIR folder, as a profile in text.
func readCoverDir(ctx context.Context, c gocmd.Config, dir string, limit int64) ([]byte, error) {
	if err := checkCoverDir(dir, limit); err != nil {
		return nil, err
	}
	tool, err := gocmd.Find(ctx, c)
	if err != nil {
		return nil, err
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	tmp, err := scratch.New("")
	if err != nil {
		return nil, err
	}
	defer tmp.Remove()
	// The tool splits its input's name at commas, so it is run in the folder.
	out := filepath.Join(tmp.Path, "profile")
	if _, err := tool.At(abs, "GOWORK=off").Run(ctx, "tool", "covdata", "textfmt", "-i=.", "-o="+out); err != nil {
		why, _, _ := strings.Cut(err.Error(), "\n")
		return nil, corrupt(dir, errors.New(why))
	}
	if info, err := os.Stat(out); err == nil && info.Size() > limit {
		return nil, tooLarge(dir, limit)
	}
	return os.ReadFile(out)
}

// checkCoverDir refuses a folder of which "go tool covdata" would silently leave a part out.
func checkCoverDir(dir string, limit int64) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var size int64
	programs, runs := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		// covmeta.HASH, covcounters.HASH.PID.TIME
		parts := strings.Split(e.Name(), ".")
		info, err := e.Info()
		switch {
		case err != nil:
			return err
		case len(parts) == 2 && parts[0] == "covmeta":
			programs[parts[1]], size = true, size+info.Size()
		case len(parts) == 4 && parts[0] == "covcounters":
			runs[parts[1]], size = true, size+info.Size()
		}
	}
	switch {
	case size > limit:
		return tooLarge(dir, limit)
	case len(programs)+len(runs) == 0:
		return fmt.Errorf("%s has no counts: run a program that was built with -cover, with GOCOVERDIR set to this folder", dir)
	}
	for _, hash := range slices.Sorted(maps.Keys(programs)) {
		if !runs[hash] {
			return fmt.Errorf("%s has no counts for covmeta.%s: a program writes them only if it returns from main or calls os.Exit", dir, hash)
		}
	}
	for _, hash := range slices.Sorted(maps.Keys(runs)) {
		if !programs[hash] {
			return fmt.Errorf("%s lacks covmeta.%s, without which its counts cannot be read", dir, hash)
		}
	}
	return nil
}

// coverText reports whether data is a cover profile, and returns it as UTF-8.
func coverText(data []byte) ([]byte, bool) {
	// PowerShell writes redirected output as UTF-16, with a byte-order mark.
	text, err := io.ReadAll(textfile.Decode(bytes.NewReader(data)))
	head := bytes.ToLower(text[:min(len(text), 1024)])
	return text, err == nil && (bytes.HasPrefix(bytes.TrimSpace(head), []byte("mode:")) || bytes.Contains(head, []byte("\nmode:")))
}

// parseCover reads a profile in text, which may be several joined end to end.
// It also returns how many lines each file has. The lines of a file that is not
// wanted are left out, since blocks under //line directives can share a position.
func parseCover(text []byte, wanted func(file string) bool) (profiles []*cover.Profile, lines map[string]int, err error) {
	var clean bytes.Buffer
	mode, lines := "", map[string]int{}
	for raw := range bytes.Lines(text) {
		line := strings.TrimSpace(string(raw))
		if named, ok := strings.CutPrefix(strings.ToLower(line), "mode:"); ok {
			if named = strings.TrimSpace(named); !slices.Contains([]string{"set", "count", "atomic"}, named) {
				return nil, nil, fmt.Errorf("it has the unknown mode %q", named)
			}
			if mode != "set" {
				mode = named
			}
			continue
		}
		if line == "" || mode == "" {
			continue // a blank line, or a title
		}
		file := line[:max(0, strings.LastIndexByte(line, ':'))]
		if lines[file]++; file == "" || wanted(file) {
			clean.WriteString(line + "\n")
		}
	}
	profiles, err = cover.ParseProfilesFromReader(strings.NewReader("mode: " + mode + "\n" + clean.String()))
	return profiles, lines, err
}

// addCover adds a cover profile in text.
func (w *Workload) addCover(name string, text []byte) error {
	wanted := map[string]bool{}
	profiles, lines, err := parseCover(text, func(name string) bool {
		if _, known := wanted[name]; !known {
			file, err := w.source(name)
			wanted[name] = file != nil || err != nil
		}
		return wanted[name]
	})
	if err != nil {
		return corrupt(name, err)
	}
	counts := work.Counts{Runs: map[*block.Block]float64{}, Seen: map[*block.File]bool{}}
	for _, p := range profiles {
		file, err := w.source(p.FileName)
		if err == nil {
			err = addFile(&counts, file, p)
		}
		if err == nil && lines[p.FileName]%len(p.Blocks) != 0 {
			err = errors.New("its last listing is not whole")
		}
		if err != nil {
			return fmt.Errorf("%s is cut short, or is from other source: %s: %w; record it again", name, p.FileName, err)
		}
		counts.Presence = p.Mode == "set"
	}
	switch {
	case len(lines) == 0:
		return fmt.Errorf("%s has no counts", name)
	case len(counts.Seen) == 0:
		return fmt.Errorf("%s is from another program: none of its files is in this module", name)
	case len(counts.Runs) == 0:
		return fmt.Errorf("%s has no counts: none of this module's code ran", name)
	}
	w.covers, w.CoverFiles = append(w.covers, counts), append(w.CoverFiles, name)
	w.Covered = sum(w.Covered, counts)
	if !counts.Presence {
		w.Counted = sum(w.Counted, counts)
	}
	return nil
}

func sum(total *work.Counts, c work.Counts) *work.Counts {
	if total == nil {
		return &c
	}
	both := total.Plus(c)
	both.Seen, both.Presence = maps.Clone(total.Seen), total.Presence || c.Presence
	maps.Copy(both.Seen, c.Seen)
	return &both
}

// source returns the file that a profile names, or nil if it is not one of the module's in this build.
func (w *Workload) source(name string) (*block.File, error) {
	dir, base := path.Split(filepath.ToSlash(name))
	i := slices.IndexFunc(w.pkgs, func(p Package) bool { return p.Path+"/" == dir || filepath.ToSlash(p.Dir)+"/" == dir })
	if i < 0 || strings.HasSuffix(base, "_test.go") {
		return nil, nil
	}
	files, err := w.pkgs[i].Files()
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if filepath.Base(f.Path) == base {
			if bytes.Contains(f.Text, []byte("\n//line ")) {
				return nil, nil // its positions in the profile are those of another file
			}
			return f, nil
		}
	}
	// It may be for another system, or be named by a //line directive.
	if _, err := os.Stat(filepath.Join(w.pkgs[i].Dir, base)); err != nil && strings.HasSuffix(base, ".go") {
		return nil, errors.New("there is no such file")
	}
	return nil, nil
}
