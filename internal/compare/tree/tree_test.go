package tree

import (
	"cmp"
	"errors"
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

func (f fixture) link(name, target string) {
	if runtime.GOOS == "windows" {
		f.Skip("symbolic links need a privilege")
	}
	require.NoError(f, os.Symlink(target, filepath.Join(f.root, name)))
}

// try copies a revision, HEAD unless o names one, and the working tree.
func (f fixture) try(o Options) (*Pair, error) {
	repo, err := Open(f.Context(), f.root)
	require.NoError(f, err)
	o.Commit, err = repo.Resolve(f.Context(), cmp.Or(o.Commit, "HEAD"))
	require.NoError(f, err)
	o.Scratch, err = filepath.EvalSymlinks(f.TempDir())
	require.NoError(f, err)
	return repo.Copy(f.Context(), o)
}

func (f fixture) copy(o Options) *Pair {
	p, err := f.try(o)
	require.NoError(f, err)
	return p
}

// texts returns a file of the base and of the head, with "" for none.
func texts(p *Pair, name string) [2]string {
	base, _ := os.ReadFile(filepath.Join(p.Base.Root(), name))
	head, _ := os.ReadFile(filepath.Join(p.Head.Root(), name))
	return [2]string{string(base), string(head)}
}

func TestCopy(t *testing.T) {
	f := newFixture(t, "edited", "old", "deleted", "old", "é ü/exported", "old", ".gitignore", "gen/", ".gitattributes", "* export-ignore")
	f.write("edited", "new", "untracked", "new", "gen/code", "generated")
	require.NoError(t, os.Remove(filepath.Join(f.root, "deleted")))
	p := f.copy(Options{})
	for name, want := range map[string][2]string{
		"edited": {"old", "new"}, "deleted": {"old", ""}, "untracked": {"", "new"},
		"é ü/exported": {"old", "old"}, "gen/code": {"generated", "generated"},
	} {
		assert.Equal(t, want, texts(p, name), name)
	}
	for name, want := range map[string]bool{"gen/code": true, "gen": false, "untracked": false} {
		_, ignored := p.Ignored(filepath.Join(p.Head.Root(), name))
		assert.Equal(t, want, ignored, name)
	}
}

func TestSubmoduleIsAtItsPinnedCommit(t *testing.T) {
	f := newFixture(t, "a", "")
	sub := fixture{t, filepath.Join(f.root, "sub")}.init("file", "old")
	f.commit()
	sub.write("file", "new")
	sub.commit()
	assert.Equal(t, [2]string{"old", "new"}, texts(f.copy(Options{}), "sub/file"))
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

	p := f.copy(Options{})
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
	p := f.copy(Options{GoWork: filepath.Join(filepath.Dir(f.root), "go.work")})
	assert.Equal(t, [2]string{"use ./src\n", "use ./src\n\nuse ./src/added\n"}, texts(p, "../go.work"))
	assert.Equal(t, []string{"GOWORK=" + filepath.Join(p.Base.top, "go.work")}, p.Base.Env())
}

func TestNoWriteInACopyReachesTheOriginals(t *testing.T) {
	f := newFixture(t, ".gitignore", "cache/", "in/data", "mine")
	f.write("cache/data", "mine", "../out/data", "mine", "../far/data", "mine")
	f.link("outward", "../out")
	f.link("cache/absolute", filepath.Join(f.root, "in"))
	f.link("../out/back", "../repo/in")
	f.link("../out/further", "../far")
	f.link("../far/round", "../out")
	f.link("dangling", "../out/new")
	f.commit()
	t.Setenv("WORKSPACE", f.root)

	p := f.copy(Options{})
	for _, name := range []string{"cache/data", "outward/data", "cache/absolute/data", "outward/back/data", "outward/further/data", "outward/further/round/data"} {
		assert.NotContains(t, texts(p, name), "", name)
		for _, side := range []Tree{p.Base, p.Head} {
			require.NoError(t, os.WriteFile(filepath.Join(side.Root(), name), []byte("spoilt"), 0o666))
			require.NoError(t, os.WriteFile(filepath.Join(side.Root(), "dangling"), nil, 0o666))
		}
		text, err := os.ReadFile(filepath.Join(f.root, name))
		require.NoError(t, err)
		assert.Equal(t, "mine", string(text), name)
	}
	assert.NoFileExists(t, filepath.Join(f.root, "../out/new"))
	assert.Contains(t, p.Base.RunEnv(), "WORKSPACE="+p.Base.Root())
}

func TestWhatCannotBeCopiedIsRefusedByName(t *testing.T) {
	old := limit
	t.Cleanup(func() { limit = old })
	limit.files = 5
	f := newFixture(t, ".gitignore", "big/\nsmall/")
	f.write("big/1", "", "big/2", "", "big/3", "", "small/1", "")
	_, err := f.try(Options{})
	require.ErrorContains(t, err, "add -omit big")

	f.link("up", "..")
	f.commit()
	omit := []string{filepath.Join(f.root, "big")}
	_, err = f.try(Options{Omit: omit})
	require.ErrorContains(t, err, "add -omit up")

	p := f.copy(Options{Omit: append(omit, filepath.Join(f.root, "up"))})
	assert.NoDirExists(t, filepath.Join(p.Base.Root(), "big"))
	assert.FileExists(t, filepath.Join(p.Base.Root(), "small/1"))
}

func TestMovedOrRemovedSubmodule(t *testing.T) {
	f := newFixture(t, "a", "")
	fixture{t, filepath.Join(f.root, "../sub")}.init("file", "old")
	f.git("-c", "protocol.file.allow=always", "submodule", "add", "../sub", "third")
	f.commit()
	f.git("mv", "third", "lib")
	f.commit()
	p := f.copy(Options{Commit: "HEAD^"})
	assert.Equal(t, [2]string{"old", ""}, texts(p, "third/file"))
	assert.Equal(t, [2]string{"", "old"}, texts(p, "lib/file"))

	f.git("rm", "lib")
	assert.Equal(t, [2]string{"old", ""}, texts(f.copy(Options{}), "lib/file"))
	require.NoError(t, os.RemoveAll(filepath.Join(f.root, ".git/modules")))
	assert.Equal(t, []string{filepath.Join(f.root, "lib")}, f.copy(Options{}).Lacks)
}

func TestSparseCheckoutIsSparseOnBothSides(t *testing.T) {
	f := newFixture(t, "a/kept", "x", "a/deleted", "x", "b/kept", "x", "b/deleted", "x")
	f.git("rm", "a/deleted", "b/deleted")
	f.commit()
	f.git("sparse-checkout", "set", "a")
	diff, err := f.copy(Options{Commit: "HEAD^"}).Diff()
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.FromSlash("src/a/deleted")}, diff.Names())
}

