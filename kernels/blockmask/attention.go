package blockmask

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
)

// Float is the type of the numbers in attention.
type Float interface{ float32 | float64 }

// Inputs are the operands of attention.
type Inputs[T Float] struct {
	B, H, HeadDim int
	Q             []T // [B][H][QLen][HeadDim]
	K, V          []T // [B][H][KVLen][HeadDim]
}

// Attention is the result of a forward pass.
type Attention[T Float] struct {
	// O is the output, shaped like Q. A query that sees no key has zeros.
	O []T

	bm    *BlockMask
	in    Inputs[T]
	scale T
	lse   []T // for each query, the log of the sum of its exponentiated scores
}

// Attend computes softmax(Q Kᵀ/√HeadDim) V over the positions that bm allows,
// on the given number of goroutines. Zero means GOMAXPROCS. The result does not
// depend on that number. It keeps the inputs for [Attention.Backward], and until
// then neither they nor O may change.
func Attend[T Float](bm *BlockMask, in Inputs[T], workers int) (*Attention[T], error) {
	if err := errors.Join(in.check(&bm.config), checkWorkers(workers)); err != nil {
		return nil, err
	}
	a := &Attention[T]{
		O:     make([]T, len(in.Q)),
		bm:    bm,
		in:    in,
		scale: T(1 / math.Sqrt(float64(in.HeadDim))),
		lse:   make([]T, len(in.Q)/in.HeadDim),
	}
	mq := bm.config.qBlocks()
	inOrder(in.B*in.H*mq, workers, func() func(int) {
		scratch := a.newForwardScratch()
		return func(task int) { a.forward(a.head(task/mq), task%mq, scratch) }
	})
	return a, nil
}

func (in *Inputs[T]) check(c *Config) error {
	if err := errors.Join(checkSize("B", in.B), checkSize("H", in.H), checkSize("HeadDim", in.HeadDim)); err != nil {
		return err
	}
	if c.B != 1 && c.B != in.B || c.H != 1 && c.H != in.H {
		return fmt.Errorf("blockmask: a block mask for B=%d, H=%d does not apply to inputs with B=%d, H=%d", c.B, c.H, in.B, in.H)
	}
	return errors.Join(in.checkLength("Q", in.Q, c.QLen), in.checkLength("K", in.K, c.KVLen), in.checkLength("V", in.V, c.KVLen))
}

func (in *Inputs[T]) checkLength(name string, values []T, positions int) error {
	// Dividing cannot overflow, as the product of all four could.
	if perHead := positions * in.HeadDim; len(values)%perHead != 0 || len(values)/perHead != in.B*in.H {
		return fmt.Errorf("blockmask: %s has %d values, want %d×%d×%d×%d", name, len(values), in.B, in.H, positions, in.HeadDim)
	}
	return nil
}

func checkWorkers(workers int) error {
	if workers < 0 {
		return fmt.Errorf("blockmask: the number of workers is %d, want at least 0", workers)
	}
	return nil
}

// inOrder starts tasks 0 to n-1 in that order, and waits for them. Each worker
// runs its tasks with the function that it gets from newWorker.
func inOrder(n, workers int, newWorker func() func(task int)) {
	var (
		started atomic.Int64
		wg      sync.WaitGroup
	)
	for range min(cmp.Or(workers, runtime.GOMAXPROCS(0)), n) {
		wg.Go(func() {
			run := newWorker()
			for task := started.Add(1) - 1; task < int64(n); task = started.Add(1) - 1 {
				run(int(task))
			}
		})
	}
	wg.Wait()
}

// A head locates one head of one batch, in the inputs and in the block mask.
type head struct {
	index      int // among the inputs' heads
	query, key int // its first rows
	b, h       int // as the mask sees them
	maskIndex  int // among the block mask's heads
}

func (a *Attention[T]) head(index int) head {
	c := &a.bm.config
	b, h := index/a.in.H%c.B, index%a.in.H%c.H
	return head{index, index * c.QLen, index * c.KVLen, b, h, b*c.H + h}
}

func (a *Attention[T]) row(values []T, i int) []T {
	return values[i*a.in.HeadDim:][:a.in.HeadDim]
}

// allowed lists in buf the rows of K and V, within a tile, that query q sees.
// It calls the mask only if the tile is partial.
func (a *Attention[T]) allowed(buf []int, hd head, q int, keys span, k kind) []int {
	buf = buf[:0]
	for key := keys.lo; key < keys.hi; key++ {
		if k == full || a.bm.mask(hd.b, hd.h, q, key) {
			buf = append(buf, hd.key+key)
		}
	}
	return buf
}

type forwardScratch[T Float] struct {
	keys      []int
	scores    []T // by allowed key
	peak, sum []T // by query: the greatest score so far, and Σ exp(score - peak)
}

func (a *Attention[T]) newForwardScratch() *forwardScratch[T] {
	queries, keys := a.bm.config.queries(0).hi, a.bm.config.keys(0).hi
	return &forwardScratch[T]{make([]int, keys), make([]T, keys), make([]T, queries), make([]T, queries)}
}

// forward computes the output of query block m.
func (a *Attention[T]) forward(hd head, m int, s *forwardScratch[T]) {
	c := &a.bm.config
	for i := range s.peak {
		s.peak[i], s.sum[i] = T(math.Inf(-1)), 0
	}
	visit := func(lists Lists, k kind) {
		blocks, _ := lists.live(hd.maskIndex*c.qBlocks() + m)
		for _, n := range blocks {
			a.forwardTile(hd, c.queries(m), c.keys(int(n)), k, s)
		}
	}
	visit(a.bm.KV, partial)
	visit(a.bm.FullKV, full)

	queries := c.queries(m)
	for i, sum := range s.sum[:queries.hi-queries.lo] {
		if row := hd.query + queries.lo + i; sum != 0 {
			scale(a.row(a.O, row), 1/sum)
			a.lse[row] = s.peak[i] + T(math.Log(float64(sum)))
		}
	}
}

// forwardTile adds a tile to the running softmax of each of its queries.
func (a *Attention[T]) forwardTile(hd head, queries, keys span, k kind, s *forwardScratch[T]) {
	for i := range queries.hi - queries.lo {
		q := queries.lo + i
		seen := a.allowed(s.keys, hd, q, keys, k)
		query, out, peak := a.row(a.in.Q, hd.query+q), a.row(a.O, hd.query+q), s.peak[i]
		for j, key := range seen {
			s.scores[j] = a.scale * dot(query, a.row(a.in.K, key))
			peak = max(peak, s.scores[j])
		}
		if peak > s.peak[i] {
			shrink := exp(s.peak[i] - peak)
			scale(out, shrink)
			s.peak[i], s.sum[i] = peak, s.sum[i]*shrink
		}
		for j := range seen {
			s.scores[j] = exp(s.scores[j] - peak)
			s.sum[i] += s.scores[j]
		}
		addRows(out, s.scores, a.in.V, seen)
	}
}
