// Package llm is a LLaMA-style decoder in float32, with generated weights.
//
// It does the work of a real model of the same sizes without a model file:
// RMS norm, rotary positions, grouped-query attention over a key/value cache,
// and a gated feed-forward layer. Each product with weights is given to
// mark.Tally as kind "sgemm"; the products inside attention are not.
package llm

import (
	"math"

	"github.com/perfvet/perfvet/kernels/gemm"
)

// A Model is a decoder's weights. Any number of sessions may share one.
type Model struct {
	config          Config
	embedding, head gemm.Matrix
	layers          []layer
}

// A layer's weights are stored [out][in].
type layer struct {
	q, k, v, o, gate, up, down gemm.Matrix
}

// New returns a model whose weights are drawn from a linear congruential
// generator that starts at state. Equal arguments give equal weights everywhere.
func New(c Config, state uint64) (*Model, error) {
	c = c.withDefaults()
	if err := c.check(); err != nil {
		return nil, err
	}
	g, h := generator(state), c.Hidden
	m := &Model{config: c, embedding: g.matrix(c.Vocab, h)}
	for range c.Layers {
		m.layers = append(m.layers, layer{
			q:    g.matrix(h, h),
			k:    g.matrix(c.kvSize(), h),
			v:    g.matrix(c.kvSize(), h),
			o:    g.matrix(h, h),
			gate: g.matrix(c.Intermediate, h),
			up:   g.matrix(c.Intermediate, h),
			down: g.matrix(h, c.Intermediate),
		})
	}
	m.head = g.matrix(c.Vocab, h)
	return m, nil
}

type generator uint64

// matrix draws uniform values of variance 1/cols, row by row.
func (g *generator) matrix(rows, cols int) gemm.Matrix {
	m, scale := newMatrix(rows, cols), math.Sqrt(3/float64(cols))
	for i := range m.Data {
		*g = *g*6364136223846793005 + 1442695040888963407
		m.Data[i] = float32((float64(int64(*g>>11))/(1<<52) - 1) * scale)
	}
	return m
}
