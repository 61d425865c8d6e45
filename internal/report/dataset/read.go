package dataset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"

	"github.com/perfvet/perfvet/internal/text/textfile"
)

// maxLine bounds a line of input. A longer one is skipped as unreadable.
const maxLine = 1 << 20

// Read reads each input: a file, a folder with all the text files below it,
// or "-" for stdin. Below an input it passes over hidden names, and the
// paths that skip returns for each folder. A file that is reached twice is read
// once, and the order of the inputs does not matter.
func Read(ctx context.Context, inputs []string, stdin io.Reader, skip func(dir string) []string) (*Set, error) {
	r := &reader{
		envs: map[string]*Env{}, benchmarks: map[benchmarkKey]*Benchmark{}, units: map[string]string{},
		seen: map[string]bool{}, lines: bufio.NewReaderSize(nil, maxLine),
	}
	for _, input := range slices.Compact(slices.Sorted(slices.Values(inputs))) {
		var err error
		if input == "-" {
			err = r.readText(ctx, source{file: "standard input", path: "standard input", short: "standard input", dir: "."}, stdin)
		} else {
			err = r.readPath(ctx, input, skip)
		}
		if err != nil {
			return nil, err
		}
	}
	r.labelFiles()
	for _, b := range r.Benchmarks {
		if len(b.Runs) > 1 {
			b.stats = summarise(b.Runs)
		}
	}
	slices.SortFunc(r.Benchmarks, compareBenchmarks)
	set := r.Set // a copy, so that the reader's indexes can be freed
	return &set, nil
}

// A reader is a Set under way.
type reader struct {
	Set
	envs       map[string]*Env
	benchmarks map[benchmarkKey]*Benchmark
	units      map[string]string // interned
	seen       map[string]bool   // files, by real path

	lines  *bufio.Reader
	format benchfmt.Reader
}

type benchmarkKey struct {
	src          *source
	env          *Env
	name, commit string
}

// intern returns the one Env that stands for env's configuration.
func (r *reader) intern(env *Env) *Env {
	id := fmt.Sprintf("%q", *env)
	if r.envs[id] == nil {
		r.envs[id] = env
	}
	return r.envs[id]
}

// A source is a file being read, and the line reached in it.
type source struct {
	file, short string // as in a Problem
	path        string // absolute
	dir         string
	line        int
}

func (s *source) problem(reason string, line []byte) Problem {
	const shown = 100
	text := strings.Join(strings.Fields(string(line[:min(len(line), 2*shown)])), " ")
	if len(text) > shown {
		text = strings.ToValidUTF8(text[:shown], "") + "…"
	}
	return Problem{File: s.file, Short: s.short, Line: s.line, Reason: reason, Text: text}
}

var errBinary = errors.New("not a text file")

func (r *reader) readPath(ctx context.Context, input string, skip func(string) []string) error {
	info, err := os.Stat(input)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.readFile(ctx, input, filepath.Base(input))
	}
	// The trailing separator makes the walk enter an input that is a link to a folder.
	root := filepath.Clean(input) + string(filepath.Separator)
	skipped := map[string]bool{}
	return filepath.WalkDir(root, func(name string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch hidden := name != root && strings.HasPrefix(d.Name(), "."); {
		case hidden && d.IsDir():
			return fs.SkipDir
		case hidden || skipped[name]:
			return nil
		case d.IsDir():
			for _, path := range skip(name) {
				skipped[path] = true
			}
			return nil
		}
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			return err
		}
		below, err := filepath.Rel(root, name)
		if err != nil {
			return err
		}
		// Profiles lie beside results.
		if err := r.readFile(ctx, name, filepath.ToSlash(below)); !errors.Is(err, errBinary) {
			return err
		}
		return nil
	})
}

func (r *reader) readFile(ctx context.Context, name, short string) error {
	abs, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	resolved := abs
	if target, err := filepath.EvalSymlinks(resolved); err == nil { // a pipe has no target
		resolved = target
	}
	if r.seen[resolved] {
		return nil
	}
	r.seen[resolved] = true
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return r.readText(ctx, source{file: name, path: abs, short: short, dir: filepath.Dir(name)}, f)
}

func (r *reader) readText(ctx context.Context, src source, text io.Reader) error {
	r.lines.Reset(textfile.Decode(text))
	// Profiles, archives and programs all have a NUL among their first bytes.
	if start, _ := r.lines.Peek(16); bytes.IndexByte(start, 0) >= 0 {
		return fmt.Errorf("%s: %w", src.file, errBinary)
	}
	before := r.Results
	out := newOutput(r, &src)
	for ctx.Err() == nil {
		line, err := r.lines.ReadSlice('\n')
		src.line++
		if errors.Is(err, bufio.ErrBufferFull) {
			r.Unreadable.add(src.problem(tooLong, line))
			for line = nil; errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil; {
				_, err = r.lines.ReadSlice('\n')
			}
		}
		out.line(line)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("%s: %w", src.file, err)
		}
	}
	out.close()
	if r.Results == before {
		r.Empty.add(Problem{File: src.file, Short: src.short, Reason: "no results"})
	}
	return ctx.Err()
}

const tooLong = "longer than the limit of 1 MiB"
