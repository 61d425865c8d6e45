//go:build !amd64 || purego

package llm

func largest(x []float32) float32           { return largestPortable(x) }
func exps(x []float32, top float32) float32 { return expsPortable(x, top) }
func gate(t, up []float32)                  { gatePortable(t, up) }
