package child

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
	"github.com/perfvet/perfvet/perftest/internal/episode"
)

func TestAssignmentSurvivesTheEnvironment(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := Assignment{
			Test: rapid.String().Draw(t, "test"), Arm: rapid.IntMin(0).Draw(t, "arm"), Mode: episode.Mode(rapid.Byte().Draw(t, "mode")),
			Limit: time.Duration(rapid.Int64().Draw(t, "limit")), replies: rapid.String().Draw(t, "file"),
			Phase: rapid.String().Draw(t, "phase"), Site: rapid.String().Draw(t, "site"), Slack: time.Duration(rapid.Int64().Draw(t, "slack")),
			Watch: append([]int(nil), rapid.SliceOf(rapid.IntMin(0)).Draw(t, "watch")...),
		}
		require.NotContains(t, want.encode(), "\x00")
		got, ok := decode(want.encode())
		require.True(t, ok)
		require.Equal(t, want, got)
	})
	for _, s := range []string{"", "1", `"a" "b" x`} {
		_, ok := decode(s)
		assert.False(t, ok, s)
	}
}

func TestTidyKeepsWhatTheUserCaused(t *testing.T) {
	assert.Equal(t, "panic: boom\nexample.com/p.f()\n\t/p/f.go:3 +0x1", tidy(`--- FAIL: TestX (0.00s)
panic: boom
testing.tRunner.func1()
	/go/src/testing/testing.go:1 +0x1
example.com/p.f()
	/p/f.go:3 +0x1
coverage: 50% of statements
FAIL
`))
}
