package child

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/perfvet/perfvet/internal/run/host"
	"github.com/perfvet/perfvet/perftest/internal/episode"
	"github.com/perfvet/perfvet/perftest/mark"
)

// A Server is the child's side.
type Server struct {
	Assignment
	requests requestReader
	stdout   *os.File
	file     *os.File
	excused  func() time.Duration
	began    atomic.Int64 // when the running request began, since host.Started; 0 between requests
}

// Self is nil unless this process is a child.
var Self = newServer()

func newServer() *Server {
	a, ok := decode(os.Getenv(variable))
	if !ok {
		return nil
	}
	// A scenario's own subprocesses are not children.
	os.Unsetenv(variable)
	os.Unsetenv(mark.OriginsSetting)
	s := &Server{Assignment: a, requests: requestReader{os.Stdin}, stdout: os.Stdout}
	os.Stdin, _ = os.Open(os.DevNull) // as under go test
	var err error
	if s.file, err = os.OpenFile(a.replies, os.O_WRONLY, 0); err != nil {
		exit(err)
	}
	return s
}

func exit(err error) {
	fmt.Fprintln(os.Stderr, "perftest:", err)
	os.Exit(3)
}

// Serve answers requests with run until the parent has no more. excused says how
// much of the running request may have gone to the harness, and not to the scenario.
func (s *Server) Serve(run func(Request) (*episode.Episode, error), excused func() time.Duration) {
	s.excused = excused
	// One timer for the life of the process: arming one wakes another thread.
	time.AfterFunc(s.Limit, s.checkHang)
	s.print(replied)
	for {
		req, ok := s.requests.next()
		if !ok {
			return
		}
		if req.Mode == episode.Time {
			runtime.Gosched() // starts a new time slice, so that the runtime does not preempt a short episode
			host.MoveTo(req.Processor)
		}
		// A profile's replays may take eight times its duration.
		s.began.Store(int64(time.Since(host.Started) + 8*req.Duration))
		e, err := run(req)
		s.began.Store(0)
		if err != nil {
			s.Fail(err.Error())
		}
		if req.Mode == episode.Instructions {
			s.write([]byte("{}")) // Valgrind has the result, and would take 0.1 s to translate the encoder
			continue
		}
		s.send(reply{Episode: e})
	}
}

// Fail tells the parent why there is no episode, and ends the process.
func (s *Server) Fail(message string) {
	s.send(reply{Error: message})
	os.Exit(1)
}

// Skip tells the parent that the scenario skipped the test.
func (s *Server) Skip() { s.send(reply{Skipped: true}) }

func (s *Server) send(r reply) {
	data, err := json.Marshal(r)
	if err != nil {
		exit(err)
	}
	s.write(data)
}

func (s *Server) write(reply []byte) {
	// The tail of a longer reply is never read.
	if _, err := s.file.WriteAt(reply, 0); err != nil {
		exit(err)
	}
	s.print(replied)
}

func (s *Server) print(token string) {
	if _, err := s.stdout.WriteString(token); err != nil {
		exit(err)
	}
}

func (s *Server) checkHang() {
	var running time.Duration
	if began := s.began.Load(); began != 0 {
		running = time.Since(host.Started) - time.Duration(began)
	}
	if running < s.Limit {
		time.AfterFunc(s.Limit-running, s.checkHang)
		return
	}
	if left := s.Limit + min(s.excused(), s.Slack) - running; left > 0 {
		s.print(working)
		time.AfterFunc(min(left, s.Limit), s.checkHang)
		return
	}
	dump := make([]byte, 1<<20)
	stacks := strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")
	var stack string
	if i := slices.IndexFunc(stacks, func(s string) bool { return strings.Contains(s, "episode.(*Recorder).") }); i >= 0 {
		stack = "\n" + tidy(stacks[i])
	}
	s.Fail(hangMessage(s.Limit) + stack)
}

func hangMessage(limit time.Duration) string {
	return fmt.Sprintf("the scenario hangs: an episode timed out after %v (perftest.Timeout sets this limit)", limit.Round(time.Millisecond))
}
