package fault

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSizesApart(t *testing.T) {
	for names, want := range map[[2]string]bool{
		{"BenchmarkShortText", "BenchmarkLongText"}:      true,
		{"BenchmarkSum/empty", "BenchmarkSum/large"}:     true,
		{"BenchmarkSum/16", "BenchmarkSum/4KiB"}:         true,
		{"BenchmarkSum/1KB", "BenchmarkSum/1MB"}:         true,
		{"BenchmarkSum/level=1", "BenchmarkSum/level=9"}: false,
		{"BenchmarkSum/1023", "BenchmarkSum/1024"}:       false,
		{"BenchmarkSum/at=1", "BenchmarkSum/at=900"}:     false,
		{"BenchmarkSum/len=1", "BenchmarkSum/len=900"}:   true,
		{"BenchmarkInt8", "BenchmarkInt64"}:              false,
		{"BenchmarkGetShort", "BenchmarkPutLong"}:        false,
		{"BenchmarkSum", "BenchmarkSum"}:                 false,
	} {
		assert.Equal(t, want, SizesApart(names[0], names[1]), names)
	}
}
