package outdir

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Manifest is the name of the list of generated files. It is in the format of
// sha256sum, and is not hidden, since CI systems drop hidden files from artifacts.
const Manifest = "perfvet-report.sum"

const header = "# written by perfvet report, version 1"

// An entry is a file's name and the SHA-256 of its contents.
type entry struct{ name, sum string }

func hasName(entries []entry, name string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.name == name })
}

func (f folder) readManifest() ([]entry, error) {
	data, err := f.ReadFile(Manifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return parseManifest(data)
}

func parseManifest(data []byte) ([]entry, error) {
	first, rest, _ := strings.Cut(string(data), "\n")
	if strings.TrimSpace(first) != header {
		return nil, fmt.Errorf("will not overwrite %s, which this version of perfvet did not write", Manifest)
	}
	var entries []entry
	for line := range strings.Lines(rest) {
		if sum, name, ok := strings.Cut(strings.TrimSpace(line), "  "); ok {
			entries = append(entries, entry{name: name, sum: sum})
		}
	}
	return entries, nil
}

func (f folder) writeManifest(entries []entry) error {
	text := []byte(header + "\n")
	for _, e := range entries {
		text = fmt.Appendf(text, "%s  %s\n", e.sum, e.name)
	}
	if _, err := f.stage(Text(Manifest, text)); err != nil {
		return err
	}
	return f.install(Manifest)
}
