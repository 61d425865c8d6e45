package svgd

import (
	"math"

	"github.com/perfvet/perfvet/kernels/svgd/internal/wasm"
)

// emit returns a module whose main function, given 1/h², adds up the same terms
// as [Partition.Update]. Addresses, capacities and the dimension are constants
// in it, so the axes of a particle stay in registers.
func emit(l *layout) []byte {
	var m wasm.Module
	gather := m.Add(emitPairs(l, false))
	far := m.Add(emitFar(l))

	var f wasm.Func
	invH2 := f.Param(wasm.F64).Get()
	f.For(wasm.Int(0), wasm.Int(l.leafCount), 1, func(leaf wasm.Code) {
		f.Do(gather(leaf, leaf, invH2))
		if l.accumulation == Segment {
			f.For(index(l.rows, leaf), index(l.rows+indexSize, leaf), 1, func(e wasm.Code) {
				f.Do(gather(leaf, index(l.directed.fields[1], e), invH2))
			})
		}
	})
	if l.accumulation == Scatter {
		scatter := m.Add(emitPairs(l, true))
		forLive(&f, l.near, l.capacity.Near, func(e wasm.Code) {
			f.Do(scatter(index(l.near.fields[0], e), index(l.near.fields[1], e), invH2))
		})
	}
	f.Do(far(invH2))
	m.Add(&f)
	return m.Encode()
}

// emitPairs returns a function of two leaves and 1/h². It is [sum.scatter] if
// mutual and [sum.gather] if not, taking two sources at a time.
func emitPairs(l *layout, mutual bool) *wasm.Func {
	f := new(wasm.Func)
	target, source := f.Param(wasm.I32).Get(), f.Param(wasm.I32).Get()
	k := newKernel(f, l.dim)
	xi, si, sums := f.Locals(wasm.V128, l.dim), f.Locals(wasm.V128, l.dim), f.Locals(wasm.V128, l.dim)
	push := f.Local(wasm.V128)
	iEnd, jStart, jEnd := f.Local(wasm.I32), f.Local(wasm.I32), f.Local(wasm.I32)
	f.Do(
		iEnd.Set(slotOffset(l.starts+indexSize, target)),
		jStart.Set(slotOffset(l.starts, source)),
		jEnd.Set(slotOffset(l.starts+indexSize, source)))

	f.For(slotOffset(l.starts, target), iEnd.Get(), floatSize, func(i wasm.Code) {
		for a := range l.dim {
			f.Do(xi[a].Set(wasm.LoadSplat(l.x[a], i)), sums[a].Set(wasm.LoadFirst(l.phi[a], i)))
			if mutual {
				f.Do(si[a].Set(wasm.LoadSplat(l.scores[a], i)))
			}
		}
		f.For(jStart.Get(), jEnd.Get(), 2*floatSize, func(j wasm.Code) {
			k.evaluate(func(a int) wasm.Code { return wasm.Sub(xi[a].Get(), wasm.Load(l.x[a], j)) })
			// The second lane is past the end of an odd leaf, and must add nothing.
			f.Do(k.value.Set(wasm.Where(wasm.Within(wasm.SubInt(jEnd.Get(), j)), k.value.Get())))
			for a := range l.dim {
				f.Do(push.Set(k.push(a)))
				f.Do(sums[a].Set(k.addTo(sums[a].Get(), wasm.Add(wasm.Load(l.scores[a], j), push.Get()))))
				if mutual {
					f.Do(wasm.Store(l.phi[a], j, k.addTo(wasm.Load(l.phi[a], j), wasm.Sub(si[a].Get(), push.Get()))))
				}
			}
		})
		for a := range l.dim {
			f.Do(wasm.StoreFloat(l.phi[a], i, wasm.Total(sums[a])))
		}
	})
	return f
}

// emitFar returns [sum.addFar] as a function of 1/h². Both lanes hold the same entry.
func emitFar(l *layout) *wasm.Func {
	f := new(wasm.Func)
	k := newKernel(f, l.dim)
	target, lo, hi, n := f.Local(wasm.I32), f.Local(wasm.I32), f.Local(wasm.I32), f.Local(wasm.V128)
	overSource := func(sums int) wasm.Code {
		return wasm.Sub(wasm.LoadSplat(sums, hi.Get()), wasm.LoadSplat(sums, lo.Get()))
	}

	forLive(f, l.far, l.capacity.Far, func(e wasm.Code) {
		f.Do(
			target.Set(slotOffset(l.far.fields[0], e)),
			lo.Set(slotOffset(l.far.fields[1], e)),
			hi.Set(slotOffset(l.far.fields[2], e)),
			n.Set(wasm.Mul(wasm.Splat(wasm.Float(wasm.SubInt(hi.Get(), lo.Get()))), wasm.Const(1.0/floatSize))))
		k.evaluate(func(a int) wasm.Code {
			return wasm.Sub(wasm.LoadSplat(l.x[a], target.Get()), wasm.Div(overSource(l.xSums[a]), n.Get()))
		})
		for a := range l.dim {
			term := wasm.Add(overSource(l.scoreSums[a]), wasm.Mul(n.Get(), k.push(a)))
			f.Do(wasm.StoreFloat(l.phi[a], target.Get(), wasm.First(k.addTo(wasm.LoadSplat(l.phi[a], target.Get()), term))))
		}
	})
	return f
}

