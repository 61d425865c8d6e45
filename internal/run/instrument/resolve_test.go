package instrument

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/perfvet/perfvet/internal/testutil/seeded"
)

func TestResolve(t *testing.T) {
	test := newFixture(t).test()
	const start = "example.com/dep%2ev2.(*Engine).Start"
	padded := " example.com/app.inlined\r\n"
	for name, want := range map[string]string{
		"main.inlined":                        "example.com/app.inlined",
		padded:                                "example.com/app.inlined",
		"main_test.external":                  "example.com/app_test.external",
		"app/store.Open":                      "example.com/app/store.Open",
		"main.(*list[go.shape.[]a/b.T]).push": "example.com/app.(*list).push",
		"main.outer.push":                     "example.com/app.(*list).push",
		"main.(*middle).turn-fm":              "example.com/app.middle.turn",
		"main.alias.turn":                     "example.com/app.middle.turn",
		"dep.Engine.Start":                    start,
		"example.com/dep.v2.(*Engine).Start":  start,
		"(*example.com/dep.v2.Engine).Start":  start,
		"main.(*outer).Start":                 start,
		"main.defined.Start":                  start,
		start:                                 start,
		"syntax.Parse":                        "regexp/syntax.Parse",
		"math.Sqrt":                           "math.Sqrt",
	} {
		fn, err := test.resolve(name)
		if assert.NoError(t, err, name) {
			assert.Equal(t, want, fn.name, name)
		}
	}
	for name, want := range map[string]string{
		"main.inline":              "no function main.inline; nearest: example.com/app.inlined",
		"inlined":                  "nearest: example.com/app.inlined",
		"regexp.backtrack":         "nearest: regexp.(*Regexp).backtrack",
		"regex.Compile":            "no package regex is linked into the test binary; nearest: regexp.Compile",
		"main.defined.turn":        "no function",
		"main.shadowed.Start":      "no function",
		"":                         "no function",
		"io.ReadCloser.Read":       "is an interface method",
		"main.outer.Close":         "is an interface method",
		"main.run.func1":           "is a closure",
		"math/bits.OnesCount64":    "is a compiler intrinsic",
		"sync/atomic.AddInt64":     "has no Go body",
		"runtime.GC":               "is part of the runtime",
		"sync.poolCleanup":         "allows no other call",
		strings.Repeat("a.", 4096): "longer than 4096 bytes",
	} {
		_, err := test.resolve(name)
		require.ErrorContains(t, err, want, "%.40s", name)
	}

	_, err := test.selectPackages([]string{"store"})
	require.ErrorContains(t, err, "no package store is linked into the test binary; nearest: example.com/app/store")
	_, err = test.selectPackages([]string{"internal/bytealg"})
	require.ErrorContains(t, err, "part of the runtime")

	seeded.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`(main|io|dep|[a-z/%]{0,4})([.()*\[\]/-]{1,2}(outer|Start|func1|fm|é)?){0,4}`).Draw(t, "name")
		if fn, err := test.resolve(name); err == nil {
			again, err := test.resolve(fn.name)
			require.NoError(t, err)
			require.Same(t, fn, again)
		}
	})
}

type embedding struct{ *bytes.Buffer }

func TestName(t *testing.T) {
	for _, c := range []struct {
		fn   any
		want string
	}{
		{strings.Repeat, "strings.Repeat"},
		{slices.Sort[[]int], "slices.Sort"},
		{(*bytes.Buffer).Len, "bytes.(*Buffer).Len"},
		{new(bytes.Buffer).Len, "bytes.(*Buffer).Len"},
		{embedding{}.Len, "bytes.(*Buffer).Len"},
		{embedding.Len, here + ".embedding.Len"},
		{new(atomic.Pointer[int]).Load, "sync/atomic.(*Pointer).Load"},
		{io.Reader.Read, "io.Reader.Read"},
	} {
		got, err := Name(c.fn, ".")
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	for want, fn := range map[string]any{"is a closure": func() {}, "is nil": (func())(nil), "is not a function": 1} {
		_, err := Name(fn, ".")
		assert.ErrorContains(t, err, want)
	}
}

func TestDistanceIsAMetric(t *testing.T) {
	word := rapid.StringMatching(`[abc]{0,6}`)
	seeded.Check(t, func(t *rapid.T) {
		a, b, c := word.Draw(t, "a"), word.Draw(t, "b"), word.Draw(t, "c")
		assert.Equal(t, a == b, distance(a, b) == 0)
		assert.Equal(t, distance(a, b), distance(b, a))
		assert.LessOrEqual(t, distance(a, c), distance(a, b)+distance(b, c))
	})
}
