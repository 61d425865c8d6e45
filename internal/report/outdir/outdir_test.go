package outdir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func write(t *testing.T, dir string, namesAndTexts ...string) error {
	var files []File
	for i := 0; i < len(namesAndTexts); i += 2 {
		files = append(files, Text(namesAndTexts[i], []byte(namesAndTexts[i+1])))
	}
	return Write(t.Context(), dir, files)
}

func put(t *testing.T, dir, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

// contents returns the files below dir but for the manifest.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && name != Manifest {
			var text []byte
			text, err = os.ReadFile(filepath.Join(dir, name))
			files[name] = string(text)
		}
		return err
	}))
	return files
}

func TestReplacesAndRemovesOnlyItsOwn(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "out")
	require.NoError(t, write(t, dir, "a", "1", "sub/stale", "1", "sub/edited", "1"))
	put(t, dir, "sub/edited", "mine")
	put(t, dir, "notes", "mine")
	require.NoError(t, write(t, dir, "a", "2"))
	assert.Equal(t, map[string]string{"a": "2", "sub/edited": "mine", "notes": "mine"}, contents(t, dir))
	assert.Equal(t, []string{filepath.Join(dir, Manifest), filepath.Join(dir, "a")}, Generated(dir))
}

func TestChangesNothingIfAFileIsInTheWay(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, write(t, dir, "a", "1", "edited", "1", "stale", "1"))
	put(t, dir, "edited", "mine")
	put(t, dir, "foreign", "mine")
	require.NoError(t, os.Mkdir(filepath.Join(dir, "folder"), 0o777))
	before := contents(t, dir)
	require.ErrorContains(t, write(t, dir, "a", "2", "edited", "2", "foreign", "2", "folder", "2"), ": edited, foreign, folder;")
	assert.Equal(t, before, contents(t, dir))

	put(t, dir, Manifest, "someone else's")
	require.ErrorContains(t, write(t, dir, "a", "2"), "will not overwrite "+Manifest)
}

func TestChangesNothingIfAFileCannotBeMade(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, write(t, dir, "a", "1"))
	full := errors.New("disk full")
	require.ErrorIs(t, Write(t.Context(), dir, []File{Text("a", []byte("2")), {"b", func(io.Writer) error { return full }}}), full)
	assert.Equal(t, map[string]string{"a": "1"}, contents(t, dir))
}

func TestStaysInItsFolder(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	put(t, elsewhere, "a", "mine")
	if err := os.Symlink(elsewhere, filepath.Join(dir, "sub")); err != nil {
		t.Skip("no symbolic links:", err)
	}
	require.NoError(t, os.Symlink(filepath.Join(elsewhere, "a"), filepath.Join(dir, "a")))
	require.Error(t, write(t, dir, "sub/b", "1"))
	require.Error(t, write(t, dir, "a", "1"))
	assert.Equal(t, map[string]string{"a": "mine"}, contents(t, elsewhere))
}
