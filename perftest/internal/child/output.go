package child

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/funcname"
)

// death explains why a child ended during an episode.
func (p *Process) death() error {
	out := "\n" + p.output.String()
	switch {
	case strings.Contains(out, "\npanic: ") || strings.Contains(out, "\nfatal error: "):
		return p.withOutput("the scenario panicked")
	case strings.Contains(out, "--- FAIL"):
		return p.withOutput("the scenario failed")
	case p.cmd.ProcessState.Exited():
		return p.withOutput("the scenario called os.Exit(%d), or something else ended its process (%v)", p.cmd.ProcessState.ExitCode(), p.cmd.ProcessState)
	}
	return p.withOutput("the scenario's process was killed (%v)", p.cmd.ProcessState)
}

func (p *Process) withOutput(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if out := tidy(p.output.String()); out != "" {
		message += ":\n" + out
	}
	return errors.New(message)
}

// The framing of package testing, which go test would take for the parent's own.
const framing = `^\s*(--- (FAIL|SKIP|PASS|BENCH): |(PASS|FAIL)$|coverage: |testing: warning: no tests|(goos|goarch|pkg|cpu): |exit status )`

// tidy cuts a child's output down to what the user wrote or caused.
func tidy(output string) string {
	const most = 60
	noise := regexp.MustCompile(framing)
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(output, "?")), "\n")
	var kept []string
	for i := 0; i < len(lines); i++ {
		line := strings.TrimRight(lines[i], "\r")
		if i+1 < len(lines) && strings.HasPrefix(lines[i+1], "\t") { // a stack frame and its position
			file, _, _ := strings.Cut(lines[i+1], ".go:")
			if name := strings.TrimPrefix(line, "created by "); funcname.InHarness(name, file+".go") || strings.HasPrefix(name, "panic(") {
				i++
				continue
			}
		}
		if !noise.MatchString(line) {
			kept = append(kept, strings.ReplaceAll(line[:min(len(line), 1000)], "\x00", ""))
		}
	}
	if len(kept) > most {
		// What matters is the start of a crash, or else the end of the output.
		from := slices.IndexFunc(kept, func(l string) bool { return strings.HasPrefix(l, "panic: ") || strings.HasPrefix(l, "fatal error: ") })
		if from < 0 {
			from = len(kept) - most
		}
		kept = append(kept[from:min(from+most, len(kept))], fmt.Sprintf("(%d lines in all)", len(kept)))
	}
	return strings.Join(kept, "\n")
}
