package child

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/perfvet/perfvet/internal/run/host"
)

// TakeTurn waits until no other test of this user is timing anything. The
// system releases the lock if the process dies.
func TakeTurn() (done func(), err error) {
	done, err = lockedfile.MutexAt(filepath.Join(host.TempDir, fmt.Sprintf("perftest-%d.lock", os.Getuid()))).Lock()
	if err != nil {
		return nil, fmt.Errorf("taking the lock between timed runs: %w", err)
	}
	return done, nil
}
