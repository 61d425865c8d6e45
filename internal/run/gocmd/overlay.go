package gocmd

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// An Overlay maps the path of a source file, which need not exist, to the
// contents that a build is to see there.
type Overlay map[string][]byte

// overlayJSON is the format of the go command's -overlay file.
type overlayJSON struct{ Replace map[string]string }

// readOverlay returns the replacements of an -overlay file as absolute paths.
func readOverlay(dir, file string) (map[string]string, error) {
	data, err := os.ReadFile(absolute(dir, file))
	if err != nil {
		return nil, fmt.Errorf("-overlay: %w", err)
	}
	var o overlayJSON
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, fmt.Errorf("-overlay: %s: %w", file, err)
	}
	replace := map[string]string{}
	for from, to := range o.Replace {
		replace[absolute(dir, from)] = absolute(dir, to)
	}
	return replace, nil
}

// write stores the overlay in dir, on top of the replacements in base, and
// returns the file to give to the go command.
func (o Overlay) write(dir string, base map[string]string) (string, error) {
	replace := map[string]string{}
	maps.Copy(replace, base)
	for i, name := range slices.Collect(maps.Keys(o)) {
		replace[name] = filepath.Join(dir, strconv.Itoa(i)+"-"+filepath.Base(name))
		if err := os.WriteFile(replace[name], o[name], 0o666); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(overlayJSON{replace})
	if err != nil {
		return "", err
	}
	file := filepath.Join(dir, "overlay.json")
	return file, os.WriteFile(file, data, 0o666)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, filepath.Clean(dir))
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]))
}

// absolute interprets path, unless it is empty, relative to dir.
func absolute(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
