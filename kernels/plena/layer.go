package plena

import (
	"cmp"
	"fmt"
)

// A TileRule says what the query-key product of prefill attention is charged
// when the sequence fills only part of an MLEN by MLEN tile.
type TileRule int

const (
	// PartialTile charges the blocks that hold data.
	PartialTile TileRule = iota
	// WholeTile is the older rule, and charges every block of the tile.
	WholeTile
)

// QKCycles returns the cycles that the rule charges for one tile of the
// product of the given numbers of queries and keys: BLEN for each block.
func (r TileRule) QKCycles(hw Hardware, queries, keys int64) (int64, error) {
	if err := cmp.Or(hw.check(forGEMM), positive(named{"queries", queries}, named{"keys", keys})); err != nil {
		return 0, err
	}
	qk := r.qk(count(hw.MLEN), count(hw.BLEN), count(queries), count(keys))
	if qk.overflows() {
		return 0, fmt.Errorf("query-key cycles: %w", ErrOverflow)
	}
	return int64(qk), nil
}

func (r TileRule) qk(mlen, blen, queries, keys count) count {
	if r == WholeTile {
		queries, keys = mlen, mlen
	}
	return product(ceilDiv(min(queries, mlen), blen), ceilDiv(min(keys, mlen), blen), blen)
}

// A Layer holds the cycles of one transformer layer on one device.
type Layer struct {
	RMS        int64 // one of the two norms
	Projection int64
	Attention  int64
	Residual   int64
	FFN        int64
	Total      int64
}

// A layer is a Layer before the check for overflow.
type layer struct{ rms, projection, attention, residual, ffn count }

func (l layer) total() count {
	return sum(l.rms, l.rms, l.projection, l.attention, l.residual, l.ffn)
}

// export is exact when the total does not overflow, since no part exceeds it.
func (l layer) export() Layer {
	return Layer{
		RMS: int64(l.rms), Projection: int64(l.projection), Attention: int64(l.attention),
		Residual: int64(l.residual), FFN: int64(l.ffn), Total: int64(l.total()),
	}
}

// A device is one chip running its share of the batch. Its fields have the
// names that the formulas in docs/kernels/plena.md use.
type device struct {
	M, B, V            count // MLEN, BLEN, VLEN
	vb, va, sb, se, sr count // latencies
	sram, F            count // elements that the vector SRAM holds, and that one prefetch brings
	h, H, G, I, L, Z   count // the model
	d, g, w            count // a head's size, query heads per key head, and all key heads' size
	p                  count // passes of the matrix unit over one group of query heads
	b                  count // sequences
	rule               TileRule
}

func newDevice(hw Hardware, m Model, w Workload) (*device, error) {
	if err := cmp.Or(hw.check(forCycles), m.check(), w.check()); err != nil {
		return nil, err
	}
	x := &device{
		M: count(hw.MLEN), B: count(hw.BLEN), V: count(hw.VLEN),
		vb: count(hw.VectorBasic), va: count(hw.VectorAdd),
		sb: count(hw.ScalarBasic), se: count(hw.ScalarExp), sr: count(hw.ScalarReci),
		h: count(m.Hidden), H: count(m.Heads), G: count(m.KVHeads),
		I: count(m.Intermediate), L: count(m.Layers), Z: count(m.Vocabulary),
		b: count(w.Batch / w.Devices), rule: w.Rule,
	}
	x.sram, x.F = product(x.V, count(hw.VectorSRAMSize)), product(x.V, count(hw.VectorPrefetch))
	x.d, x.g = x.h/x.H, x.H/x.G
	x.w = x.G * x.d
	x.p = ceilDiv(x.g, x.M/count(hw.HLEN))
	return x, nil
}

// mm is the cost of an m by k times k by n product.
func (x *device) mm(m, k, n count) count {
	return product(ceilDiv(m, x.B), ceilDiv(k, x.M), ceilDiv(n, x.B), x.B)
}

// prefill is a layer over whole sequences of s tokens.
func (x *device) prefill(s count) layer {
	T := product(s, x.b)
	l := x.outsideAttention(T, product(2, floorDiv(excess(product(x.h, T), x.sram), x.F)))

	k := min(s, x.M)
	softmax := product(k, sum(product(5, x.vb), product(2, x.sb), x.se, x.sr, 4))
	pv := product(ceilDiv(x.d, x.B), ceilDiv(k, x.B), x.B)
	tile := sum(product(sum(x.rule.qk(x.M, x.B, s, s), 5), x.p), 4, product(x.g, sum(softmax, pv)))
	l.attention = product(tile, ceilDiv(s, x.M), ceilDiv(s, x.M), x.G, x.b)
	return l
}

// decode is a layer over one new token of each sequence, with kv keys.
func (x *device) decode(kv count) layer {
	l := x.outsideAttention(x.b, 0)
	softmax := sum(product(6, x.vb), product(2, x.sb), x.se, 1)
	pv := product(ceilDiv(x.d, x.B), x.B+1)
	tile := sum(product(x.B+2, x.p), product(x.g, sum(softmax, pv)))
	l.attention = product(tile, ceilDiv(kv, x.M), x.G, x.b)
	return l
}

// outsideAttention is a layer over some tokens, but for its attention. Each part
// that streams the activations pays spill for those that miss the SRAM.
func (x *device) outsideAttention(tokens, spill count) layer {
	vectors := product(x.h/x.V, tokens) // oddity: rounds down, to nothing when h < V
	return layer{
		rms:      sum(product(10, x.sb), product(8, vectors, x.vb), spill),
		residual: sum(product(x.va+3, vectors), spill),
		// Oddities: keys and values are projected from w inputs rather than
		// from h, and the output is not projected at all.
		projection: sum(x.mm(tokens, x.h, x.h), product(2, x.mm(tokens, x.w, x.w)),
			product(x.H+x.G, ceilDiv(tokens, x.V), x.vb), spill, product(2, floorDiv(product(tokens, x.w), x.F))),
		ffn: sum(product(2, x.mm(tokens, x.h, x.I)), x.mm(tokens, x.I, x.h), product(6, ceilDiv(x.I, x.V), tokens, x.vb)),
	}
}
