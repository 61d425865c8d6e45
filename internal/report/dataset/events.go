package dataset

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// An output is the lines of one file. Those that are events of go test -json
// are turned back into the text that each package printed.
type output struct {
	plain    *stream
	packages map[string]*packageOutput
}

// A packageOutput joins events into lines: a benchmark's name is printed
// before it runs, and so comes in an earlier event than its figures.
type packageOutput struct {
	*stream
	partial []byte
}

func newOutput(r *reader, src *source) *output {
	return &output{plain: newStream(r, src, ""), packages: map[string]*packageOutput{}}
}

func (o *output) line(line []byte) {
	trimmed := bytes.TrimSpace(line)
	if !bytes.HasPrefix(trimmed, []byte("{")) {
		o.plain.text(line)
		return
	}
	var event struct{ Action, Package, Output string }
	switch err := json.Unmarshal(trimmed, &event); {
	case err != nil && (len(o.packages) > 0 || bytes.Contains(line, []byte(`"Action"`))):
		o.plain.unreadable("broken go test -json event: "+err.Error(), line)
	case event.Action == "output" || event.Action == "bench":
		p := o.packages[event.Package]
		if p == nil {
			p = &packageOutput{stream: newStream(o.plain.reader, o.plain.src, event.Package)}
			o.packages[event.Package] = p
		}
		p.write([]byte(event.Output))
	}
}

func (p *packageOutput) write(text []byte) {
	for piece := range bytes.Lines(text) {
		if len(p.partial) <= maxLine {
			p.partial = append(p.partial, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			p.endLine()
		}
	}
}

func (p *packageOutput) endLine() {
	if len(p.partial) > maxLine {
		p.unreadable(tooLong, p.partial)
	} else {
		p.text(p.partial)
	}
	p.partial = p.partial[:0]
}

func (o *output) close() {
	o.plain.flush()
	for _, name := range slices.Sorted(maps.Keys(o.packages)) {
		o.packages[name].endLine()
		o.packages[name].flush()
	}
}
