// Package outdir writes generated files into a folder that may hold other
// people's too. A manifest in the folder records what was written, and nothing
// else is ever replaced or removed.
package outdir

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/perfvet/perfvet/internal/text/atomicfile"
)

// maxWriters bounds the files under way at once, each of which may hold an image.
const maxWriters = 8

// A File is one file to generate. Several are written at once.
type File struct {
	Name  string // below the folder, with forward slashes
	Write func(io.Writer) error
}

// Text returns a file with the given contents.
func Text(name string, data []byte) File {
	return File{name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// Generated returns the paths of the files that [Write] has put in dir, if any.
func Generated(dir string) []string {
	data, err := os.ReadFile(filepath.Join(dir, Manifest))
	if err != nil {
		return nil
	}
	entries, _ := parseManifest(data) // none, if it is not ours
	paths := []string{filepath.Join(dir, Manifest)}
	for _, e := range entries {
		if filepath.IsLocal(e.name) {
			paths = append(paths, filepath.Join(dir, e.name))
		}
	}
	return paths
}

// Check returns an error if [Write] could not write in dir, or in the folders
// that it has filled there before. It changes nothing.
func Check(dir string) error {
	folders := []string{dir}
	for _, name := range Generated(dir) {
		folders = append(folders, filepath.Dir(name))
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if err := atomicfile.CheckDir(folder); err != nil {
			return err
		}
	}
	return nil
}

// Write puts files in dir, which it creates if need be, and removes those that
// an earlier call wrote and that are no longer wanted. A file that has been
// edited since is no longer ours: it is not removed, and if it or any other
// foreign file is in the way, Write fails and changes nothing.
func Write(ctx context.Context, dir string, files []File) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	f := folder{Root: root, staging: ".staging-" + rand.Text()}
	if err := f.write(ctx, files); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// A folder is being written. Files are complete in staging before any takes its place.
type folder struct {
	*os.Root
	staging string
}

func (f folder) write(ctx context.Context, files []File) (err error) {
	old, err := f.readManifest()
	if err != nil {
		return err
	}
	if err := f.Mkdir(f.staging, 0o777); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.RemoveAll(f.staging)) }()

	wanted, err := f.stageAll(ctx, files)
	if err != nil {
		return err
	}
	// A manifest of both generations lets the next call finish one that was cut short.
	either := slices.Concat(old, wanted)
	if err := f.checkWay(wanted, either); err != nil {
		return err
	}
	if err := f.writeManifest(either); err != nil {
		return err
	}
	for _, e := range old {
		if now, err := f.describe(e.name); err == nil && now == e && !hasName(wanted, e.name) {
			if err := f.Remove(e.name); err != nil {
				return err
			}
		}
	}
	for _, e := range wanted {
		if err := f.install(e.name); err != nil {
			return err
		}
	}
	return f.writeManifest(wanted)
}

func (f folder) stageAll(ctx context.Context, files []File) ([]entry, error) {
	entries := make([]entry, len(files))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(min(runtime.GOMAXPROCS(0), maxWriters))
	for i, file := range files {
		g.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				entries[i], err = f.stage(file)
			}
			return err
		})
	}
	return entries, g.Wait()
}

func (f folder) stage(file File) (entry, error) {
	name := path.Join(f.staging, file.Name)
	if err := f.MkdirAll(path.Dir(name), 0o777); err != nil {
		return entry{}, err
	}
	out, err := f.Create(name)
	if err != nil {
		return entry{}, err
	}
	hash := sha256.New()
	w := bufio.NewWriterSize(io.MultiWriter(out, hash), 64<<10)
	err = errors.Join(file.Write(w), w.Flush(), out.Close())
	return entry{name: file.Name, sum: fmt.Sprintf("%x", hash.Sum(nil))}, err
}

func (f folder) install(name string) error {
	if err := f.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return f.Rename(path.Join(f.staging, name), name)
}

// checkWay fails if something other than one of ours lies where a wanted file goes.
func (f folder) checkWay(wanted, ours []entry) error {
	var foreign []string
	for _, e := range wanted {
		switch now, err := f.describe(e.name); {
		case errors.Is(err, fs.ErrNotExist), slices.Contains(ours, now):
		case err != nil:
			return err
		default:
			foreign = append(foreign, e.name)
		}
	}
	if len(foreign) == 0 {
		return nil
	}
	const named = 5
	if len(foreign) > named {
		foreign = append(foreign[:named], fmt.Sprintf("and %d more", len(foreign)-named))
	}
	return fmt.Errorf("will not overwrite what perfvet did not write, or has been edited since: %s; move it away or choose another folder",
		strings.Join(foreign, ", "))
}

// describe returns the entry for what is at name, with no sum unless that is a regular file.
func (f folder) describe(name string) (entry, error) {
	if info, err := f.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return entry{name: name}, err
	}
	file, err := f.Open(name)
	if err != nil {
		return entry{}, err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return entry{name: name, sum: fmt.Sprintf("%x", hash.Sum(nil))}, err
}
