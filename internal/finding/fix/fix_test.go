package fix_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/finding/fix"
)

func write(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "a_test.go")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	return name
}

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

func offering(file string, start, end int, text string) finding.Finding {
	return finding.Finding{Fixes: []finding.Fix{{Edits: []finding.Edit{{File: file, Start: start, End: end, New: text}}}}}
}

func TestApply(t *testing.T) {
	name, foreign := write(t, "package p\r\nvar a = 1\r\n"), write(t, "package q\n")
	insert, rename := offering(name, 22, 22, "var c = 2\n"), offering(name, 15, 16, "b")
	overlap := offering(name, 15, 20, "z = 3")

	fixed, err := fix.Apply(
		[]finding.Finding{insert, {}, rename, rename, overlap, offering(foreign, 8, 9, "r")},
		func(file string) bool { return file == name })

	require.NoError(t, err)
	assert.Equal(t, []finding.Finding{insert, rename, rename}, fixed)
	assert.Equal(t, "package p\r\nvar b = 1\r\nvar c = 2\r\n", read(t, name))
	assert.Equal(t, "package q\n", read(t, foreign))
}

func TestOneBadFixStopsAll(t *testing.T) {
	good, bad := write(t, "package p\n"), write(t, "package p\n")
	for want, f := range map[string]finding.Finding{
		"a fix would break":         offering(bad, 0, 7, "}"),
		"changed while perfvet ran": offering(bad, 50, 60, ""),
	} {
		_, err := fix.Apply([]finding.Finding{offering(good, 8, 9, "q"), f}, func(string) bool { return true })
		require.ErrorContains(t, err, want)
		assert.Equal(t, "package p\n", read(t, good))
	}
}
