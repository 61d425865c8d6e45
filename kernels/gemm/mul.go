package gemm

import (
	"fmt"
	"sync"
)

// A product is cut so that a packed block of b, of at most maxDepth rows, stays
// in the level 2 cache while each strip of a, in level 1, passes over it.
const (
	maxDepth = 256
	// stripStride is the distance between rows of a packed strip. The extra
	// cache line keeps them in different sets. The assembly has it built in.
	stripStride = maxDepth + lineFloats

	lineFloats = 16 // in a cache line

	// The largest of any kernel.
	maxBlockSize = 128 << 10
	maxMR, maxNR = 12, 32
)

// A workspace holds one thread's packed operands. Each array is a whole number
// of cache lines, and the allocator starts so large an object on a page.
type workspace struct {
	block [maxBlockSize]float32
	strip [maxMR * stripStride]float32
	tile  [maxMR * maxNR]float32
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// mul sets c = a b, or c = a bᵀ if transposed.
func (kn *kernel) mul(c, a, b Matrix, transposed bool, threads int) {
	c, a, b = c.checked("c"), a.checked("a"), b.checked("b")
	k, n := b.Rows, b.Cols
	if transposed {
		k, n = n, k
	}
	if a.Cols != k || c.Rows != a.Rows || c.Cols != n {
		panic(fmt.Sprintf("gemm: %d x %d times %d x %d does not give %d x %d", a.Rows, a.Cols, k, n, c.Rows, c.Cols))
	}
	if transposed && a.Rows == 1 {
		kn.mulVec(c.row(0), b, a.row(0), threads) // packing would cost more than the product
		return
	}
	kn.ran.Hit()
	threads = worthwhile(threads, c.Rows*n*k, minMulShare)
	switch {
	case c.Rows == 0 || n == 0:
	case k == 0:
		for i := range c.Rows {
			clear(c.row(i))
		}
	case threads == 1:
		kn.mulSerial(c, a, b, transposed)
	default:
		kn.mulParallel(c, a, b, transposed, threads)
	}
}

// mulParallel splits the longer side of c, because every thread packs the whole
// of the operand that is not split.
func (kn *kernel) mulParallel(c, a, b Matrix, transposed bool, threads int) {
	if c.Rows > c.Cols {
		split(c.Rows, kn.mr, threads, func(i, rows int) {
			kn.mulSerial(c.view(i, 0, rows, c.Cols), a.view(i, 0, rows, a.Cols), b, transposed)
		})
		return
	}
	split(c.Cols, kn.nr, threads, func(j, cols int) {
		kn.mulSerial(c.view(0, j, c.Rows, cols), a, part(b, transposed, 0, j, a.Cols, cols), transposed)
	})
}

// part is a view of b, or of bᵀ if transposed.
func part(b Matrix, transposed bool, p, j, depth, cols int) Matrix {
	if transposed {
		return b.view(j, p, cols, depth)
	}
	return b.view(p, j, depth, cols)
}

func (kn *kernel) mulSerial(c, a, b Matrix, transposed bool) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	kc := evenPiece(a.Cols, maxDepth, block)
	nc := evenPiece(c.Cols, kn.blockSize/kc/kn.nr*kn.nr, kn.nr)
	for j := 0; j < c.Cols; j += nc {
		cols := min(nc, c.Cols-j)
		for p := 0; p < a.Cols; p += kc {
			depth := min(kc, a.Cols-p)
			if src := part(b, transposed, p, j, depth, cols); transposed {
				kn.packTransposed(w.block[:], src)
			} else {
				kn.pack(w.block[:], src)
			}
			for i := 0; i < c.Rows; i += kn.mr {
				rows := min(kn.mr, c.Rows-i)
				kn.packStrip(w.strip[:], a.view(i, p, rows, depth))
				next := a.view(min(i+rows, a.Rows-1), p, 1, depth)
				kn.mulPacked(c.view(i, j, rows, cols), w, depth, p > 0, next)
			}
		}
	}
}

// mulPacked stores in c, or adds to it, the product of w's strip and block,
// and prefetches the rows that start at next.
// The micro-kernel writes whole tiles, so ragged ones go by way of w.tile.
func (kn *kernel) mulPacked(c Matrix, w *workspace, depth int, add bool, next Matrix) {
	whole := 0
	if c.Rows == kn.mr {
		whole = c.Cols / kn.nr
		kn.strip(depth, whole, w.strip[:], w.block[:], c.Data, c.Stride, add, next.Data, next.Stride)
	}
	for j := whole * kn.nr; j < c.Cols; j += kn.nr {
		kn.strip(depth, 1, w.strip[:], w.block[j*depth:], w.tile[:], kn.nr, false, next.Data, 0)
		for i := range c.Rows {
			put(c.row(i)[j:], w.tile[i*kn.nr:][:min(kn.nr, c.Cols-j)], add)
		}
	}
}

// evenPiece returns the multiple of unit that cuts n most evenly into the fewest
// pieces of at most limit, which is itself a multiple of unit.
func evenPiece(n, limit, unit int) int {
	return ceilDiv(ceilDiv(n, ceilDiv(n, limit)), unit) * unit
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
