package llm

import (
	"slices"
	"testing"
	"time"

	"github.com/perfvet/perfvet/perftest"
)

// A workload is greedy generation from an empty cache, as a perftest scenario.
type workload struct {
	config           Config
	context, threads int
	pp, tg           int // prompt and generated tokens

	runs  int
	pause time.Duration // before each run

	// recompute makes decoding ignore the cache: the fault that Growth must catch.
	recompute bool
}

// generating returns one run on one thread, in a context that just fits it.
func generating(c Config, pp, tg int) workload {
	return workload{config: c, context: pp + tg, threads: 1, pp: pp, tg: tg, runs: 1}
}

// A harness is the part of perftest.S that a workload needs, so that one with a
// fake clock can stand in.
type harness interface {
	testing.TB
	Setup(func())
	Phase(name string, f func())
	Add(unit string, n float64)
}

func (w workload) scenario(s *perftest.S) { w.run(s, w.open(s)) }

// open builds the model and warms it up.
func (w workload) open(h harness) (s *Session) {
	h.Setup(func() {
		const pp, tg = 8, 4
		m := model(h, w.config)
		generate(h, session(h, m, pp+tg, w.threads), prompt(pp), tg)
		s = session(h, m, w.context, w.threads)
	})
	return s
}

// run has two phases: prefill ends with the first token, and decode with the last.
func (w workload) run(h harness, s *Session) {
	var tokens []int
	pass := func(input []int) {
		logits, err := s.Forward(input...)
		if err != nil { // require.NoError would walk the stack on every timed pass
			h.Fatal(err)
		}
		tokens = append(tokens, Greedy(logits))
		work := s.Work()
		h.Add("tokens", float64(len(input)))
		h.Add("flops", float64(work.WeightFLOPs+work.AttentionFLOPs))
		h.Add("bytes", float64(work.Bytes))
	}
	for range w.runs {
		h.Setup(func() {
			time.Sleep(w.pause)
			s.Reset()
			tokens = slices.Grow(prompt(w.pp), w.tg)
		})
		h.Phase("prefill", func() { pass(tokens) })
		h.Phase("decode", func() {
			for range w.tg - 1 {
				if w.recompute {
					s.Reset()
				}
				pass(tokens[s.filled:])
			}
		})
	}
}
