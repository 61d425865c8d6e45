package llm

import (
	"sync"
	"sync/atomic"

	"github.com/perfvet/perfvet/kernels/gemm"
)

// A cache holds one layer's keys and values, an entry for each key/value head.
type cache []headCache

// Values are stored transposed, so that scoring and mixing are both products
// that read rows.
type headCache struct {
	keys   gemm.Matrix // positions x head size
	values gemm.Matrix // head size x positions
}

func newCache(c Config, context int) cache {
	// Rows a power of two apart would put all of a column in one set of the
	// processor's cache.
	const skew = 16
	kv := make(cache, c.KVHeads)
	for g := range kv {
		kv[g] = headCache{newMatrix(context, c.headSize()), newMatrix(c.headSize(), context+skew)}
	}
	return kv
}

// store puts the rows of k and v at the positions from start.
func (kv cache) store(k, v gemm.Matrix, start int) {
	for g, head := range kv {
		d := head.keys.Cols
		for t := range k.Rows {
			copy(row(head.keys, start+t), row(k, t)[g*d:])
			for i, value := range row(v, t)[g*d:][:d] {
				head.values.Data[i*head.values.Stride+start+t] = value
			}
		}
	}
}

// attend sets s.mixed to the attention of s.q over the cache, which already
// holds this pass's own keys and values.
func (s *Session) attend(kv cache) {
	const minShare = 256 << 10 // multiply-adds worth waking a thread for
	c, seen := s.model.config, s.filled+s.q.Rows
	resize(&s.mixed, s.q.Rows, c.Hidden)
	s.work.Bytes += 2 * floatSize * int64(seen) * int64(c.kvSize())

	workers := min(len(s.scores), 2*s.q.Rows*seen*c.Hidden/minShare)
	if workers <= 1 {
		s.work.AttentionFLOPs += s.attendShare(kv, 0, 1)
		return
	}
	var wg sync.WaitGroup
	var done atomic.Int64
	for w := range workers {
		wg.Go(func() { done.Add(s.attendShare(kv, w, workers)) })
	}
	wg.Wait()
	s.work.AttentionFLOPs += done.Load()
}

// queryBlock is how many queries are scored at once. More would spread the cost
// of packing the keys further, but compute more scores only to mask them.
const queryBlock = 96

// attendShare attends with one worker's share of the heads, and returns the
// operations that took.
func (s *Session) attendShare(kv cache, worker, workers int) (done int64) {
	c, tokens := s.model.config, s.q.Rows
	d, scores := c.headSize(), &s.scores[worker]
	resize(scores, min(tokens, queryBlock), s.context) // once, not a little more for each token
	for j := worker * c.Heads / workers; j < (worker+1)*c.Heads/workers; j++ {
		head := kv[j/(c.Heads/c.KVHeads)]
		for t := 0; t < tokens; t += queryBlock {
			n, position := min(queryBlock, tokens-t), s.filled+t
			q, keys, values := view(s.q, t, j*d, n, d), view(head.keys, 0, 0, position+n, d), view(head.values, 0, 0, d, position+n)
			resize(scores, n, position+n)
			gemm.MulT(*scores, q, keys, 1)

			var sums [queryBlock]float32
			for i := range n {
				past, future := row(*scores, i)[:position+i+1], row(*scores, i)[position+i+1:]
				sums[i] = exps(past, largest(past))
				clear(future)
			}

			mixed := view(s.mixed, t, j*d, n, d)
			gemm.MulT(mixed, *scores, values, 1)
			for i := range n {
				scale(row(mixed, i), row(mixed, i), 1/sums[i]) // completes the softmax, on fewer values
			}
			done += flops(q, keys) + flops(*scores, values)
		}
	}
	return done
}