// forLive emits a loop over the live entries of a list.
func forLive(f *wasm.Func, l listLayout, capacity int, body func(entry wasm.Code)) {
	f.For(wasm.Int(0), wasm.Int(capacity), 1, func(e wasm.Code) {
		f.If(wasm.LoadByte(l.live, e), func() { body(e) })
	})
}

// index is element i of an array of indices.
func index(array int, i wasm.Code) wasm.Code {
	return wasm.LoadInt(array, wasm.MulInt(i, wasm.Int(indexSize)))
}

// slotOffset is element i of an array of slots, as an offset into an axis.
func slotOffset(array int, i wasm.Code) wasm.Code {
	return wasm.MulInt(index(array, i), wasm.Int(floatSize))
}

// A kernel emits k(x, y), and the terms that it weighs, into one function.
type kernel struct {
	f            *wasm.Func
	invH2, value wasm.Var
	diff         []wasm.Var // x - y, by axis
}

// newKernel gives f its last parameter, 1/h².
func newKernel(f *wasm.Func, dim int) *kernel {
	invH2 := f.Param(wasm.F64)
	k := &kernel{f, f.Local(wasm.V128), f.Local(wasm.V128), f.Locals(wasm.V128, dim)}
	f.Do(k.invH2.Set(wasm.Splat(invH2.Get())))
	return k
}

// evaluate sets k.diff and k.value, given x - y on each axis.
func (k *kernel) evaluate(diff func(axis int) wasm.Code) {
	for a, d := range k.diff {
		squares := wasm.Mul(d.Get(), d.Get())
		if a > 0 {
			squares = wasm.Add(k.value.Get(), squares)
		}
		k.f.Do(d.Set(diff(a)), k.value.Set(squares))
	}
	k.f.Do(k.value.Set(wasm.Mul(k.value.Get(), wasm.Mul(k.invH2.Get(), wasm.Const(-0.5)))))
	emitExp(k.f, k.value)
}

// push is (x - y)/h² on one axis.
func (k *kernel) push(axis int) wasm.Code { return wasm.Mul(k.diff[axis].Get(), k.invH2.Get()) }

// addTo is sum + k(x, y) term.
func (k *kernel) addTo(sum, term wasm.Code) wasm.Code {
	return wasm.Add(sum, wasm.Mul(k.value.Get(), term))
}

// emitExp replaces x, which must not be positive, by its exponential: to within
// a few units in the last place, or by 0 below the range of normal floats.
// WebAssembly has no such instruction, and a call to Go would cost more than
// the rest of a pair.
//
// With n the integer nearest x/ln 2, exp(x) = 2ⁿ exp(r) for r = x - n ln 2, and
// 14 terms of the Taylor series give exp(r) to 5e-18.
func emitExp(f *wasm.Func, x wasm.Var) {
	const (
		// Adding rounder leaves n + 1023, the exponent field of 2ⁿ, in the low bits.
		rounder = 3<<51 + 1023
		// ln2Hi has so few bits that its product with n is exact.
		ln2Hi    = 0x1.62e42feep-1
		ln2Lo    = math.Ln2 - ln2Hi
		smallest = -708
	)
	rounded, n, powers := f.Local(wasm.V128), f.Local(wasm.V128), f.Locals(wasm.V128, 4)
	f.Do(
		rounded.Set(wasm.Add(wasm.Mul(x.Get(), wasm.Const(math.Log2E)), wasm.Const(rounder))),
		n.Set(wasm.Sub(rounded.Get(), wasm.Const(rounder))),
		powers[0].Set(wasm.Sub(wasm.Sub(x.Get(), wasm.Mul(n.Get(), wasm.Const(ln2Hi))), wasm.Mul(n.Get(), wasm.Const(ln2Lo)))))
	for i, p := range powers[:len(powers)-1] {
		f.Do(powers[i+1].Set(wasm.Mul(p.Get(), p.Get())))
	}
	taylor := [14]float64{1}
	for i := 1; i < len(taylor); i++ {
		taylor[i] = taylor[i-1] / float64(i)
	}
	exp := wasm.Mul(polynomial(taylor[:], powers), wasm.ShiftLeft(rounded.Get(), 52))
	f.Do(x.Set(wasm.Where(wasm.AtLeast(x.Get(), wasm.Const(smallest)), exp)))
}

// polynomial is Σ c[i] rⁱ, given r, r², r⁴ and so on. Estrin's scheme splits it
// into halves that the processor can work on together.
func polynomial(c []float64, powers []wasm.Var) wasm.Code {
	if len(c) == 1 {
		return wasm.Const(c[0])
	}
	last := len(powers) - 1
	half, lower := 1<<last, powers[:last]
	if len(c) <= half {
		return polynomial(c, lower)
	}
	return wasm.Add(polynomial(c[:half], lower), wasm.Mul(polynomial(c[half:], lower), powers[last].Get()))
}
