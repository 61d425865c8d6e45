package dataset

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"golang.org/x/perf/benchfmt"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// maxSettings bounds the configuration keys in force at once.
const maxSettings = 64

var (
	configLine = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:]*):(?:[ \t]+(.*))?$`)
	// resultLike and noteLike find what the format does not see, since the line starts wrongly.
	resultLike = regexp.MustCompile(`(?i:Benchmark)\S*\s+\d+\s+[\d.]+\s+\S`)
	noteLike   = regexp.MustCompile(`(?i:perftest)\s*\{"version"`)
	colourCode = regexp.MustCompile(`\x1b\[[\d;]*m`)
	fullName   = regexp.MustCompile(`^Benchmark\S*$`)
	prose      = regexp.MustCompile(`^Benchmark(s|ing|ed)?:?\s+\pL`)

	// chatter is what go and the runtime print in the shape of a configuration line.
	chatter = []string{"go", "coverage", "testing", "fuzz", "panic", "signal", "runtime", "warning", "error"}
)

// A stream is text in the Go benchmark format, with perftest's notes.
type stream struct {
	*reader
	src *source

	config  map[string]string
	env     *Env // of config, or nil if that has changed
	started bool // a result has come since the cpu line

	// The last result waits for its note, which can put it under another commit.
	pending    *Run
	pendingKey benchmarkKey
}

func newStream(r *reader, src *source, pkg string) *stream {
	return &stream{reader: r, src: src, config: map[string]string{"pkg": pkg}}
}

func (s *stream) unreadable(reason string, line []byte) {
	s.Unreadable.add(s.src.problem(reason, line))
}

// text reads one line, which may hold several that end in a carriage return.
func (s *stream) text(text []byte) {
	// A CI log has colours, and text copied from a web page has no-break spaces.
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = colourCode.ReplaceAll(text, nil)
	}
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	text = bytes.TrimPrefix(text, []byte("\ufeff")) // where one file was appended to another
	for line := range bytes.SplitSeq(text, []byte("\r")) {
		if line = bytes.TrimRight(line, " \t\n"); len(line) > 0 {
			s.line(line)
		}
	}
}

func (s *stream) line(line []byte) {
	switch note, isNote, err := results.ParseNote(line); {
	case err != nil:
		s.unreadable(err.Error(), line)
	case isNote && !fullName.MatchString(note.Name):
		s.unreadable("perftest note names no benchmark", line)
	case isNote:
		s.note(note)
	case bytes.Contains(line, []byte("--- FAIL: ")), bytes.HasPrefix(line, []byte("FAIL\t")):
		s.Failed.add(s.src.problem("go test reported a failure", line))
	case bytes.HasPrefix(line, []byte("Benchmark")):
		s.result(line)
	case resultLike.Match(line):
		s.unreadable(`a result must start its line with "Benchmark"`, line)
	case noteLike.Match(line):
		s.unreadable(`a note must start its line with "# perftest"`, line)
	default:
		if m := configLine.FindSubmatch(line); m != nil {
			s.configure(string(m[1]), string(m[2]), line)
		}
	}
}

func (s *stream) configure(key, value string, line []byte) {
	switch {
	case slices.Contains(chatter, key):
		return
	case value == "":
		delete(s.config, key)
	case len(s.config) >= maxSettings && s.config[key] == "":
		s.unreadable(fmt.Sprintf("more than the limit of %d configuration keys", maxSettings), line)
	default:
		s.config[key] = value
	}
	// A machine that cannot name its processor prints no cpu line, and must
	// not inherit one from output that was pasted above its own.
	if key == "goos" && s.started {
		delete(s.config, "cpu")
	}
	s.started = s.started && key != "cpu"
	s.env = nil
}

// currentEnv returns the one Env that stands for the configuration in force.
func (s *stream) currentEnv() *Env {
	if s.env != nil {
		return s.env
	}
	c := s.config
	env := &Env{Machine: Machine{OS: c["goos"], Arch: c["goarch"], CPU: c["cpu"]}, Package: c["pkg"]}
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if key != "goos" && key != "goarch" && key != "cpu" && key != "pkg" {
			env.Settings = append(env.Settings, Setting{key, c[key]})
		}
	}
	s.env = s.intern(env)
	return s.env
}

func (s *stream) result(line []byte) {
	s.flush()
	s.format.Reset(bytes.NewReader(line), "")
	if !s.format.Scan() { // a name alone, as -v prints it, is no fault
		if s.format.Err() != nil {
			s.unreadable("longer than the limit of 64 KiB for a result", line)
		}
		return
	}
	switch rec := s.format.Result().(type) {
	case *benchfmt.SyntaxError:
		if !prose.Match(line) {
			s.unreadable(rec.Msg, line)
		}
	case *benchfmt.Result:
		run := &Run{Iterations: rec.Iters, Values: s.values(rec, line)}
		if len(run.Values) > 0 {
			s.Results++
			s.started = true
			s.pending, s.pendingKey = run, benchmarkKey{src: s.src, env: s.currentEnv(), name: "Benchmark" + string(rec.Name)}
		}
	}
}

// values returns a result's figures in the units in which they were written.
func (s *stream) values(rec *benchfmt.Result, line []byte) []results.Value {
	values := make([]results.Value, 0, len(rec.Values))
	fault := ""
	for _, v := range rec.Values {
		if v.OrigUnit != "" {
			v.Value, v.Unit = v.OrigValue, v.OrigUnit
		}
		if s.units[v.Unit] == "" {
			s.units[v.Unit] = v.Unit
		}
		switch {
		case math.IsNaN(v.Value) || math.IsInf(v.Value, 0):
			fault = fmt.Sprintf("%v %s is left out", v.Value, v.Unit)
		case slices.ContainsFunc(values, func(w results.Value) bool { return w.Unit == v.Unit }):
			fault = fmt.Sprintf("a second figure in %s is left out", v.Unit)
		default:
			values = append(values, results.Value{Value: v.Value, Unit: s.units[v.Unit]})
		}
	}
	if fault != "" {
		s.unreadable(fault, line)
	}
	return values
}

// note completes the pending result. A note that has lost its line still counts for its verdicts.
func (s *stream) note(n results.Note) {
	if s.pending == nil || s.pendingKey.name != n.Name {
		s.flush()
		s.pending, s.pendingKey = &Run{}, benchmarkKey{src: s.src, env: s.currentEnv(), name: n.Name}
	}
	s.pending.Note, s.pendingKey.commit = &n, n.Commit
	s.flush()
}

func (s *stream) flush() {
	if s.pending == nil {
		return
	}
	key := s.pendingKey
	b := s.benchmarks[key]
	if b == nil {
		b = &Benchmark{Env: key.env, Name: key.name, Commit: key.commit}
		s.benchmarks[key] = b
		s.Benchmarks = append(s.Benchmarks, b)
	}
	b.add(*s.pending, s.src.dir)
	s.pending = nil
}
