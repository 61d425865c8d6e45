package gocmd

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/run/proc"
)

// built is set by the linker in each binary that [Go.BuildTest] makes.
var built string

const builtFlag = "-X=github.com/perfvet/perfvet/internal/run/gocmd.built=true"

// Built reports whether [Go.BuildTest] made the running binary, through an
// overlay that no later build can repeat.
func Built() bool { return built != "" }

// A BuildID is what the go command stamps on an executable: hashes of the
// link's inputs, of the inputs of package main and of its compiled form. The
// link's inputs are its flags and the compiled form of every package.
type BuildID struct{ link, mainInputs, main string }

// ReadBuildID returns the build ID of an executable.
func ReadBuildID(executable string) (BuildID, error) {
	f, err := os.Open(executable)
	if err != nil {
		return BuildID{}, err
	}
	defer f.Close()
	// It is in an ELF note or at the start of the code, which only headers precede.
	head, err := io.ReadAll(io.LimitReader(f, 1<<20))
	if err != nil {
		return BuildID{}, err
	}
	m := regexp.MustCompile(`Go(?:\x00\x00| build ID: ")([\w-]{20})/([\w-]{20})/([\w-]{20})/`).FindSubmatch(head)
	if m == nil {
		return BuildID{}, errors.New("it has no build ID: drop -buildid from -ldflags")
	}
	return BuildID{string(m[1]), string(m[2]), string(m[3])}, nil
}

// Links reports whether "go test" with these further flags would link the test
// binary of pkg from the same inputs as the binary with the given ID. With -n
// among the flags it builds nothing, and says no unless the build cache holds
// every package.
//
// The generated package main is left out of the comparison. It only lists the
// tests and, under -coverpkg, packages that depend on what else go test was given.
func (g *Go) Links(ctx context.Context, id BuildID, pkg string, flags ...string) (bool, error) {
	args := slices.Concat([]string{"test", "-vet=off"}, g.Flags, flags)
	if g.LDFlags != "" {
		args = append(args, "-ldflags="+g.LDFlags)
	}
	if g.userOverlayFile != "" {
		args = append(args, "-overlay="+g.userOverlayFile)
	}
	// See "go help cache".
	env := append(slices.Clip(g.Env), "GODEBUG="+os.Getenv("GODEBUG")+",gocachehash=1")
	out, err := proc.Command(ctx, g.Dir, env, g.Command, append(args, pkg)...).CombinedOutput()
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	inputs := hashInputs(string(out), "link "+pkg+".test")
	if len(inputs) == 0 && err != nil {
		return false, nil //nolint:nilerr // the source does not build, as the binary's did
	}
	// packagefile example.com/m.test=COMPILED
	// packagemain INPUTS/COMPILED
	mainFile := "packagefile " + pkg + ".test="
	i := slices.IndexFunc(inputs, func(line string) bool { return strings.HasPrefix(line, mainFile) })
	if i < 0 || i+1 == len(inputs) || !strings.HasPrefix(inputs[i+1], "packagemain ") {
		return false, fmt.Errorf("%s does not show the inputs of a link in a form that this release of perfvet knows", g.GOVERSION)
	}
	inputs[i] = mainFile + id.main + "\n"
	inputs[i+1] = "packagemain " + id.mainInputs + "/" + id.main + "\n"
	sum := sha256.Sum256([]byte(strings.Join(inputs, "")))
	return base64.RawURLEncoding.EncodeToString(sum[:15]) == id.link, nil
}

// hashInputs returns what the go command first wrote to the named hash:
//
//	HASH[name]
//	HASH[name]: "an input"
//	HASH[name]: 7d4abcaf
func hashInputs(output, name string) (inputs []string) {
	for line := range strings.Lines(output) {
		quoted, ok := strings.CutPrefix(line, "HASH["+name+"]: ")
		if !ok {
			continue
		}
		input, err := strconv.Unquote(strings.TrimSpace(quoted))
		if err != nil {
			break // the sum
		}
		inputs = append(inputs, input)
	}
	return inputs
}
