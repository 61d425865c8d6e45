package starter

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"
)

const library = `
-- go.mod --
module example.com/lib

go 1.21
-- lib.go --
package lib

import (
	"io"
	"os"
)

func Parse(text string, options ...bool) (int, int, error) { return scan(text), 0, nil }
func scan(text string) int                                 { return len(text) }

func Copy(w io.Writer, r io.Reader) {}

func Last[S ~[]E, E any](s S) E { return s[len(s)-1] }

type Set struct{}

func NewSet(size int) Set    { return Set{} }
func (*Set) Add(keys []byte) {}
func (*Set) Save(name string) { os.Create(name) }

func Remove(name string)  { remove(name) }
func remove(name string)  { os.RemoveAll(name) }
func ByValue(name string) { hook(name) }
func ByMethod()           { var c io.Closer = file{}; c.Close() }

var hook func(string)

func init() { hook = remove }

type file struct{}

func (file) Close() error { return os.Remove("x") }
`

func TestCandidates(t *testing.T) {
	if testing.Short() {
		t.Skip("type-checks part of the standard library")
	}
	files, err := txtar.FS(txtar.Parse([]byte(library)))
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, files))
	calls, err := Candidates(t.Context(), dir, "")
	require.NoError(t, err)

	var firsts []string
	for _, c := range slices.CompactFunc(calls, func(a, b Call) bool { return a.Func == b.Func }) {
		firsts = append(firsts, c.Func+": "+c.Assigned())
	}
	assert.Equal(t, []string{
		`(*lib.Set).Add: new(lib.NewSet(8)).Add([]byte("1 + 2"))`,
		`lib.NewSet: result := lib.NewSet(8)`,
		`lib.Parse: result, _, err := lib.Parse("1 + 2")`,
		`lib.Copy: lib.Copy(io.Discard, strings.NewReader("1 + 2"))`,
		`lib.Last[[]int, int]: result := lib.Last[[]int, int]([]int{8, 8, 8})`,
	}, firsts, "nothing that can reach a file")
}
