package finding

import (
	"os"
	"strings"
)

// Sources reads the lines that findings point to. It holds the lines of each
// file that it has been asked about.
type Sources map[string][]string

// Line returns the text of p's line, or "" if it cannot be read: a finding
// stands without it.
func (s Sources) Line(p Position) string {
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

// Excerpt returns p's line as valid UTF-8 with single spaces, cut short if it is long.
func (s Sources) Excerpt(p Position) string {
	const limit = 160
	runes := []rune(strings.Join(strings.Fields(s.Line(p)), " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "..."
	}
	return string(runes)
}
