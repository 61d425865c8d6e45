package scratch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	live, err := New(parent)
	require.NoError(t, err)
	killed, err := New(parent)
	require.NoError(t, err)
	require.NoError(t, os.MkdirAll(filepath.Join(killed.Path, "read", "only"), 0o777))
	require.NoError(t, os.Chmod(filepath.Join(killed.Path, "read"), 0o500))
	require.NoError(t, killed.lock.Close()) // as the system does when a process dies
	namesake := filepath.Join(parent, scratchPrefix+"1")
	require.NoError(t, os.Mkdir(namesake, 0o777))

	later, err := New(parent)
	require.NoError(t, err)
	assert.DirExists(t, live.Path)
	assert.NoDirExists(t, killed.top)

	live.Remove()
	later.Remove()
	left, err := filepath.Glob(filepath.Join(parent, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{namesake}, left)
}

func TestOnlyOldProfilesAreSwept(t *testing.T) {
	parent := t.TempDir()
	leave := func(file string, age time.Duration) string {
		dir, err := ForProfiles(parent)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), nil, 0o666))
		require.NoError(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-age)))
		return dir
	}
	recent, old, annotated := leave("cpu.pprof", time.Hour), leave("cpu.pprof", 2*ProfileAge), leave("notes.txt", 2*ProfileAge)
	sweep(parent)
	assert.DirExists(t, recent)
	assert.NoDirExists(t, old)
	assert.DirExists(t, annotated)
}

func TestNamedKeepsItsPathUnlessTaken(t *testing.T) {
	parent := t.TempDir()
	var paths []string
	for i := range 3 {
		d, err := Named(parent, "key")
		require.NoError(t, err)
		t.Cleanup(d.Remove)
		paths = append(paths, d.Path)
		if i == 0 {
			d.Remove()
		}
	}
	assert.Equal(t, paths[0], paths[1])
	assert.NotEqual(t, paths[1], paths[2])
}
