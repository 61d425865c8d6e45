package perftest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/run/host"
)

type settings struct {
	out     string // absolute, or empty
	strict  bool
	profile string // cold, warm or empty

	instructions string // the file in which perfvet compare wants a benchmark's instructions
}

// readSettings is called in each test, not at start-up, so that go test's cache
// takes the variables into account.
func readSettings() (s settings, err error) {
	if v := os.Getenv("PERFTEST_STRICT"); v != "" {
		if s.strict, err = strconv.ParseBool(strings.TrimSpace(v)); err != nil {
			return s, fmt.Errorf("PERFTEST_STRICT is %q, want 1 or 0", v)
		}
	}
	s.profile = strings.ToLower(strings.TrimSpace(os.Getenv("PERFTEST_PROFILE")))
	if s.profile != "" && s.profile != "cold" && s.profile != "warm" {
		return s, fmt.Errorf("PERFTEST_PROFILE is %q, want cold or warm", s.profile)
	}
	s.instructions = os.Getenv("PERFTEST_INSTRUCTIONS")
	if s.out = os.Getenv("PERFTEST_OUT"); s.out == "" {
		return s, nil
	}
	// go test runs each package in its own folder, and all should share one.
	if !filepath.IsAbs(s.out) {
		s.out = filepath.Join(host.ModuleRoot(), s.out)
	}
	if err := checkWritable(s.out); err != nil {
		return s, fmt.Errorf("cannot write to PERFTEST_OUT (%s): %w", s.out, err)
	}
	return s, nil
}

func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}
