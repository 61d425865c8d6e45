//go:build !amd64 || purego

package gemm

func tunedKernels() []*kernel { return nil }
