package bench

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfvet/perfvet/internal/measure/results"
)

// A Transcript is what one run of a binary reported.
type Transcript struct {
	Entries []*Entry // in the order in which they started
	Err     error    // a failure that belongs to no one benchmark, as of TestMain
	Cut     bool     // the run ended before its benchmarks did
	Killed  bool     // it hung, or was interrupted
	CPU     string   // the processor's name, if known
	Wall    time.Duration
	Used    time.Duration // the process's CPU time
}

// An Entry is a benchmark or sub-benchmark that measured, skipped or failed.
type Entry struct {
	Name    string // without the -GOMAXPROCS suffix
	Result  Result
	Lines   int // how many results it gave, as under -count; Result is the last
	Skipped bool
	Err     error // why it failed, with what it printed

	ended bool
	log   excerpt
}

// A Result is a benchmark's line.
type Result struct {
	Suffix     string // such as -8
	Iterations int
	Values     []results.Value
}

// Value returns the figure of this unit.
func (r Result) Value(unit string) (value float64, ok bool) {
	i := slices.IndexFunc(r.Values, func(v results.Value) bool { return v.Unit == unit })
	if i < 0 {
		return 0, false
	}
	return r.Values[i].Value, true
}

// Find returns the entry of the named benchmark, or of one above it that
// skipped or failed and so never reached it, or else nil.
func (t *Transcript) Find(name string) *Entry {
	var above *Entry
	for _, e := range t.Entries {
		if e.Name == name {
			return e
		}
		if strings.HasPrefix(name, e.Name+"/") && (e.Skipped || e.Err != nil) {
			above = e
		}
	}
	return above
}

// Result returns the line of the named benchmark, or why there is none.
func (t *Transcript) Result(name string) (Result, error) {
	switch e := t.Find(name); {
	case e != nil && e.Err != nil:
		return Result{}, e.Err
	case t.Err != nil:
		return Result{}, t.Err
	case e == nil:
		return Result{}, errors.New("it ran once and then not again: a benchmark must keep its name from run to run")
	case e.Skipped:
		return Result{}, errors.New("it ran once and then skipped")
	default:
		return e.Result, nil
	}
}

// A reader builds a transcript from a binary's output, as it is written.
type reader struct {
	started func() // called as each benchmark starts

	t       Transcript
	partial []byte
	log     excerpt // since the last benchmark started or ended
	done    bool
}

const longestLine = 1 << 20

// The marks that package testing writes under -test.v=test2json. All but the
// first are new in Go 1.27.
const (
	marker     = "\x16" // starts its own lines
	errorBegin = "\x0f"
	errorEnd   = "\x0e"
	escape     = "\x1b" // precedes a mark that a benchmark logged
)

// unmark drops the marks round an error, and those that are only quoted.
var unmark = strings.NewReplacer(
	escape+escape, escape, escape+marker, "", escape+errorBegin, "", escape+errorEnd, "", errorBegin, "", errorEnd, "")

var resultLine = regexp.MustCompile(`^(-\d+)? *\t *(\d+)((?:\t.*)?)$`)

func (r *reader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if r.partial = append(r.partial, piece...); bytes.HasSuffix(piece, []byte("\n")) || len(r.partial) > longestLine {
			r.line(strings.TrimRight(string(r.partial), "\r\n"))
			r.partial = r.partial[:0]
		}
	}
	return len(p), nil
}

