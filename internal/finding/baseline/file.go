package baseline

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/text/atomicfile"
	"github.com/perfvet/perfvet/internal/text/textfile"
)

const (
	version = 1
	maxSize = 64 << 20
)

// ErrNone is the error for a baseline that is missing or empty.
var ErrNone = errors.New("is missing or empty")

// Read reads the named baseline.
func Read(name string) (*Baseline, error) {
	text, err := textfile.Read(name, maxSize)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("baseline %s %w", name, ErrNone)
	}
	if err != nil {
		return nil, fmt.Errorf("baseline: %w", err)
	}
	b, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("baseline %s: %w", name, err)
	}
	return b, nil
}

// Update makes the named baseline, which need not exist, hold the run's
// findings. It keeps the entries of the other tool, of checks that were off
// and of benchmarks that the run did not examine.
func Update(name string, run finding.Run, on func(check string) bool) (Change, error) {
	unlock, err := lock(name)
	if err != nil {
		return Change{}, fmt.Errorf("locking baseline %s: %w", name, err)
	}
	defer unlock()
	b, err := Read(name)
	if errors.Is(err, ErrNone) {
		b = new(Baseline)
	} else if err != nil {
		return Change{}, err
	}
	change, err := b.update(run, on)
	if err != nil {
		return Change{}, err
	}
	text, err := b.encode()
	if err != nil {
		return Change{}, err
	}
	return change, atomicfile.Write(name, text)
}

// lock makes updates on one machine take turns. The baseline cannot be its own
// lock, because an update replaces it, and a lock beside it would get committed.
func lock(name string) (unlock func(), err error) {
	abs, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(abs))
	return lockedfile.MutexAt(filepath.Join(os.TempDir(), fmt.Sprintf("perfvet-%d-%x.lock", os.Getuid(), sum[:8]))).Lock()
}

func decode(text []byte) (*Baseline, error) {
	// The version comes first, because another one may have any shape.
	var header struct {
		Version *int `json:"version"`
	}
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, explain(text, err)
	}
	switch {
	case header.Version == nil:
		return nil, errors.New(`not a perfvet baseline: it has no "version"`)
	case *header.Version != version:
		return nil, fmt.Errorf("has version %d, but this perfvet reads version %d", *header.Version, version)
	}
	var body struct {
		Findings *[]entry `json:"findings"`
	}
	if err := json.Unmarshal(text, &body); err != nil {
		return nil, explain(text, err)
	}
	if body.Findings == nil {
		return nil, errors.New(`not a perfvet baseline: it has no "findings"`)
	}
	fold := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	for i := range *body.Findings {
		e := &(*body.Findings)[i]
		e.Tool, e.Check = finding.Tool(fold(string(e.Tool))), fold(e.Check)
		if e.Tool != finding.Lint && e.Tool != finding.Audit {
			return nil, fmt.Errorf(`finding %d: "tool" is %q, want %q or %q`, i+1, e.Tool, finding.Lint, finding.Audit)
		}
		if e.Check == "" || e.Package == "" {
			return nil, fmt.Errorf(`finding %d: want both a "check" and a "package"`, i+1)
		}
	}
	return &Baseline{*body.Findings}, nil
}

// explain restates a JSON error with a line number, and without Go's type names.
func explain(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not valid JSON: %w", line(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: not a perfvet baseline: unexpected %s at %s", line(e.Offset), e.Value, cmp.Or(e.Field, "the top level"))
	}
	return err
}

// encode gives each entry a line, in a fixed order, so that diffs are small.
func (b *Baseline) encode() ([]byte, error) {
	slices.SortFunc(b.entries, func(x, y entry) int {
		return cmp.Or(
			cmp.Compare(x.Package, y.Package),
			cmp.Compare(x.Benchmark, y.Benchmark),
			cmp.Compare(x.Sub, y.Sub),
			cmp.Compare(x.Check, y.Check),
			cmp.Compare(x.Tool, y.Tool),
			cmp.Compare(x.Code, y.Code),
			cmp.Compare(x.File, y.File),
			cmp.Compare(x.Message, y.Message),
		)
	})
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	fmt.Fprintf(&buf, "{\n  \"version\": %d,\n  \"findings\": [", version)
	for i, e := range b.entries {
		if i > 0 {
			buf.WriteByte(',')
		}
		buf.WriteString("\n    ")
		if err := enc.Encode(e); err != nil {
			return nil, err
		}
		buf.Truncate(buf.Len() - len("\n"))
	}
	buf.WriteString("\n  ]\n}\n")
	return buf.Bytes(), nil
}
