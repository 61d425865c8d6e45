//go:build !linux

package child

import (
	"io"
	"os"
)

// A requestReader reads the parent's requests.
type requestReader struct{ stdin *os.File }

func (r requestReader) next() (Request, bool) {
	var b [requestSize]byte
	_, err := io.ReadFull(r.stdin, b[:])
	return decodeRequest(b), err == nil
}
