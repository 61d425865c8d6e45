//go:build openblas && linux

package gemm_test

import (
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/kernels/gemm"
)

func init() { rivals = append(rivals, rival{"openblas", openBLAS}) }

// From cblas.h.
const (
	rowMajor = 101
	noTrans  = 111
	trans    = 112
)

// openBLAS loads the system's library on one thread. It names the kernel, since
// OpenBLAS falls back to a slow one on a processor that is newer than it is.
func openBLAS(b *testing.B) multiply {
	core, ok := map[string]string{"avx2": "Haswell", "avx512": "SkylakeX"}[gemm.Kernel()]
	if ok {
		b.Setenv("OPENBLAS_CORETYPE", core)
	}
	b.Setenv("OPENBLAS_NUM_THREADS", "1")
	lib, err := purego.Dlopen("libopenblas.so.0", purego.RTLD_NOW)
	require.NoError(b, err, "on Debian, install libopenblas0-pthread")

	var (
		coreName func() string
		threads  func() int32
		sgemm    func(order, transA, transB, m, n, k int32, alpha float32, a *float32, lda int32, b *float32, ldb int32, beta float32, c *float32, ldc int32)
		sgemv    func(order, trans, m, n int32, alpha float32, a *float32, lda int32, x *float32, incX int32, beta float32, y *float32, incY int32)
	)
	purego.RegisterLibFunc(&coreName, lib, "openblas_get_corename")
	purego.RegisterLibFunc(&threads, lib, "openblas_get_num_threads")
	purego.RegisterLibFunc(&sgemm, lib, "cblas_sgemm")
	purego.RegisterLibFunc(&sgemv, lib, "cblas_sgemv")
	require.EqualValues(b, 1, threads())
	if ok {
		require.Equal(b, core, coreName())
	}

	return func(s shape, c, a, b []float32) {
		m, n, k := int32(s.m), int32(s.n), int32(s.k)
		switch {
		case !s.transposed:
			sgemm(rowMajor, noTrans, noTrans, m, n, k, 1, &a[0], k, &b[0], n, 0, &c[0], n)
		case m == 1:
			sgemv(rowMajor, noTrans, n, k, 1, &b[0], k, &a[0], 1, 0, &c[0], 1)
		default:
			sgemm(rowMajor, noTrans, trans, m, n, k, 1, &a[0], k, &b[0], k, 0, &c[0], n)
		}
	}
}
