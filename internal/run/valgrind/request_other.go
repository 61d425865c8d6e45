//go:build !linux || !(amd64 || arm64)

package valgrind

import "unsafe"

const supported = false

func request(uintptr, unsafe.Pointer) {}
