package instrument

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

var errOtherCode = errors.New("a second build would not be of the code under test. " +
	"Either the source has changed since this test was built: build it again. " +
	"Or it was built with a flag that the go command does not record " +
	"(-overlay, -modfile, -toolexec, a repeated -gcflags, or -ldflags under -trimpath): give that flag in GOFLAGS")

// prove checks that the source and settings that s builds from are those of the
// running binary, by the hashes in its build ID. The caller holds s.mu.
func (s *Self) prove(ctx context.Context) error {
	stamps := s.test.stamps()
	// perfvet compare builds from copies of its own, with the settings that it passes on.
	if gocmd.Built() || slices.Equal(stamps, s.proved) {
		return nil
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	id, err := gocmd.ReadBuildID(executable)
	if err != nil {
		return fmt.Errorf("cannot tell what this test was built from: %w", err)
	}
	for _, c := range s.attempts() {
		same, err := s.test.tool.At(c.dir).Links(ctx, id, s.test.Package, c.flags...)
		if err != nil {
			return err
		}
		if same {
			s.proved = stamps
			return nil
		}
	}
	return errOtherCode
}

// attempts returns each of the commands in the forms that show its link.
func (s *Self) attempts() (attempts []command) {
	commands := s.commands()
	// The link differs as go test runs the binary or keeps it.
	for _, form := range [][]string{{"-n", "-count=1"}, {"-n", "-c"}} {
		for _, c := range commands {
			attempts = append(attempts, command{c.dir, slices.Concat(form, c.flags)})
		}
	}
	// A binary that was built elsewhere has nothing in the cache, and takes a real build.
	return append(attempts, command{commands[0].dir, append(commands[0].flags, "-c", "-o="+os.DevNull)})
}

// A command is where go test may have been run, and the flags that it was given
// beyond those that every second build has.
type command struct {
	dir   string
	flags []string
}

// commands returns the ways in which the binary may have been built, the
// likeliest first. Flags that hold package patterns depend on the folder that
// go test ran in and on the packages that it was given, and neither is recorded.
func (s *Self) commands() []command {
	var flags []string
	var unpatterned []debug.BuildSetting
	if s.origin.CoverMode != "" {
		flags = append(flags, "-covermode="+s.origin.CoverMode)
	}
	relative := len(s.origin.CoverPackages) > 0
	if relative {
		flags = append(flags, "-coverpkg="+strings.Join(s.origin.CoverPackages, ","))
	}
	for _, setting := range s.info.Settings {
		if setting.Key != "-gcflags" && setting.Key != "-asmflags" {
			continue
		}
		relative = true
		// With no pattern it applied to the packages named, as in go test -gcflags=-l ./...
		if strings.HasPrefix(setting.Value, "-") {
			unpatterned = append(unpatterned, setting)
		}
	}
	if !relative {
		return []command{{s.test.tool.Dir, flags}}
	}
	var commands []command
	for _, dir := range s.ancestors() {
		commands = append(commands, command{dir, flags})
		widened := slices.Clone(flags)
		for _, setting := range unpatterned {
			widened = append(widened, setting.Key+"="+s.below(dir)+"="+setting.Value)
		}
		if unpatterned != nil {
			commands = append(commands, command{dir, widened})
		}
	}
	return commands
}

// below returns the pattern for the packages that ./... names in dir. In a flag,
// ./... itself would also match other modules there.
func (s *Self) below(dir string) string {
	rel, err := filepath.Rel(filepath.Dir(s.test.tool.GOMOD), dir)
	if err != nil || !filepath.IsLocal(rel) {
		return "work"
	}
	return path.Join(s.info.Main.Path, filepath.ToSlash(rel), "...")
}

// ancestors returns the folders from the root of the workspace or the module down to the test's.
func (s *Self) ancestors() []string {
	tool := s.test.tool
	dirs := []string{tool.Dir}
	for _, file := range []string{tool.GOMOD, tool.GOWORK} {
		root := filepath.Dir(file)
		for filepath.IsAbs(file) && len(dirs[0]) > len(root) && strings.HasPrefix(dirs[0], root) {
			dirs = slices.Insert(dirs, 0, filepath.Dir(dirs[0]))
		}
	}
	return dirs
}
