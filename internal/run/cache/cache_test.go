package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTrim(t *testing.T) {
	c, now := Cache(t.TempDir()), time.Now()
	source := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(source, "kept"), nil, 0o666))
	mirror, err := c.Mirror(source)
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(filepath.Dir(mirror), now, now.Add(-2*maxAge)))
	idle := map[string]time.Duration{"busy": 0, "recent": 2 * grace, "older": 3 * grace}
	for key, d := range idle {
		dir, err := c.Use(key)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "binary"), make([]byte, 1000), 0o666))
		require.NoError(t, os.Chtimes(dir, now, now.Add(-d)))
	}
	left := func(limit int64) (names []string) {
		require.NoError(t, c.trim(limit, now))
		entries, err := os.ReadDir(string(c))
		require.NoError(t, err)
		for _, e := range entries {
			names = append(names, e.Name())
		}
		return names
	}
	assert.Equal(t, []string{"busy", "lock", "older", "recent"}, left(3000))
	assert.Equal(t, []string{"busy", "lock", "recent"}, left(2000))
	assert.Equal(t, []string{"busy", "lock"}, left(0))
	assert.FileExists(t, filepath.Join(source, "kept"))
}

func TestCopyTreeReplacesAnInterruptedCopy(t *testing.T) {
	dst := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.CopyFS(dst+".partial", os.DirFS(".")))
	require.NoError(t, copyTree(".", dst))
	assert.FileExists(t, filepath.Join(dst, "cache.go"))
	assert.NoDirExists(t, dst+".partial")
}
