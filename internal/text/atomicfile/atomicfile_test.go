package atomicfile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/text/atomicfile"
)

func TestKeepsLinkAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and Unix permissions")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
	require.NoError(t, os.Symlink(target, link))

	require.NoError(t, atomicfile.Write(link, []byte("new")))

	text, err := os.ReadFile(target)
	require.NoError(t, err)
	assert.Equal(t, "new", string(text))
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 2, "no temporary file is left")
}

func TestErrorNamesTheFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "missing", "out.json")
	err := atomicfile.Write(name, nil)
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.ErrorContains(t, err, "write "+name+": ")
}

func TestCheck(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(file, []byte("kept"), 0o666))

	require.NoError(t, atomicfile.Check(file))
	require.NoError(t, atomicfile.Check(filepath.Join(dir, "new")))
	require.NoError(t, atomicfile.CheckDir(filepath.Join(dir, "new", "deeper")))
	for _, name := range []string{dir, filepath.Join(dir, "new", "file"), filepath.Join(file, "below")} {
		require.ErrorContains(t, atomicfile.Check(name), "write "+name+": ")
	}
	for _, name := range []string{file, filepath.Join(file, "below")} {
		require.ErrorContains(t, atomicfile.CheckDir(name), "write "+name+": ")
	}

	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, left, 1)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(text))
}
