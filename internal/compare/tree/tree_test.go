package tree

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A fixture is a repository, in a folder that has room for its neighbours.
type fixture struct {
	*testing.T
	root string
}

func newFixture(t *testing.T, files ...string) fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return fixture{t, filepath.Join(dir, "repo")}.init(files...)
}

func (f fixture) init(files ...string) fixture {
	f.write(files...)
	f.git("init")
	f.commit()
	return f
}

// write takes a name and a text for each file.
func (f fixture) write(files ...string) {
	for ; len(files) > 0; files = files[2:] {
		name := filepath.Join(f.root, files[0])
		require.NoError(f, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(f, os.WriteFile(name, []byte(files[1]), 0o666))
	}
}

func (f fixture) git(args ...string) {
	_, err := git(f.Context(), f.root, nil, append([]string{"-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgSign=false"}, args...)...)
	require.NoError(f, err)
}

func (f fixture) commit() {
	f.git("add", ".")
	f.git("commit", "-m", "change")
}

func (f fixture) copy(gowork string) Pair {
	repo, err := Open(f.Context(), f.root)
	require.NoError(f, err)
	scratch, err := filepath.EvalSymlinks(f.TempDir())
	require.NoError(f, err)
	p, err := repo.Copy(f.Context(), repo.Head(f.Context()), gowork, scratch)
	require.NoError(f, err)
	return p
}

// texts returns a file of the base and of the head, with "" for none.
func texts(p Pair, name string) [2]string {
	base, _ := os.ReadFile(filepath.Join(p.Base.Root(), name))
	head, _ := os.ReadFile(filepath.Join(p.Head.Root(), name))
	return [2]string{string(base), string(head)}
}

func TestCopy(t *testing.T) {
	f := newFixture(t, "edited", "old", "deleted", "old", "é ü/exported", "old", ".gitignore", "gen/", ".gitattributes", "* export-ignore")
	f.write("edited", "new", "untracked", "new", "gen/code", "generated")
	require.NoError(t, os.Remove(filepath.Join(f.root, "deleted")))
	p := f.copy("")
	for name, want := range map[string][2]string{
		"edited": {"old", "new"}, "deleted": {"old", ""}, "untracked": {"", "new"},
		"é ü/exported": {"old", "old"}, "gen/code": {"generated", "generated"},
	} {
		assert.Equal(t, want, texts(p, name), name)
	}

	require.NoError(t, p.BaseAsHead(func(base Tree) {
		assert.Equal(t, p.Head.Root(), base.Root())
		assert.Equal(t, [2]string{"new", "old"}, texts(p, "edited"))
	}))
	assert.Equal(t, [2]string{"old", "new"}, texts(p, "edited"))
}

func TestSubmoduleIsAtItsPinnedCommit(t *testing.T) {
	f := newFixture(t, "a", "")
	sub := fixture{t, filepath.Join(f.root, "sub")}.init("file", "old")
	f.commit()
	sub.write("file", "new")
	sub.commit()
	assert.Equal(t, [2]string{"old", "new"}, texts(f.copy(""), "sub/file"))
}

func TestPathsLeadWhereTheyDid(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("symbolic links need a privilege")
	}
	f := newFixture(t, "in/data", "old")
	f.write("../out/data", "outside", "go.mod", "module m\r\nreplace a => ../out\r\nreplace b => "+f.root+"/in\r\nreplace c => c v1.0.0\r\n")
	require.NoError(t, os.Symlink("../out/data", filepath.Join(f.root, "outward")))
	require.NoError(t, os.Symlink(filepath.Join(f.root, "in", "data"), filepath.Join(f.root, "inward")))
	f.commit()
	f.write("in/data", "new")

	p := f.copy("")
	assert.Equal(t, [2]string{"outside", "outside"}, texts(p, "outward"))
	assert.Equal(t, [2]string{"old", "new"}, texts(p, "inward"))
	for _, text := range texts(p, "go.mod") {
		assert.Equal(t, "module m\n\nreplace a => "+filepath.Dir(f.root)+"/out\n\nreplace b => ./in\n\nreplace c => c v1.0.0\n", text)
	}
	assert.Equal(t, "./in/...", p.Head.Pattern(f.root+"/in/..."))
}

func TestWorkspaceFromOutsideGoesToBothSides(t *testing.T) {
	f := newFixture(t, "go.mod", "module m")
	f.write("../go.work", "use ./repo\nuse ./repo/added\n", "added/go.mod", "module added")
	p := f.copy(filepath.Join(filepath.Dir(f.root), "go.work"))
	assert.Equal(t, [2]string{"use ./src\n", "use ./src\n\nuse ./src/added\n"}, texts(p, "../go.work"))
	assert.Equal(t, []string{"GOWORK=" + filepath.Join(p.Base.top, "go.work")}, p.Base.Env())
}

func TestSameTestdata(t *testing.T) {
	f := newFixture(t, "a/testdata/x", "old", "a/below/y", "", "b/testdata/x", "old")
	f.write("a/testdata/x", "new")
	p := f.copy("")
	for dir, want := range map[string]bool{"a": false, "a/below": false, "b": true, ".": true} {
		assert.Equal(t, want, p.SameTestdata(filepath.Join(p.Head.Root(), dir)), dir)
	}
}
