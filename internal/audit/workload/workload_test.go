package workload

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/run/block"
	"github.com/perfvet/perfvet/internal/run/gocmd"
	"github.com/perfvet/perfvet/internal/testutil/cpuprofile"
	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

const libSource = `package lib

func Abs(n int) int {
	if n < 0 {
		return -n
	}
	return n
}

func Hasher() func() { return func() {} }
`

// libProfile is what go test -covermode=count writes for libSource.
const libProfile = `mode: count
m/lib/lib.go:3.21,4.11 1 5
m/lib/lib.go:4.11,6.3 1 2
m/lib/lib.go:7.2,7.10 1 3
m/lib/lib.go:10.22,10.38 1 0
m/lib/lib.go:10.39,10.40 0 0
`

// A module has the packages m/lib and m/app, and reads profiles of them.
type module struct {
	dir  string
	lib  *block.File
	pkgs []Package
}

func newModule(t *testing.T, source string) *module {
	m := &module{dir: t.TempDir()}
	for name, text := range map[string]string{"lib": source, "app": "package main\n\nfunc main() {}\n"} {
		f := &block.File{Path: filepath.Join(m.dir, name, name+".go"), Package: "m/" + name, Text: []byte(text)}
		_, err := block.Split(f, block.Counting{})
		require.NoError(t, err)
		m.pkgs = append(m.pkgs, Package{f.Package, f.Name, filepath.Dir(f.Path), func() ([]*block.File, error) { return []*block.File{f}, nil }})
		if name == "lib" {
			m.lib = f
		}
	}
	return m
}

func (m *module) load(t *testing.T, data []byte) (*Workload, error) {
	name := filepath.Join(m.dir, "profile")
	require.NoError(t, os.WriteFile(name, data, 0o666))
	return Load(t.Context(), gocmd.Config{}, []string{name}, m.pkgs)
}

func (m *module) runs(w *Workload) (runs []float64) {
	for _, b := range m.lib.Blocks {
		runs = append(runs, w.Covered.Runs[b])
	}
	return runs
}

func encode(t *testing.T, p *pprof.Profile) []byte {
	var data bytes.Buffer
	require.NoError(t, p.Write(&data))
	return data.Bytes()
}

func TestCoverProfileAsPeopleSaveIt(t *testing.T) {
	m := newModule(t, libSource)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(libProfile)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean":          libProfile,
		"CRLF":           strings.ReplaceAll(libProfile, "\n", "\r\n"),
		"mark and title": "\ufeffMonday's run\n\n" + libProfile + "\n",
		"UTF-16":         utf16,
		"other case":     strings.Replace(libProfile, "mode: count", "Mode: Atomic", 1),
		"no last break":  strings.TrimSpace(libProfile),
		"from a grammar": libProfile + "other.org/x/x.y:1.0,2.0 1 9\nother.org/x/x.y:1.0,2.0 2 9\n",
		"other packages": libProfile + "other.org/x/x.go:1.1,2.2 1 9\n",
	} {
		w, err := m.load(t, []byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, []float64{5, 2, 3, 0, 0}, m.runs(w), name)
	}
	w, err := m.load(t, []byte(libProfile+libProfile))
	require.NoError(t, err)
	assert.Equal(t, []float64{10, 4, 6, 0, 0}, m.runs(w), "two, end to end")

	w, err = m.load(t, []byte(strings.Replace(libProfile, "count", "set", 1)))
	require.NoError(t, err)
	assert.True(t, w.Covered.Presence)
	assert.Nil(t, w.Counted)
}

func TestUnusableCoverProfile(t *testing.T) {
	m := newModule(t, libSource)
	for want, text := range map[string]string{
		"has no counts":                   "mode: count\n",
		"none of this module's code ran":  strings.NewReplacer(" 5\n", " 0\n", " 2\n", " 0\n", " 3\n", " 0\n").Replace(libProfile),
		"is from another program":         strings.ReplaceAll(libProfile, "m/lib", "other.org/lib"),
		"there is no such file":           strings.ReplaceAll(libProfile, "lib.go", "gone.go"),
		"unknown mode":                    strings.Replace(libProfile, "count", "fast", 1),
		"its last listing is not whole":   libProfile + "m/lib/lib.go:3.21,4.11 1 5\n",
		"is not a profile, or is corrupt": libProfile + "m/lib/lib.go:3.2",
	} {
		_, err := m.load(t, []byte(text))
		require.ErrorContains(t, err, want)
	}
	for _, edited := range []string{"\n" + libSource, libSource + "\nfunc New() {}\n", strings.Replace(libSource, "n < 0", "n <= 10", 1)} {
		_, err := newModule(t, edited).load(t, []byte(libProfile))
		require.ErrorContains(t, err, "is from other source")
	}
}

