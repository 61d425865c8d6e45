//go:build !linux

package child

import (
	"io"
	"os"
	"os/exec"
	"time"
)

// dieWithParent has nothing to do: the child watches its standard input.
func dieWithParent(*exec.Cmd) {}

// A requestReader reads in the background, and ends the process soon after the
// parent has closed its input or died, even if the scenario hangs.
type requestReader chan Request

func newRequestReader(stdin *os.File) requestReader {
	r := make(requestReader, 1)
	go func() {
		var b [requestSize]byte
		for {
			if _, err := io.ReadFull(stdin, b[:]); err != nil {
				break
			}
			r <- decodeRequest(b)
		}
		close(r)
		time.Sleep(grace)
		os.Exit(1)
	}()
	return r
}

func (r requestReader) next() (Request, bool) {
	req, ok := <-r
	return req, ok
}
