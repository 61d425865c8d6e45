// Package child reruns a test binary up to one test's measurement, and has it
// run episodes there.
//
// The assignment travels in the environment and requests on standard input, in
// forms that need no decoder, so that nothing is warmed before the cold
// episode. A reply goes in a file, announced by a token on standard output.
package child

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/perfvet/perfvet/perftest/internal/episode"
)

// An Assignment is what a child process is for.
type Assignment struct {
	Test  string        // the full name of the test or benchmark
	Site  string        // the calls through which it measures, which tell it from a namesake
	Arm   int           // which of its scenarios
	Mode  episode.Mode  // what it will be asked for, where that needs preparing at start-up
	Phase string        // the only one whose instructions or allocations are to be profiled, if any
	Limit time.Duration // for one request
	Slack time.Duration // how far the harness's own work may stretch that
	Watch []int         // the function counters to trace

	replies string // the file
}

const (
	variable = "PERFTEST_CHILD"

	// The tokens that a child prints.
	replied = "perftest replied\x00"
	working = "perftest is working\x00" // on a request that is past its limit for good reason
)

func (a Assignment) encode() string {
	return fmt.Sprintf("%q %q %q %q %d %d %d %d %q", a.Test, a.Site, a.Phase, a.replies, a.Arm, a.Mode, a.Limit, a.Slack, strings.Trim(fmt.Sprint(a.Watch), "[]"))
}

// decode avoids fmt, whose pools the scenario must find cold.
func decode(s string) (a Assignment, ok bool) {
	ok = true
	text := func() string {
		quoted, err := strconv.QuotedPrefix(s)
		ok = ok && err == nil
		s = strings.TrimPrefix(s[len(quoted):], " ")
		unquoted, _ := strconv.Unquote(quoted)
		return unquoted
	}
	number := func() int64 {
		var field string
		field, s, _ = strings.Cut(s, " ")
		n, err := strconv.ParseInt(field, 10, 64)
		ok = ok && err == nil
		return n
	}
	a.Test, a.Site, a.Phase, a.replies = text(), text(), text(), text()
	a.Arm, a.Mode = int(number()), episode.Mode(number())
	a.Limit, a.Slack = time.Duration(number()), time.Duration(number())
	for s = text(); s != ""; {
		a.Watch = append(a.Watch, int(number()))
	}
	return a, ok
}

// A Request asks for one episode.
type Request struct {
	Mode      episode.Mode
	Processor int           // where to start it, so that the arms of a pair run alike
	Duration  time.Duration // of a profile's replays, of one steady phase's repeats, or of late work under Valgrind
	EveryPart bool          // read the meter for every run of every part, however many there are
}

const requestSize = 12

func (r Request) encode() []byte {
	b := binary.LittleEndian.AppendUint16([]byte{byte(r.Mode)}, uint16(r.Processor))
	b = binary.LittleEndian.AppendUint64(b, uint64(r.Duration))
	if r.EveryPart {
		return append(b, 1)
	}
	return append(b, 0)
}

func decodeRequest(b [requestSize]byte) Request {
	return Request{episode.Mode(b[0]), int(binary.LittleEndian.Uint16(b[1:])), time.Duration(binary.LittleEndian.Uint64(b[3:])), b[11] == 1}
}

type reply struct {
	Episode *episode.Episode `json:",omitempty"`
	Error   string           `json:",omitempty"`
	Skipped bool             `json:",omitempty"`
}
