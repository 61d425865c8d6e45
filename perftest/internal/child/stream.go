package child

import (
	"bytes"
	"slices"
	"sync"
)

// A stream collects what a child prints, and picks the tokens out of it.
type stream struct {
	tokens chan string

	mu   sync.Mutex
	text []byte
}

func newStream() *stream { return &stream{tokens: make(chan string, 16)} }

func (s *stream) Write(p []byte) (int, error) {
	const keep = 256 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.text) > 2*keep {
		s.text = slices.Delete(s.text, 0, keep)
	}
	for chunk := range bytes.SplitAfterSeq(p, []byte{0}) {
		s.text = append(s.text, chunk...)
		for _, token := range []string{replied, working} {
			text, found := bytes.CutSuffix(s.text, []byte(token))
			if !found {
				continue
			}
			s.text = text
			select {
			case s.tokens <- token:
			default: // nobody is waiting for this child
			}
		}
	}
	return len(p), nil
}

func (s *stream) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.text)
}

func (s *stream) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = s.text[:0]
}
