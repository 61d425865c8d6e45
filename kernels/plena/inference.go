package plena

import (
	"cmp"
	"fmt"
	"math"
)

// A Workload is what a model is asked to do. Start from [DefaultWorkload].
type Workload struct {
	Batch   int64   // sequences, of which each device takes Batch/Devices, rounded down
	Input   int64   // tokens that each sequence starts with
	Output  int64   // tokens that LLaMA adds to each
	Steps   int64   // denoising steps that LLaDA takes
	Devices int64   // at most Batch
	Clock   float64 // in hertz
	Rule    TileRule
}

// DefaultWorkload returns 4 sequences of 2048 tokens on one device at 1 GHz,
// with 1024 tokens of output or 64 denoising steps.
func DefaultWorkload() Workload {
	return Workload{Batch: 4, Input: 2048, Output: 1024, Steps: 64, Devices: 1, Clock: 1e9}
}

func (w Workload) check() error {
	if err := positive(named{"batch", w.Batch}, named{"input", w.Input}, named{"devices", w.Devices}); err != nil {
		return err
	}
	if w.Devices > w.Batch {
		return fmt.Errorf("a batch of %d leaves some of %d devices without a sequence", w.Batch, w.Devices)
	}
	return positiveReal("clock", w.Clock)
}

func positiveReal(name string, x float64) error {
	if x > 0 && !math.IsInf(x, 1) {
		return nil
	}
	return fmt.Errorf("%s is %v, want a positive number", name, x)
}

// LLaMA is the estimate for an autoregressive model. Cycles are per device.
type LLaMA struct {
	PrefillLayer     Layer
	FirstDecodeLayer Layer
	PrefillCycles    int64
	DecodeCycles     int64   // for the whole output
	TTFT             float64 // seconds to the first token
	TokensPerSecond  float64 // while decoding, over all devices
}

// EstimateLLaMA estimates a prefill of w.Input tokens and the decoding of w.Output more.
func EstimateLLaMA(hw Hardware, m Model, w Workload) (LLaMA, error) {
	x, err := newDevice(hw, m, w)
	if err := cmp.Or(err, positive(named{"output", w.Output})); err != nil {
		return LLaMA{}, err
	}
	s := count(w.Input)
	prefill, decode := x.prefillModel(s), x.decodeModel(s, count(w.Output))
	if prefill.overflows() {
		return LLaMA{}, fmt.Errorf("prefill cycles: %w", ErrOverflow)
	}
	if decode.overflows() {
		return LLaMA{}, fmt.Errorf("decode cycles: %w", ErrOverflow)
	}
	return LLaMA{
		PrefillLayer:     x.prefill(s).export(),
		FirstDecodeLayer: x.decode(s).export(),
		PrefillCycles:    int64(prefill),
		DecodeCycles:     int64(decode),
		// Oddity: the cycles are one device's already, yet are divided again.
		TTFT:            float64(prefill+x.decodeModel(s, 1)) / w.Clock / float64(w.Devices),
		TokensPerSecond: float64(w.Batch) * float64(w.Output) * w.Clock / float64(decode),
	}, nil
}

// LLaDA is the estimate for a diffusion model, which has no decode phase:
// every step passes over whole sequences. Cycles are per device.
type LLaDA struct {
	Layer           Layer
	StepCycles      int64
	Seconds         float64 // for all steps
	TokensPerSecond float64 // over all devices
}

// EstimateLLaDA estimates w.Steps denoising steps over sequences of w.Input tokens.
func EstimateLLaDA(hw Hardware, m Model, w Workload) (LLaDA, error) {
	x, err := newDevice(hw, m, w)
	if err := cmp.Or(err, positive(named{"steps", w.Steps})); err != nil {
		return LLaDA{}, err
	}
	s := count(w.Input)
	T := product(s, x.b)
	step := sum(x.prefillModel(s), product(3, x.sb), x.mm(T, x.h, x.Z), product(6, T, ceilDiv(x.Z, x.V), x.vb))
	if step.overflows() {
		return LLaDA{}, fmt.Errorf("cycles of a denoising step: %w", ErrOverflow)
	}
	seconds := float64(w.Steps) * float64(step) / w.Clock / float64(w.Devices)
	return LLaDA{
		Layer:           x.prefill(s).export(),
		StepCycles:      int64(step),
		Seconds:         seconds,
		TokensPerSecond: float64(w.Batch) * float64(w.Input) / seconds,
	}, nil
}

// prefillModel is the embedding and every layer, over sequences of s tokens.
func (x *device) prefillModel(s count) count {
	return sum(product(3, x.sb), product(s, x.b, ceilDiv(x.h, x.V)), product(x.L, x.prefill(s).total()))
}

// decodeModel is every layer over n tokens, the first of which has kv keys.
func (x *device) decodeModel(kv, n count) count {
	// A token costs what the first does, plus one tile of attention for each
	// tile of keys begun since. The tokens after those that share the first
	// one's last tile pay for 1 more M times, 2 more M times, and so on.
	later := excess(n, ceilDiv(kv, x.M)*x.M-kv+1)
	runs, rest := later/x.M, later%x.M
	moreTiles := sum(product(x.M, floorDiv(product(runs, runs+1), 2)), product(rest, runs+1))
	layers := sum(product(n, x.decode(kv).total()), product(moreTiles, x.decode(1).attention))
	return product(2, x.L, layers) // oddities: the factor 2, and no output head
}
