package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfvet/perfvet/internal/run/proc"
)

//go:embed testdata/suite
var suite embed.FS

// A repo is the folder of a git repository.
type repo string

// settings are the constants of the suite that a change alters.
type settings struct {
	rounds             float64 // how many times an operation does its task
	nap, stride, locks int
}

var baseline = settings{rounds: 40, nap: 1, stride: 3, locks: 64}

// create commits the suite.
func (r repo) create(ctx context.Context) error {
	files, _ := fs.Sub(suite, "testdata/suite") // the name is valid
	err := errors.Join(
		os.CopyFS(string(r), files),
		os.WriteFile(filepath.Join(string(r), "go.mod"), []byte("module example.com/work\n\ngo 1.26\n"), 0o666),
		r.write(baseline, 0))
	for _, command := range []string{"init", "add .", "-c user.name=calibrate -c user.email=calibrate@example.com -c commit.gpgSign=false commit -m suite"} {
		if err == nil {
			_, err = r.exec(ctx, append([]string{"git"}, strings.Fields(command)...)...)
		}
	}
	return err
}

// edit changes the settings. It also adds some initialisers, which move the rest
// of the code as any edit would, and leave no benchmark identical.
func (r repo) edit(s settings) error { return r.write(s, 1+rand.IntN(40)) }

func (r repo) write(s settings, initialisers int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "package work\n\nconst Rounds, NapTime, Stride, Locks = %v, %d, %d, %d\n\nvar Hooks []func(string) string\n", s.rounds, s.nap, s.stride, s.locks)
	for i := range initialisers {
		fmt.Fprintf(&b, "\nfunc init() { Hooks = append(Hooks, func(s string) string { return s + \"%d\" }) }\n", i)
	}
	return os.WriteFile(filepath.Join(string(r), "change.go"), []byte(b.String()), 0o666)
}

func (r repo) exec(ctx context.Context, command ...string) ([]byte, error) {
	out, err := proc.Command(ctx, string(r), nil, command[0], command[1:]...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, out)
	}
	return out, nil
}

// clone makes r a clone of another repository, at one of its revisions.
func (r repo) clone(ctx context.Context, from repo, revision string) error {
	commit, err := from.exec(ctx, "git", "rev-parse", revision)
	if err != nil {
		return err
	}
	if _, err := repo("").exec(ctx, "git", "clone", "--shared", "--no-checkout", "--", string(from), string(r)); err != nil {
		return err
	}
	_, err = r.exec(ctx, "git", "checkout", "--detach", strings.TrimSpace(string(commit)))
	return err
}
