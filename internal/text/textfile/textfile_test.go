package textfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRead(t *testing.T) {
	name := filepath.Join(t.TempDir(), "text")
	for _, saved := range []string{"ab", "\xef\xbb\xbfab", "\xff\xfea\x00b\x00"} {
		require.NoError(t, os.WriteFile(name, []byte(saved), 0o666))
		text, err := Read(name, 2)
		require.NoError(t, err)
		assert.Equal(t, "ab", string(text))
		_, err = Read(name, 1)
		assert.ErrorContains(t, err, "limit of 1 B")
	}
}
