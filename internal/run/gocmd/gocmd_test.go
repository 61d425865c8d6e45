package gocmd

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestFlagsSurviveJoining(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		flags := rapid.SliceOfN(rapid.StringMatching(`-[a-z]+=([a-z ']*|[a-z "]*)`), 1, 4).Draw(t, "flags")
		assert.Equal(t, flags, splitFlags(joinFlags(flags)))
	})
}

func TestReplaceKeepsOtherVersions(t *testing.T) {
	name := filepath.Join(t.TempDir(), "go.mod")
	require.NoError(t, os.WriteFile(name, []byte("module m\r\nreplace a.com/x => b.com/fork v1.2.0\r\n"), 0o666))
	tool := &Go{Settings: Settings{GOMOD: name}}
	_, data, err := tool.replace([]Module{{Path: "a.com/x", Version: "v1.0.0", Dir: "./mirror"}})
	require.NoError(t, err)
	f, err := modfile.Parse(name, data, nil)
	require.NoError(t, err)
	var got []string
	for _, r := range f.Replace {
		got = append(got, r.Old.String()+" "+r.New.String())
	}
	assert.Equal(t, []string{"a.com/x b.com/fork@v1.2.0", "a.com/x@v1.0.0 ./mirror"}, got)
}

func TestFlagsThatABuildAddsToAreTakenOver(t *testing.T) {
	goflags := `GOFLAGS=-mod=mod -cover -ldflags=-s "--ldflags=-X 'a.b=c d'" -tags=a`
	g, err := Find(t.Context(), Config{Env: []string{goflags}, Flags: Tags("b")})
	require.NoError(t, err)
	assert.Equal(t, "-X 'a.b=c d'", g.LDFlags)
	assert.Contains(t, g.Env, "GOFLAGS= -mod=readonly -tags=a")
	assert.Equal(t, []string{"-tags=b"}, g.Flags)
}
