package report

import (
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/perfvet/perfvet/internal/report/dataset"
	"github.com/perfvet/perfvet/internal/report/outdir"
)

// maxProfiles bounds the profiles that are copied into a report.
const maxProfiles = 1000

// adoptProfiles returns a copy of each profile that the benchmarks' notes
// name, and points the notes at the copies, relative to allResults. A profile
// that is not a file below its note's folder is dropped, and listed in lost.
func adoptProfiles(benchmarks []*dataset.Benchmark) (copies []outdir.File, lost []string) {
	names := namer{}
	adopted := map[string]string{}
	for _, b := range benchmarks {
		if b.Note == nil {
			continue
		}
		var kept []string
		for _, name := range b.Note.Profiles {
			source := filepath.Join(b.Dir, name)
			if adopted[source] == "" {
				if len(copies) == maxProfiles || !isFileIn(b.Dir, name) {
					lost = append(lost, name)
					continue
				}
				adopted[source] = "profiles/" + names.name(strings.TrimSuffix(path.Base(name), ".pprof")) + ".pprof"
				copies = append(copies, outdir.File{
					Name:  path.Join(path.Dir(allResults), adopted[source]),
					Write: func(w io.Writer) error { return copyFrom(w, b.Dir, name) },
				})
			}
			kept = append(kept, adopted[source])
		}
		b.Note.Profiles = kept
	}
	return copies, lost
}

func isFileIn(dir, name string) bool {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func copyFrom(w io.Writer, dir, name string) error {
	f, err := os.OpenInRoot(dir, name)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return errors.Join(err, f.Close())
}

func (s *section) profilesTable() table {
	t := table{Title: "Profiles", Caption: "Open one with go tool pprof."}
	t.head(words("point", "profile")...)
	for _, p := range s.points {
		for _, name := range p.note().Profiles {
			t.add(s.pointCell(p), cell{Text: path.Base(name), Link: path.Join(path.Dir(allResults), name)})
		}
	}
	t.Folded = len(t.Rows) > 6
	return t
}
