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
	Arm   int           // which of its scenarios
	Mode  episode.Mode  // what it will be asked for, where that needs preparing at start-up
	Limit time.Duration // for one request
	Watch []int         // the function counters to trace

	replies string // the file
}

const (
	variable = "PERFTEST_CHILD"
	token    = "perftest replied\x00"
)

func (a Assignment) encode() string {
	return fmt.Sprintf("%q %q %d %d %d %q", a.Test, a.replies, a.Arm, a.Mode, a.Limit, strings.Trim(fmt.Sprint(a.Watch), "[]"))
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
	a.Test, a.replies = text(), text()
	a.Arm, a.Mode, a.Limit = int(number()), episode.Mode(number()), time.Duration(number())
	for s = text(); s != ""; {
		a.Watch = append(a.Watch, int(number()))
	}
	return a, ok
}

// A Request asks for one episode.
type Request struct {
	Mode      episode.Mode
	Processor int           // where to start it, so that the arms of a pair run alike
	Duration  time.Duration // of a profile's replays, or of one steady phase's repeats
}

const requestSize = 11

func (r Request) encode() []byte {
	b := binary.LittleEndian.AppendUint16([]byte{byte(r.Mode)}, uint16(r.Processor))
	return binary.LittleEndian.AppendUint64(b, uint64(r.Duration))
}

func decodeRequest(b [requestSize]byte) Request {
	return Request{episode.Mode(b[0]), int(binary.LittleEndian.Uint16(b[1:])), time.Duration(binary.LittleEndian.Uint64(b[3:]))}
}

type reply struct {
	Episode *episode.Episode `json:",omitempty"`
	Error   string           `json:",omitempty"`
	Skipped bool             `json:",omitempty"`
}
