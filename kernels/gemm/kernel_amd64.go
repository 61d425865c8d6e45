//go:build !purego

package gemm

import (
	"golang.org/x/sys/cpu"

	"github.com/perfvet/perfvet/perftest/mark"
)

var (
	avx2 = &kernel{
		name: "avx2", ran: mark.New("gemm.avx2"),
		mr: 6, nr: 16, blockSize: 64 << 10, lanes: 8,
		strip: stripAVX2, dots: dotsAVX2, spread: spreadAVX2, transpose: transposeAVX2, spin: spinAVX2,
	}
	avx512 = &kernel{
		name: "avx512", ran: mark.New("gemm.avx512"),
		mr: 12, nr: 32, blockSize: 128 << 10, lanes: 16,
		strip: stripAVX512, dots: dotsAVX512, spread: spreadAVX512, transpose: transposeAVX2, spin: spinAVX512,
	}
)

func tunedKernels() []*kernel {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return nil
	case cpu.X86.HasAVX512F:
		return []*kernel{avx512, avx2}
	default:
		return []*kernel{avx2}
	}
}
