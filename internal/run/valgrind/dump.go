package valgrind

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
)

// Counts holds how many times the instruction at each address ran.
type Counts map[uint64]float64

// Add adds other, times weight, to c.
func (c Counts) Add(other Counts, weight float64) {
	for address, n := range other {
		c[address] += weight * n
	}
}

// A Dump is one region.
type Dump struct {
	Label  string // as given to End
	Counts Counts
}

// Read calls each with every region in Callgrind's output, in order. It leaves
// out what follows the last [End], and a region that is not yet written whole.
func Read(r io.Reader, each func(Dump)) error {
	var d Dump
	var requested, isCall bool
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<20) // a line holds the command line, or the name of a C++ function
	for lines.Scan() {
		line := lines.Bytes()
		switch {
		case isCall:
			isCall = false // the cost of a call, which its callee has too
		case bytes.HasPrefix(line, []byte("0x")) && requested:
			address, count, _ := bytes.Cut(line[2:], []byte(" "))
			a, errAddress := strconv.ParseUint(string(address), 16, 64)
			n, errCount := strconv.ParseUint(string(count), 10, 64)
			if errAddress != nil || errCount != nil {
				return unreadable(lines)
			}
			d.Counts[a] += float64(n)
		case bytes.HasPrefix(line, []byte("calls=")):
			isCall = true
		case bytes.HasPrefix(line, []byte("desc: Trigger:")):
			label, ok := bytes.CutPrefix(line, []byte("desc: Trigger: Client Request:"))
			d, requested = Dump{string(bytes.TrimSpace(label)), Counts{}}, ok
		case bytes.HasPrefix(line, []byte("totals:")) && requested:
			each(d)
			requested = false
		}
	}
	return lines.Err()
}

// unreadable returns the error for the current line, or nil if it is the last,
// which a running or killed program may have written in part.
func unreadable(lines *bufio.Scanner) error {
	line := lines.Text()
	if !lines.Scan() {
		return lines.Err()
	}
	return fmt.Errorf("unexpected line in Callgrind's output: %.80q", line)
}
