package svgd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/perfvet/perfvet/kernels/svgd/internal/wasm"
	"github.com/perfvet/perfvet/perftest/mark"
)

var compiled = mark.New("svgd.compile")

// A Sampler moves particles toward a density. It keeps the code for every
// signature that it has met until it is closed, and is not safe for concurrent use.
type Sampler struct {
	score   Score
	config  Config
	runtime wazero.Runtime
	memory  api.Memory // shared by all the updates; nil once closed
	updates map[shape]api.Function
}

// NewSampler returns a sampler for the density with the given score.
// The caller must close it.
func NewSampler(score Score, config Config) (*Sampler, error) {
	if score == nil {
		return nil, errors.New("svgd: the score function is nil")
	}
	config.Policy = cmp.Or(config.Policy, Pow2)
	if err := config.check(); err != nil {
		return nil, err
	}
	ctx := context.Background()
	runtime := wazero.NewRuntime(ctx)
	heap, err := runtime.InstantiateWithConfig(ctx, wasm.Heap(), wazero.NewModuleConfig().WithName(wasm.HeapName))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("svgd: starting the WebAssembly runtime: %w", err), runtime.Close(ctx))
	}
	return &Sampler{score, config, runtime, heap.Memory(), make(map[shape]api.Function)}, nil
}

// Close frees the compiled code. Updates fail from then on.
func (s *Sampler) Close() error {
	s.memory = nil
	return s.runtime.Close(context.Background())
}

// Compilations returns the number of updates that s has compiled.
func (s *Sampler) Compilations() int { return len(s.updates) }

// Run takes the given number of steps. After an error, p is as the last good
// step left it.
func (s *Sampler) Run(p Particles, stepSize float64, steps int) error {
	if steps < 0 {
		return fmt.Errorf("svgd: the number of steps is %d, want at least 0", steps)
	}
	for i := range steps {
		if err := s.Step(p, stepSize); err != nil {
			return fmt.Errorf("%w (step %d of %d)", err, i+1, steps)
		}
	}
	return nil
}

// Step partitions p, computes the update and moves p by it, in place.
// After an error, p is unchanged.
func (s *Sampler) Step(p Particles, stepSize float64) error {
	partition, err := NewPartition(p, s.config)
	if err != nil {
		return err
	}
	scores, err := s.score(p)
	if err != nil {
		return err
	}
	phi, err := s.Update(partition, scores)
	if err != nil {
		return err
	}
	return p.Move(stepSize, phi)
}

// Update is [Partition.Update] in compiled code, and follows the partition's
// Config. It first compiles if the signature is new to s, or the number of
// particles or leaves, the dimension or the accumulation is. Particles and lists
// must together fit in 2 GiB.
func (s *Sampler) Update(p *Partition, scores []float64) ([]float64, error) {
	if s.memory == nil {
		return nil, errors.New("svgd: the sampler is closed")
	}
	if err := p.sorted.checkScores(scores); err != nil {
		return nil, err
	}
	l := newLayout(shapeOf(p))
	memory, err := s.reserve(l.size)
	if err != nil {
		return nil, err
	}
	update, ok := s.updates[l.shape]
	if !ok {
		if update, err = s.compile(l); err != nil {
			return nil, err
		}
		s.updates[l.shape] = update
	}

	l.store(memory, p, scores)
	h := p.config.Bandwidth
	if _, err := update.Call(context.Background(), api.EncodeF64(1/(h*h))); err != nil {
		return nil, fmt.Errorf("svgd: running the update: %w", err)
	}
	return p.finish(l.loadSums(memory)), nil
}

// reserve returns the first size bytes of the updates' memory.
func (s *Sampler) reserve(size int) ([]byte, error) {
	if size > math.MaxInt32 {
		return nil, fmt.Errorf("svgd: the update needs %d bytes, more than the limit of 2 GiB", size)
	}
	if short := size - int(s.memory.Size()); short > 0 {
		s.memory.Grow(uint32((short + wasm.PageSize - 1) / wasm.PageSize)) // Read reports a failure
	}
	memory, ok := s.memory.Read(0, uint32(size))
	if !ok {
		return nil, fmt.Errorf("svgd: cannot grow the update's memory to %d bytes", size)
	}
	return memory, nil
}

func (s *Sampler) compile(l *layout) (api.Function, error) {
	compiled.Hit()
	module, err := s.runtime.Instantiate(context.Background(), emit(l))
	if err != nil {
		return nil, fmt.Errorf("svgd: compiling the update for %+v: %w", l.capacity, err)
	}
	return module.ExportedFunction(wasm.MainName), nil
}
