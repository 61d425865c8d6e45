package plena

import (
	"cmp"
	"fmt"
)

// bubble is what moving data stretches a matrix operation by.
const bubble = 1.2

// A Usage is the useful work of the matrix unit beside what the unit could
// have done in the same time.
type Usage struct {
	Attainable, Theoretical float64
}

// Ratio returns the utilisation, in [0, 1]. It is 0 if there is no work.
func (u Usage) Ratio() float64 {
	if u.Theoretical == 0 {
		return 0
	}
	return u.Attainable / u.Theoretical
}

// Utilisation is the [Usage] of each part of a layer.
type Utilisation struct {
	PrefillAttention, PrefillFFN Usage
	DecodeAttention, DecodeFFN   Usage
}

// Overall returns the sum of the four parts.
func (u Utilisation) Overall() Usage {
	var all Usage
	for _, part := range []Usage{u.PrefillAttention, u.PrefillFFN, u.DecodeAttention, u.DecodeFFN} {
		all.Attainable += part.Attainable
		all.Theoretical += part.Theoretical
	}
	return all
}

// EstimateUtilisation estimates how well batch sequences of input tokens use
// a matrix unit that is partitioned among heads. A head must fit in MLEN.
func EstimateUtilisation(hw Hardware, m Model, batch, input int64) (Utilisation, error) {
	if err := cmp.Or(hw.check(forUtilisation), m.check(), positive(named{"batch", batch}, named{"input", input})); err != nil {
		return Utilisation{}, err
	}
	M, B, V := hw.MLEN, hw.BLEN, hw.VLEN
	h, H, G, I := m.Hidden, m.Heads, m.KVHeads, m.Intermediate
	b, s, d, g := batch, input, h/H, H/G
	if d > M {
		return Utilisation{}, fmt.Errorf("a head of size %d (hidden_size/num_attention_heads) does not fit in MLEN (%d)", d, M)
	}

	// Quotients are exact integers. Their products are reals, and cannot overflow.
	floor := func(a, b int64) float64 { return float64(a / b) }
	ceil := func(a, b int64) float64 { return float64(ceilDiv(count(a), count(b))) }
	over := func(a, b int64) float64 { return float64(a) / float64(b) }
	filled := func(a, b int64) float64 { return min(1, over(a, b)) }

	e := int64(ceilDiv(count(M), count(d))) // heads that run side by side
	overhead := 15*float64(M) + 4
	W := floor(H*d, B) + 2*floor(G*d, B)
	Y := 2*floor(I, B)*floor(h, M) + floor(h, B)*floor(I, M)
	activation := 5 * floor(I, V)
	var u Utilisation

	x := float64(b) * floor(s, B) * over(h, M) * float64(B) * W
	n := float64(b) * ceil(H, e) * ceil(s, M) * ceil(s, M)
	qk := float64(d)
	pv := float64(M) * ceil(d, B) * float64(g)
	occupied := 1.0
	if H <= e {
		occupied = over(d*H, M)
	}
	u.PrefillAttention = Usage{
		Attainable:  x + n*(qk*occupied+pv*filled(d, B)),
		Theoretical: bubble*x + n*(bubble*(qk+pv+float64(M)*float64(g)*floor(d, B))+overhead),
	}

	x = floor(s, B) * Y // oddity: one sequence, whatever the batch
	u.PrefillFFN = Usage{Attainable: x, Theoretical: bubble*x + activation}

	rows := float64(B) * ceil(b, B)
	x = W * floor(h, M) * rows
	n = float64(b) * ceil(G, e) * ceil(s, M)
	qk = ceil(g, B) * float64(d) * ceil(M, B)
	pv = ceil(g, B) * ceil(d, B) * float64(g)
	u.DecodeAttention = Usage{
		Attainable:  x*filled(b, B) + n*filled(g, B)*(qk*filled(G, M/d)+pv),
		Theoretical: bubble*x + n*(bubble*(qk+pv)+overhead),
	}

	x = rows * Y
	u.DecodeFFN = Usage{
		Attainable:  x * filled(b, B),
		Theoretical: x + rows*(2*floor(I, B)+floor(h, B)) + activation,
	}
	return u, nil
}
