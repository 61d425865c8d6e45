package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAsksProcs(t *testing.T) {
	for source, want := range map[string]bool{
		`func Work() { _ = runtime.GOMAXPROCS(0) }`:                 true,
		`var procs = GOMAXPROCS`:                                    true,
		`func TestMain(m *testing.M) { runtime.GOMAXPROCS(4) }`:     true,
		`func helper(t *testing.T) { runtime.GOMAXPROCS(4) }`:       true,
		`func GOMAXPROCS(`:                                          true,
		`func TestRace(t *testing.T) { runtime.GOMAXPROCS(4) }`:     false,
		`func Work() { _ = runtime.NumCPU() } // unlike GOMAXPROCS`: false,
	} {
		file := filepath.Join(t.TempDir(), "a.go")
		require.NoError(t, os.WriteFile(file, []byte("package a\n"+source), 0o666))
		assert.Equal(t, want, (&Build{Parts: []Source{{GoFiles: []string{file}}}}).AsksProcs(), source)
		assert.False(t, (&Build{Parts: []Source{{Standard: true, GoFiles: []string{file}}}}).AsksProcs(), source)
	}
}
