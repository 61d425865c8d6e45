// Package progress shows one line of status on a terminal, and nothing
// anywhere else, so that logs stay clean.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// A Line is a status line that is redrawn in place. It is also a writer for
// output that is to stay, which appears above the status.
// It is safe for concurrent use.
type Line struct {
	mu     sync.Mutex
	w      io.Writer
	width  int    // 0 if w is not a terminal
	status string // what is on show
}

// New returns a line on w.
func New(w io.Writer) *Line {
	l := &Line{w: w}
	if f, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		l.width, _, _ = term.GetSize(int(f.Fd())) // fails unless f is a terminal
	}
	return l
}

// Set replaces the status, cut to the terminal's width.
func (l *Line) Set(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draw(strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))
}

// Clear removes the status. Call it before printing by other means.
func (l *Line) Clear() { l.Set("") }

// Write writes p, which should end in a newline, above the status.
func (l *Line) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.draw(l.status)
	l.draw("")
	return l.w.Write(p)
}

// draw erases with spaces, since not every console knows escape sequences.
func (l *Line) draw(status string) {
	if l.width == 0 || status == l.status {
		return
	}
	if runes := []rune(status); len(runes) >= l.width {
		status = string(runes[:l.width-1])
	}
	fmt.Fprintf(l.w, "\r%*s\r%s", len([]rune(l.status)), "", status)
	l.status = status
}
