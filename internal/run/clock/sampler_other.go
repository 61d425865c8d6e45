//go:build !linux && !darwin

package clock

// A sampler reads wall time alone: CPU time is too coarse here for short episodes.
type sampler struct{}

func (sampler) read() usage { return usage{wall: now()} }

func (*sampler) resume(u usage) usage { return u }
