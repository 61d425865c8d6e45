package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed testdata/suite
var suite embed.FS

// A repo is the folder of a scratch repository that holds the suite.
type repo string

func (r repo) path(elem ...string) string { return filepath.Join(string(r), filepath.Join(elem...)) }

// newRepo commits the suite, and builds its test binary for benchstat's base.
func newRepo(ctx context.Context) (repo, error) {
	dir, err := os.MkdirTemp("", "calibrate")
	if err != nil {
		return "", err
	}
	r := repo(dir)
	files, _ := fs.Sub(suite, "testdata/suite") // the name is valid
	err = errors.Join(
		os.CopyFS(dir, files),
		os.WriteFile(r.path("go.mod"), []byte("module example.com/work\n\ngo 1.26\n"), 0o666),
		r.write(baseRounds, 0))
	for _, command := range [][]string{
		{"git", "init"},
		{"git", "add", "."},
		{"git", "-c", "user.name=calibrate", "-c", "user.email=calibrate@example.com", "commit", "-m", "Add the suite"},
		{"go", "test", "-c", "-o", r.path(".git", "base.exe")},
	} {
		if err == nil {
			_, err = r.exec(ctx, command...)
		}
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return r, nil
}

// baseRounds is how many times an operation does its task at the base.
const baseRounds = 10

// change makes each operation dearer by so many percent. It also adds some
// functions that no benchmark calls, which moves the rest as any edit would.
func (r repo) change(rise int) error { return r.write(baseRounds*(100+rise)/100, 1+rand.IntN(40)) }

func (r repo) write(rounds, unused int) error {
	var b strings.Builder
	fmt.Fprintf(&b, "package work\n\nconst Rounds = %d\n\nvar Hooks []func(string) string\n", rounds)
	for i := range unused {
		fmt.Fprintf(&b, "\nfunc init() { Hooks = append(Hooks, func(s string) string { return s + \"%d\" }) }\n", i)
	}
	return os.WriteFile(r.path("change.go"), []byte(b.String()), 0o666)
}

func (r repo) exec(ctx context.Context, command ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = string(r)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, out)
	}
	return out, nil
}
