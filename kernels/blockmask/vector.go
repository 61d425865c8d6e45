package blockmask

import "math"

// These loops round the same way wherever their operands lie in memory.
// Assembly that peels to an aligned address would not, and DQ must repeat.

func exp[T Float](x T) T { return T(math.Exp(float64(x))) }

// dot keeps four sums in flight, since each addition waits on the one before.
func dot[T Float](x, y []T) T {
	var s0, s1, s2, s3 T
	i := 0
	for y = y[:len(x)]; i < len(x)-3; i += 4 {
		s0 += x[i] * y[i]
		s1 += x[i+1] * y[i+1]
		s2 += x[i+2] * y[i+2]
		s3 += x[i+3] * y[i+3]
	}
	for ; i < len(x); i++ {
		s0 += x[i] * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func scale[T Float](x []T, factor T) {
	for i := range x {
		x[i] *= factor
	}
}

func addScaled[T Float](dst []T, factor T, x []T) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] += factor * x[i]
	}
}

// addRows adds weights[j] times row rows[j] of matrix to dst, for each j.
// It takes four rows at a time, to load and store dst less often.
func addRows[T Float](dst, weights, matrix []T, rows []int) {
	row := func(j int) []T { return matrix[rows[j]*len(dst):][:len(dst)] }
	j := 0
	for ; j < len(rows)-3; j += 4 {
		a, b, c, d := row(j), row(j+1), row(j+2), row(j+3)
		wa, wb, wc, wd := weights[j], weights[j+1], weights[j+2], weights[j+3]
		for i := range dst {
			dst[i] += (wa*a[i] + wb*b[i]) + (wc*c[i] + wd*d[i])
		}
	}
	for ; j < len(rows); j++ {
		addScaled(dst, weights[j], row(j))
	}
}

// addToRows adds weights[j] times x to row rows[j] of matrix, for each j.
// It takes four rows at a time, to load x less often.
func addToRows[T Float](matrix []T, rows []int, weights, x []T) {
	row := func(j int) []T { return matrix[rows[j]*len(x):][:len(x)] }
	j := 0
	for ; j < len(rows)-3; j += 4 {
		a, b, c, d := row(j), row(j+1), row(j+2), row(j+3)
		wa, wb, wc, wd := weights[j], weights[j+1], weights[j+2], weights[j+3]
		for i, v := range x {
			a[i] += wa * v
			b[i] += wb * v
			c[i] += wc * v
			d[i] += wd * v
		}
	}
	for ; j < len(rows); j++ {
		addScaled(row(j), weights[j], x)
	}
}
