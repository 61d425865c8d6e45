package gemm

import "github.com/perfvet/perfvet/perftest/mark"

//go:generate go run -C asmgen . -pkg gemm -out ../asm_amd64.s -stubs ../asm_amd64.go

// A kernel is the set of inner loops for one instruction set. The portable
// functions below specify them.
type kernel struct {
	name      string
	ran       *mark.Mark // hit once for each product
	mr, nr    int        // rows and columns of the tile that strip keeps in registers
	blockSize int        // values in a packed block of b: half a usual level 2 cache
	lanes     int        // values in a register

	strip     func(k, panels int, a, b, c []float32, ldc int, add bool, next []float32, ldn int)
	dots      func(y, a []float32, lda int, x []float32)
	spread    func(dst []float32, ldd int, src []float32, lds, panels int)
	transpose func(dst []float32, ldd int, src []float32, lds, k int)
	spin      func(rounds int, x float32) float32
}

var (
	// kernels lists those that this processor can run, fastest first.
	kernels = append(tunedKernels(), portable)
	best    = kernels[0]
)

const portableMR, portableNR = 2, 16

var portable = &kernel{
	name: "portable", ran: mark.New("gemm.portable"),
	mr: portableMR, nr: portableNR, blockSize: 64 << 10, lanes: 1,
	strip: stripPortable, dots: dotsPortable, spread: spreadPortable, transpose: transposePortable, spin: spinPortable,
}

// stripPortable multiplies a packed strip of mr rows by packed panels of nr
// columns. For all i < mr, q < panels and j < nr, it stores in c[i*ldc+q*nr+j],
// or adds to it, the sum over p < k of a[i*stripStride+p] * b[(q*k+p)*nr+j].
//
// The last two arguments are a hint, and need not be in bounds: during panel q,
// tuned kernels prefetch next[q*ldn:][:k], which is soon to be packed.
func stripPortable(k, panels int, a, b, c []float32, ldc int, add bool, _ []float32, _ int) {
	const nr = portableNR
	upper, lower := a[:k], a[stripStride:][:k]
	for j := 0; j < panels*nr; j += 4 {
		var u0, u1, u2, u3, l0, l1, l2, l3 float32
		at := j/nr*k*nr + j%nr
		for p, u := range upper {
			l, row := lower[p], b[at:at+4:at+4]
			u0, u1, u2, u3 = u0+u*row[0], u1+u*row[1], u2+u*row[2], u3+u*row[3]
			l0, l1, l2, l3 = l0+l*row[0], l1+l*row[1], l2+l*row[2], l3+l*row[3]
			at += nr
		}
		put(c[j:], []float32{u0, u1, u2, u3}, add)
		put(c[ldc+j:], []float32{l0, l1, l2, l3}, add)
	}
}

// put copies src to the start of dst, or adds it.
func put(dst, src []float32, add bool) {
	dst = dst[:len(src)]
	if !add {
		copy(dst, src)
		return
	}
	for i, v := range src {
		dst[i] += v
	}
}

// dotsPortable sets each y[i] to the dot product of a[i*lda:] and x, whose
// length is a multiple of the kernel's lanes.
func dotsPortable(y, a []float32, lda int, x []float32) {
	for i := range y {
		y[i] = dot(a[i*lda:], x)
	}
}

func dot(a, x []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(x) >= 4; a, x = a[4:], x[4:] {
		s0, s1, s2, s3 = s0+a[0]*x[0], s1+a[1]*x[1], s2+a[2]*x[2], s3+a[3]*x[3]
	}
	for p, v := range x {
		s0 += a[p] * v
	}
	return s0 + s1 + s2 + s3
}

// block is the number of rows that a kernel's spread and transpose take at once.
const block = 8

// spreadPortable sets dst[q*ldd+p*nr+j] = src[p*lds+q*nr+j] for all q < panels,
// p < block and j < nr.
func spreadPortable(dst []float32, ldd int, src []float32, lds, panels int) {
	const nr = portableNR
	for q := range panels {
		for p := range block {
			copy(dst[q*ldd+p*nr:][:nr], src[p*lds+q*nr:])
		}
	}
}

// transposePortable sets dst[p*ldd+j] = src[j*lds+p] for all j < block and
// p < k, which is a multiple of block.
func transposePortable(dst []float32, ldd int, src []float32, lds, k int) {
	for j := range block {
		for p, v := range src[j*lds:][:k] {
			dst[p*ldd+j] = v
		}
	}
}

// spinChains is the number of independent sums that a kernel's spin keeps.
const spinChains = 12

// spinPortable multiplies and adds, once a round, in each lane of spinChains
// registers. For x = 1 it returns the number of times it did so in one lane.
func spinPortable(rounds int, x float32) float32 {
	// Sums that started equal, or shared a product, could be merged by the compiler.
	var a, b, c, d, e, f, g, h, i, j, k, l float32 = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	const start = spinChains * (spinChains + 1) / 2
	for range rounds {
		a, b, c, d, e, f = a*x+x, b*x+x, c*x+x, d*x+x, e*x+x, f*x+x
		g, h, i, j, k, l = g*x+x, h*x+x, i*x+x, j*x+x, k*x+x, l*x+x
	}
	return a + b + c + d + e + f + g + h + i + j + k + l - start
}
