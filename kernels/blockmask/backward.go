package blockmask

import (
	"errors"
	"sync"
)

// Gradients are shaped like the inputs that they belong to.
type Gradients[T Float] struct{ DQ, DK, DV []T }

// A Schedule says how to run a backward pass.
type Schedule struct {
	// Workers is the number of goroutines. Zero means GOMAXPROCS.
	Workers int
	// Deterministic adds into DQ in the block mask's write order, so that its
	// bits are the same on every run and for any number of workers.
	// Those of DK and DV always are.
	Deterministic bool
}

// Backward returns the gradients of the inputs, given dO, the gradient of O.
func (a *Attention[T]) Backward(dO []T, schedule Schedule) (Gradients[T], error) {
	c := &a.bm.config
	if schedule.Deterministic && !c.WriteOrder {
		return Gradients[T]{}, errors.New("blockmask: a deterministic backward pass needs a write order; build the block mask with Config.WriteOrder set")
	}
	if err := errors.Join(a.in.checkLength("dO", dO, c.QLen), checkWorkers(schedule.Workers)); err != nil {
		return Gradients[T]{}, err
	}
	p := a.newBackward(dO, schedule.Deterministic)

	// Tasks start in the direction of the ranks, so each waits only on tasks that
	// have started, and any number of workers finishes. Heads are interleaved
	// because tasks of different heads never wait on one another.
	heads, nk := a.in.B*a.in.H, c.kvBlocks()
	inOrder(heads*nk, schedule.Workers, func() func(int) {
		scratch := p.newScratch()
		return func(task int) {
			n := task / heads
			if !c.Ascending {
				n = nk - 1 - n
			}
			p.keyBlock(a.head(task%heads), n, scratch)
		}
	})
	return p.Gradients, nil
}

// A backward is the state of one backward pass.
type backward[T Float] struct {
	*Attention[T]
	Gradients[T]
	dO      []T
	delta   []T // for each query, dO·O
	ordered bool
	turns   []turn // by head and query block
}

func (a *Attention[T]) newBackward(dO []T, ordered bool) *backward[T] {
	p := &backward[T]{
		Attention: a,
		Gradients: Gradients[T]{make([]T, len(a.in.Q)), make([]T, len(a.in.K)), make([]T, len(a.in.V))},
		dO:        dO,
		delta:     make([]T, len(a.lse)),
		ordered:   ordered,
		turns:     make([]turn, a.in.B*a.in.H*a.bm.config.qBlocks()),
	}
	for i := range p.delta {
		p.delta[i] = dot(a.row(dO, i), a.row(a.O, i))
	}
	for i := range p.turns {
		p.turns[i].advanced.L = &p.turns[i].mu
	}
	return p
}

type backwardScratch[T Float] struct {
	keys             []int
	weights, dScores []T // by allowed key
	dQ               []T // one tile's part
}

func (p *backward[T]) newScratch() *backwardScratch[T] {
	queries, keys := p.bm.config.queries(0).hi, p.bm.config.keys(0).hi
	return &backwardScratch[T]{make([]int, keys), make([]T, keys), make([]T, keys), make([]T, queries*p.in.HeadDim)}
}

// keyBlock walks the tiles of key block n. It alone writes that block's DK and DV.
func (p *backward[T]) keyBlock(hd head, n int, s *backwardScratch[T]) {
	c := &p.bm.config
	walk := func(lists Lists, ranks []int32, k kind) {
		blocks, slot := lists.live(hd.maskIndex*c.kvBlocks() + n)
		for i, m := range blocks {
			queries := c.queries(int(m))
			part := p.tile(hd, queries, c.keys(n), k, s)
			rank := anyRank
			if p.ordered {
				rank = ranks[slot+i]
			}
			p.turns[hd.index*c.qBlocks()+int(m)].take(rank, func() {
				addScaled(p.DQ[(hd.query+queries.lo)*p.in.HeadDim:][:len(part)], 1, part)
			})
		}
	}
	walk(p.bm.Q, p.bm.WriteOrder, partial)
	walk(p.bm.FullQ, p.bm.FullWriteOrder, full)
}

// tile adds a tile's terms to DK and DV, and returns its part of DQ in s.
func (p *backward[T]) tile(hd head, queries, keys span, k kind, s *backwardScratch[T]) []T {
	part := s.dQ[:(queries.hi-queries.lo)*p.in.HeadDim]
	clear(part)
	for q := queries.lo; q < queries.hi; q++ {
		i := hd.query + q
		query, dO := p.row(p.in.Q, i), p.row(p.dO, i)
		seen := p.allowed(s.keys, hd, q, keys, k)
		for j, key := range seen {
			s.weights[j] = exp(p.scale*dot(query, p.row(p.in.K, key)) - p.lse[i])
			s.dScores[j] = p.scale * s.weights[j] * (dot(dO, p.row(p.in.V, key)) - p.delta[i])
		}
		addToRows(p.DV, seen, s.weights, dO)
		addToRows(p.DK, seen, s.dScores, query)
		addRows(p.row(part, q-queries.lo), s.dScores, p.in.K, seen)
	}
	return part
}

// A turn guards one query block of DQ, and counts the parts added to it.
type turn struct {
	mu       sync.Mutex
	advanced sync.Cond
	count    int32
}

// anyRank takes the next turn, whichever it is.
const anyRank int32 = -1

// take calls add, alone, once exactly rank turns have been taken.
func (t *turn) take(rank int32, add func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for rank != anyRank && t.count != rank {
		t.advanced.Wait()
	}
	add()
	t.count++
	t.advanced.Broadcast()
}