func TestLFSContentsAreFetchedOnlyWhereTheWorkingTreeHasThem(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\n"
	f := newFixture(t, "video.bin", pointer+"video", "data.bin", pointer+"data", "moved.bin", pointer+"moved", ".gitattributes", "*.bin filter=lfs")
	f.git("config", "filter.lfs.smudge", `if [ -n "$GIT_LFS_SKIP_SMUDGE" ]; then cat; else tail -n 1; fi`)
	require.NoError(t, os.Remove(filepath.Join(f.root, "moved.bin")))
	assert.Equal(t, [2]string{pointer + "moved", ""}, texts(f.copy(Options{}), "moved.bin"))

	f.write("data.bin", "new data")
	p := f.copy(Options{})
	assert.Equal(t, [2]string{pointer + "video", pointer + "video"}, texts(p, "video.bin"))
	assert.Equal(t, [2]string{"data", "new data"}, texts(p, "data.bin"))
	assert.Equal(t, [2]string{"moved", ""}, texts(p, "moved.bin"))
}

func TestDiff(t *testing.T) {
	f := newFixture(t, "a/edited", "old", "a/same", "x", "b/same", "x", "c/same", "x", "c/deleted", "x")
	f.link("linked", "a/edited")
	f.link("turned", "b")
	f.link("chain", "turned")
	f.commit()
	f.write("a/edited", "new")
	require.NoError(t, errors.Join(os.Remove(filepath.Join(f.root, "c/deleted")), os.Remove(filepath.Join(f.root, "turned"))))
	f.link("turned", "a")
	p := f.copy(Options{})
	diff, err := p.Diff()
	require.NoError(t, err)
	for name, want := range map[string]bool{
		"a/edited": true, "linked": true, "c/deleted": true, "chain/same": true,
		"a/same": false, "b": false, "c": false, "nowhere": false,
	} {
		assert.Equal(t, want, diff.Has(filepath.Join(p.Head.Root(), name)), name)
	}
	assert.True(t, diff.Has(filepath.Join(f.root, "a/edited")), "named in the user's own tree")
	assert.True(t, diff.HasOrHolds(filepath.Join(p.Head.Root(), "c")))
	assert.False(t, diff.HasOrHolds(filepath.Join(p.Head.Root(), "b")))
}
