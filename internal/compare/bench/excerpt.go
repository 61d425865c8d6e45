package bench

import (
	"fmt"
	"strings"
)

// An excerpt keeps the end of some output, or the start of a crash in it.
type excerpt struct {
	lines   []string
	crashed bool
	dropped int
}

func (x *excerpt) add(line string) {
	const most, widest = 20, 400
	if !x.crashed && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		x.crashed, x.dropped, x.lines = true, x.dropped+max(0, len(x.lines)-most/4), x.lines[max(0, len(x.lines)-most/4):]
	}
	if len(x.lines) == most {
		if x.dropped++; x.crashed {
			return
		}
		x.lines = x.lines[1:]
	}
	x.lines = append(x.lines, strings.ToValidUTF8(line[:min(len(line), widest)], "?"))
}

func (x *excerpt) empty() bool { return len(x.lines) == 0 }

// explain adds the excerpt to err.
func (x *excerpt) explain(err error) error {
	switch {
	case x.empty():
		return err
	case x.dropped > 0:
		return fmt.Errorf("%w:\n%s\n(and %d more lines)", err, strings.Join(x.lines, "\n"), x.dropped)
	}
	return fmt.Errorf("%w:\n%s", err, strings.Join(x.lines, "\n"))
}
