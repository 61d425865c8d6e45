package instrument

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An overlay maps the path of a source file, which need not exist, to the
// contents that a build is to see there.
type overlay map[string][]byte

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

// build returns the path of t's test binary as built with files, and the
// mirrors that it was built from.
func (t *Test) build(ctx context.Context, files overlay) (path string, moved mirrors, err error) {
	if moved, err = t.mirror(files); err != nil {
		return "", nil, err
	}
	tool, files, err := t.relocate(moved, files)
	if err != nil {
		return "", nil, err
	}
	// Nothing reads the debug information, which takes half the time of a link.
	ldflags := "-ldflags=" + strings.TrimSpace(tool.ldflags+" -s -w")
	args := slices.Concat([]string{"test", "-c", "-vet=off", "-pgo=off", "-buildvcs=false"}, tool.flags, []string{ldflags})

	// The go command decides whether a binary is up to date. The key only has
	// to send builds that differ to different entries, so that a binary is not
	// replaced while another process is running it.
	key := slices.Concat([]string{t.Package, tool.GOVERSION}, args, tool.env, t.stamps())
	for _, name := range slices.Sorted(maps.Keys(files)) {
		key = append(key, name, string(files[name]))
	}
	err = tool.cache().fill(digest(key...), func(dir string) error {
		tmp, err := os.MkdirTemp("", "perfvet-overlay-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(tmp)
		overlayFile, err := files.write(tmp, tool.overlay)
		if err != nil {
			return err
		}
		// Windows needs the extension, and other systems ignore it.
		path = filepath.Join(dir, t.name+".test.exe")
		_, err = tool.run(ctx, append(args, "-overlay="+overlayFile, "-o="+path, t.Package)...)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	_ = tool.cache().trim(cacheLimit, time.Now()) // the next build tries again
	return path, moved, nil
}

// stamps returns the size and time of each linked file that can be edited.
func (t *Test) stamps() (stamps []string) {
	for _, path := range t.paths() {
		p := t.linked[path]
		stamps = append(stamps, p.Dir)
		if p.Standard || within(t.tool.GOMODCACHE, p.Dir) {
			continue
		}
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.HFiles, p.SFiles, p.EmbedFiles) {
			if info, err := os.Stat(filepath.Join(p.Dir, name)); err == nil {
				stamps = append(stamps, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
			}
		}
	}
	return stamps
}

// write stores the overlay in dir, on top of the replacements in base, and
// returns the file to give to the go command.
func (o overlay) write(dir string, base map[string]string) (string, error) {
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
