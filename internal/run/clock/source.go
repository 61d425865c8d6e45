package clock

import "embed"

// Source holds this package as it is built on Linux. perfvet compare builds it
// into package testing, so these files import the standard library alone.
//
//go:embed census.go now_other.go sampler_linux.go stopwatch.go usage.go
var Source embed.FS