func TestCutCoverProfileIsRefusedOrRight(t *testing.T) {
	m := newModule(t, libSource)
	seeded.Check(t, func(r *rapid.T) {
		if w, err := m.load(t, []byte(libProfile[:rapid.IntRange(0, len(libProfile)).Draw(r, "length")])); err == nil {
			require.Equal(r, []float64{5, 2, 3, 0, 0}, m.runs(w))
		}
	})
}

func TestUnusableCoverFolder(t *testing.T) {
	for want, files := range map[string][]string{
		"has no counts: run a program":  {"notes.txt"},
		"has no counts for covmeta.abc": {"covmeta.abc"},
		"lacks covmeta.abc":             {"covcounters.abc.1.2"},
		"at most 0 MiB":                 {"covmeta.abc", "covcounters.abc.1.2", "covcounters.abc.1.3"},
	} {
		dir := t.TempDir()
		for _, name := range files {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("1234"), 0o666))
		}
		require.ErrorContains(t, checkCoverDir(dir, 10), want)
	}
}

func TestUnusableCPUProfile(t *testing.T) {
	m := newModule(t, libSource)
	heap := cpuprofile.Of(map[string]int64{"m/lib.Abs": 1})
	heap.SampleType, heap.PeriodType = []*pprof.ValueType{{Type: "inuse_objects"}, {Type: "inuse_space"}}, nil
	whole := encode(t, cpuprofile.Of(map[string]int64{"m/lib.Abs": 1}))
	for want, data := range map[string][]byte{
		"not a CPU profile: it measures inuse_objects, inuse_space": encode(t, heap),
		"has no samples":                       encode(t, cpuprofile.Of(nil)),
		"from another program: none of its 9 ": encode(t, cpuprofile.Of(map[string]int64{"main.main main.serve other.org/lib.F": 9})),
		"from another program: none of its 8 ": encode(t, cpuprofile.Of(map[string]int64{"main.main other.org/lib.F": 8})),
		"is not a profile":                     nil,
		"is not a profile, or":                 []byte("not a profile\n"),
		"or is corrupt":                        whole[:len(whole)/2],
	} {
		_, err := m.load(t, data)
		require.ErrorContains(t, err, want)
	}
	_, err := Load(t.Context(), gocmd.Config{}, []string{filepath.Join(m.dir, "absent")}, m.pkgs)
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestClosureCountsForItsMaker(t *testing.T) {
	m := newModule(t, libSource)
	for _, frame := range []string{
		"m/lib.Hasher.func1", "main.main.Hasher.func1", "main.main.Hasher.func1.2@/build/lib/lib.go", "main.init.Hasher.func1-range1",
		"other.org/x.Serve[go.shape.int].Hasher.func3@m@v1.0.0/lib/lib.go",
	} {
		w, err := m.load(t, encode(t, cpuprofile.Of(map[string]int64{frame: 7})))
		require.NoError(t, err, frame)
		assert.InDelta(t, 7, w.Sampled.Under[m.lib.Funcs[1]], 0, frame)
	}
	_, err := m.load(t, encode(t, cpuprofile.Of(map[string]int64{"other.org/x.Hasher.func1@x/x.go": 7})))
	require.ErrorContains(t, err, "from another program")
}

func TestPyroscopePeriod(t *testing.T) {
	m := newModule(t, libSource)
	p := cpuprofile.Of(map[string]int64{"m/lib.Abs": 40})
	p.SampleType, p.Sample[0].Value, p.Period = p.SampleType[1:], p.Sample[0].Value[1:], 1e9
	w, err := m.load(t, encode(t, p))
	require.NoError(t, err)
	assert.InDelta(t, 40, w.Sampled.All, 0)
}

func TestOversizedProfileIsRefused(t *testing.T) {
	const limit = 1 << 20
	p := cpuprofile.Of(map[string]int64{"m/lib.Abs": 1})
	p.Comments = []string{strings.Repeat("x", limit)}
	for name, write := range map[string]func(io.Writer) error{"zipped": p.Write, "plain": p.WriteUncompressed} {
		var data bytes.Buffer
		require.NoError(t, write(&data))
		file := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(file, data.Bytes(), 0o666))
		_, err := readFile(file, limit)
		require.ErrorContains(t, err, "at most 1 MiB", name)
		_, err = readFile(file, 2*limit)
		require.NoError(t, err, name)
	}
}
