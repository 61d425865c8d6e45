//go:build linux && (amd64 || arm64)

package valgrind

import "unsafe"

const supported = true

// request runs a sequence of instructions that does nothing on a processor, and
// that Valgrind takes for a call: see "client requests" in its manual.
//
//go:noescape
func request(code uintptr, arg unsafe.Pointer)
