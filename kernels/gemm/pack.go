package gemm

// Packing pads with zeros. What the padding yields is thrown away, but values
// left from an earlier product could be subnormal, and so slow.

// packStrip lays out the at most mr rows of a as the micro-kernel reads them.
func (kn *kernel) packStrip(dst []float32, a Matrix) {
	for i := range a.Rows {
		copy(dst[i*stripStride:], a.row(i))
	}
	for i := a.Rows; i < kn.mr; i++ {
		clear(dst[i*stripStride:][:a.Cols])
	}
}

// pack lays out b as panels of nr columns, one after another, each row-major.
func (kn *kernel) pack(dst []float32, b Matrix) {
	nr, depth := kn.nr, b.Rows
	whole, done := b.Cols/nr, depth-depth%block
	for p := 0; p < done; p += block {
		kn.spread(dst[p*nr:], depth*nr, b.Data[p*b.Stride:], b.Stride, whole)
	}
	for j := 0; j < b.Cols; j += nr {
		if j == whole*nr {
			done = 0 // spread left out the ragged panel
		}
		for p := done; p < depth; p++ {
			out := dst[j*depth+p*nr:][:nr]
			clear(out[copy(out, b.row(p)[j:]):])
		}
	}
}

// packTransposed is pack for bᵀ.
func (kn *kernel) packTransposed(dst []float32, b Matrix) {
	nr, depth := kn.nr, b.Cols
	if ragged := b.Rows % nr; ragged > 0 {
		clear(dst[(b.Rows-ragged)*depth:][:nr*depth])
	}
	for j := 0; j < b.Rows; j += block {
		out := dst[(j-j%nr)*depth+j%nr:]
		rows, done := min(block, b.Rows-j), 0
		if rows == block {
			done = depth - depth%block
			kn.transpose(out, nr, b.Data[j*b.Stride:], b.Stride, done)
		}
		for p := done; p < depth; p++ {
			for i := range rows {
				out[p*nr+i] = b.Data[(j+i)*b.Stride+p]
			}
		}
	}
}