// line reads one line. What a benchmark printed without a newline may precede
// what package testing prints.
func (r *reader) line(line string) {
	text, framing, framed := strings.Cut(unmark.Replace(line), marker)
	if cpu, ok := strings.CutPrefix(text, "cpu: "); ok && r.t.CPU == "" && len(r.t.Entries) == 0 {
		r.t.CPU = cpu
	} else if text != "" && !r.result(text) {
		r.log.add(text)
	}
	if !framed {
		return
	}
	verb, name, _ := strings.Cut(strings.TrimLeft(framing, "=- "), " ")
	name = strings.TrimSpace(name)
	switch verb {
	case "RUN":
		r.t.Entries = append(r.t.Entries, &Entry{Name: name})
		r.log = excerpt{}
		r.started()
	case "FAIL:", "SKIP:":
		if e := r.open(name); e != nil {
			e.ended, e.Skipped, e.log = true, verb == "SKIP:", r.log
			if !e.Skipped {
				e.Err = errors.New("failed")
			}
			r.log = excerpt{}
		}
	case "PASS", "FAIL":
		r.done = true
	}
}

// open returns the latest entry that has this name, with or without a suffix.
func (r *reader) open(name string) *Entry {
	for _, e := range slices.Backward(r.t.Entries) {
		if rest, ok := strings.CutPrefix(name, e.Name); ok && !e.ended && (rest == "" || resultLine.MatchString(rest+"\t1")) {
			return e
		}
	}
	return nil
}

// result reports whether text is the result line of the running benchmark, or
// another of the lines that package testing does not mark.
func (r *reader) result(text string) bool {
	if len(r.t.Entries) == 0 {
		return strings.HasPrefix(text, "goos: ") || strings.HasPrefix(text, "goarch: ") || strings.HasPrefix(text, "pkg: ")
	}
	e := r.t.Entries[len(r.t.Entries)-1]
	_, rest, named := strings.Cut(text, e.Name)
	m := resultLine.FindStringSubmatch(rest)
	if !named || m == nil || e.ended && e.Lines == 0 {
		return text == e.Name
	}
	result := Result{Suffix: m[1]}
	result.Iterations, _ = strconv.Atoi(m[2])
	if result.Iterations == 0 {
		// Package testing prints this, and carries on, while a panic unwinds.
		e.Err = errors.New("it stopped without a result")
		return true
	}
	for fields := strings.Fields(m[3]); len(fields) >= 2; fields = fields[2:] {
		if value, err := strconv.ParseFloat(fields[0], 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
			result.Values = append(result.Values, results.Value{Value: value, Unit: fields[1]})
		}
	}
	e.Result, e.ended, e.Lines = result, true, e.Lines+1
	r.log = excerpt{}
	return true
}

// finish returns the transcript of a run that ended with exit, which may be nil.
func (r *reader) finish(exit error) *Transcript {
	r.line(string(r.partial))
	t := &r.t
	if exit == nil && !r.done {
		exit = errors.New("the process exited early")
	}
	if t.Cut = !r.done; t.Cut {
		if e := r.running(); e != nil {
			e.ended, e.Err, e.log = true, exit, r.log
		}
	}
	// A parent fails whenever a sub-benchmark does, and then adds nothing.
	var kept []*Entry
	for i, e := range t.Entries {
		inherited := e.log.empty() && slices.ContainsFunc(t.Entries[i+1:], func(sub *Entry) bool {
			return sub.Err != nil && strings.HasPrefix(sub.Name, e.Name+"/")
		})
		if (e.ended || e.Err != nil) && !inherited {
			if e.Err != nil {
				e.Err = e.log.explain(e.Err)
			}
			kept = append(kept, e)
		}
	}
	t.Entries = kept
	if exit != nil && !slices.ContainsFunc(kept, func(e *Entry) bool { return e.Err != nil }) {
		t.Err = r.log.explain(exit)
	}
	return t
}

// running returns the benchmark to blame for a run that was cut short: one
// that gave no result, or else the innermost that had not ended.
func (r *reader) running() *Entry {
	if i := slices.IndexFunc(r.t.Entries, func(e *Entry) bool { return !e.ended && e.Err != nil }); i >= 0 {
		return r.t.Entries[i]
	}
	for _, e := range slices.Backward(r.t.Entries) {
		last := r.t.Entries[len(r.t.Entries)-1]
		if !e.ended && strings.HasPrefix(last.Name+"/", e.Name+"/") {
			return e
		}
	}
	return nil
}
