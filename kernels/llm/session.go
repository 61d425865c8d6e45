package llm

import (
	"errors"
	"fmt"
	"math"

	"github.com/perfvet/perfvet/kernels/gemm"
	"github.com/perfvet/perfvet/perftest/mark"
)

// ErrContextFull is wrapped by the error for tokens that the cache has no room for.
var ErrContextFull = errors.New("context is full")

// A Session runs a model over one sequence, and holds its key/value cache.
// It is not safe for concurrent use.
type Session struct {
	model   *Model
	context int // positions that the cache can hold
	filled  int // positions that it does hold
	threads int
	caches  []cache // one for each layer
	work    Work

	// Activations have a row for each token of a pass, and are kept so that
	// later passes need not allocate.
	x, normed, delta gemm.Matrix
	q, k, v, mixed   gemm.Matrix
	gate, up         gemm.Matrix
	angles, logits   gemm.Matrix
	scores           []gemm.Matrix // one for each thread that attends
}

// Work counts what a pass did, from the shapes of the products that it ran.
// Norms, rotations and activations are left out.
type Work struct {
	WeightFLOPs    int64 // in products with weights
	AttentionFLOPs int64 // in scoring and mixing, with masked scores that were computed
	// Bytes is the least memory traffic that those products need: each weight,
	// and each cached key and value in use, once; and the activations that go
	// into and come out of each product with weights.
	Bytes int64
}

// NewSession returns a session with an empty cache of context positions, which
// computes on up to the given number of threads. Results do not depend on that
// number. The cache may hold at most 2^20 positions and 2^32 values.
func (m *Model) NewSession(context, threads int) (*Session, error) {
	c := m.config
	if context < 1 || context > maxSize {
		return nil, fmt.Errorf("context is %d, want 1 to %d", context, maxSize)
	}
	if threads < 1 {
		return nil, fmt.Errorf("threads is %d, want at least 1", threads)
	}
	s := &Session{model: m, context: context, threads: threads, scores: make([]gemm.Matrix, min(threads, c.Heads))}
	if n := c.cacheBytes(context) / floatSize; n > maxFloats {
		return nil, fmt.Errorf("a cache of %d positions has %.3g values, over the limit of 2^32", context, float64(n))
	}
	for range c.Layers {
		s.caches = append(s.caches, newCache(c, context))
	}
	return s, nil
}

// Reset empties the cache.
func (s *Session) Reset() { s.filled = 0 }

// Work returns the work of the latest pass.
func (s *Session) Work() Work { return s.work }

// Forward appends tokens to the sequence in one pass, and returns the logits for
// the token after them, which are valid until the next pass. Give it the whole
// prompt to prefill, then one token at a time to decode.
// After an error the session is as it was.
func (s *Session) Forward(tokens ...int) ([]float32, error) {
	if err := s.admit(tokens); err != nil {
		return nil, err
	}
	m, c := s.model, s.model.config
	s.work = Work{}
	resize(&s.x, len(tokens), c.Hidden)
	for i, token := range tokens {
		copy(row(s.x, i), row(m.embedding, token))
	}
	resize(&s.angles, len(tokens), c.headSize())
	setAngles(s.angles, s.filled, c.RopeTheta)

	for i := range m.layers {
		s.selfAttention(&m.layers[i], s.caches[i])
		s.feedForward(&m.layers[i])
	}
	s.filled += len(tokens)

	normalize(&s.normed, view(s.x, len(tokens)-1, 0, 1, c.Hidden), c.NormEps)
	s.linear(&s.logits, s.normed, m.head)
	return s.logits.Data, nil
}

func (s *Session) admit(tokens []int) error {
	if len(tokens) == 0 {
		return errors.New("a pass needs at least one token")
	}
	if len(tokens) > s.context-s.filled {
		return fmt.Errorf("%w: %d of %d positions are taken, and %d more were given", ErrContextFull, s.filled, s.context, len(tokens))
	}
	for i, token := range tokens {
		if vocab := s.model.config.Vocab; token < 0 || token >= vocab {
			return fmt.Errorf("token %d at position %d is outside the vocabulary of %d", token, s.filled+i, vocab)
		}
	}
	return nil
}

func (s *Session) selfAttention(l *layer, kv cache) {
	normalize(&s.normed, s.x, s.model.config.NormEps)
	s.linear(&s.q, s.normed, l.q)
	s.linear(&s.k, s.normed, l.k)
	s.linear(&s.v, s.normed, l.v)
	// Scaling the queries is cheaper than scaling every score.
	rotate(s.q, s.angles, float32(1/math.Sqrt(float64(s.angles.Cols))))
	rotate(s.k, s.angles, 1)
	kv.store(s.k, s.v, s.filled)
	s.attend(kv)
	s.linear(&s.delta, s.mixed, l.o)
	add(s.x.Data, s.delta.Data)
}

func (s *Session) feedForward(l *layer) {
	normalize(&s.normed, s.x, s.model.config.NormEps)
	s.linear(&s.gate, s.normed, l.gate)
	s.linear(&s.up, s.normed, l.up)
	gate(s.gate.Data, s.up.Data)
	s.linear(&s.delta, s.gate, l.down)
	add(s.x.Data, s.delta.Data)
}

// linear sets y = x wᵀ. It is the one place where weights are multiplied, so
// each product is logged once.
func (s *Session) linear(y *gemm.Matrix, x, w gemm.Matrix) {
	resize(y, x.Rows, w.Rows)
	gemm.MulT(*y, x, w, s.threads)
	mark.Tally(mark.Shape{Kind: "sgemm", M: x.Rows, N: w.Rows, K: w.Cols}, 1)
	s.work.WeightFLOPs += flops(x, w)
	s.work.Bytes += sizeInBytes(x) + sizeInBytes(w) + sizeInBytes(*y)
}

// flops returns the operations in a bᵀ.
func flops(a, b gemm.Matrix) int64 { return 2 * int64(a.Rows) * int64(b.Rows) * int64(b.Cols) }

// Greedy returns the token with the largest logit, the lowest on a tie.
// It panics if there are none.
func Greedy(logits []float32) int {
	best, top := 0, logits[0]
	for token, logit := range logits {
		if logit > top {
			best, top = token, logit
		}
	}
	return best
}
