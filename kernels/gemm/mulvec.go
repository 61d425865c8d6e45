package gemm

import "fmt"

// mulVec sets y = a x.
func (kn *kernel) mulVec(y []float32, a Matrix, x []float32, threads int) {
	a = a.checked("a")
	if a.Rows != len(y) || a.Cols != len(x) {
		panic(fmt.Sprintf("gemm: %d x %d times a vector of %d does not give one of %d", a.Rows, a.Cols, len(x), len(y)))
	}
	kn.ran.Hit()
	if threads = worthwhile(threads, a.Rows*a.Cols, minVecShare); threads == 1 {
		kn.mulVecSerial(y, a, x)
		return
	}
	kn.mulVecParallel(y, a, x, threads)
}

func (kn *kernel) mulVecParallel(y []float32, a Matrix, x []float32, threads int) {
	split(a.Rows, lineFloats, threads, func(i, rows int) {
		kn.mulVecSerial(y[i:i+rows], a.view(i, 0, rows, a.Cols), x)
	})
}

func (kn *kernel) mulVecSerial(y []float32, a Matrix, x []float32) {
	// Assembly cannot be preempted, so a long call would hold up the collector.
	const valuesPerCall = 1 << 20
	rowsPerCall := 4 * ceilDiv(valuesPerCall/4, max(len(x), 1))
	whole := len(x) - len(x)%kn.lanes
	for i := 0; i < len(y); i += rowsPerCall {
		kn.dots(y[i:min(i+rowsPerCall, len(y))], a.Data[i*a.Stride:], a.Stride, x[:whole])
	}
	if whole < len(x) {
		for i := range y {
			y[i] += dot(a.row(i)[whole:], x[whole:])
		}
	}
}
