package finding

import (
	"os"
	"strings"
)

// sources holds the lines of each file that has been asked for.
type sources map[string][]string

// line returns the text of p's line, or "" if it cannot be read: a finding
// stands without it.
func (s sources) line(p Position) string {
	lines, ok := s[p.File]
	if !ok {
		if text, err := os.ReadFile(p.File); err == nil {
			lines = strings.Split(string(text), "\n")
		}
		s[p.File] = lines
	}
	if p.Line < 1 || p.Line > len(lines) {
		return ""
	}
	return strings.TrimSuffix(lines[p.Line-1], "\r")
}
