package cause

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// explain reads the first function of source, of which one run enters every block
// and another all but the one that starts with the statement "miss()".
func explain(t *testing.T, source string) Cause {
	file := &block.File{Path: "p.go", Package: "p", Own: true, Text: []byte("package p; import (\"os\"; \"reflect\"; \"time\")\n" + source)}
	_, err := block.Split(file, block.Counting{})
	require.NoError(t, err)
	i := slices.IndexFunc(file.Blocks, func(b *block.Block) bool {
		return strings.HasPrefix(strings.Split(string(file.Text), "\n")[b.Line-1][b.Column-1:], "miss()")
	})
	miss := file.Blocks[i]
	taken, skipped := work.Counts{Runs: map[*block.Block]float64{}}, work.Counts{Runs: map[*block.Block]float64{}}
	for _, b := range file.Blocks {
		taken.Runs[b] = 1
		if b.Kind == block.LoopBody {
			taken.Runs[b] = 100
		}
		if !b.Follows(miss) {
			skipped.Runs[b] = 1
		}
	}
	return NewReader(taken, skipped).Explain(fault.Fork{Block: miss, From: miss.Parent, Frames: []work.Frame{{Block: miss}}})
}

func TestExplain(t *testing.T) {
	for source, want := range map[string]Kind{
		`func (c *C) F(k K) { if _, ok := c.m[k]; !ok { miss(); c.m[k] = 1 } }`:                                   Keyed,
		`func (c *C) F(k K) { switch v := c.m[k]; { case v == nil: miss(); c.m[k] = v } }`:                        Keyed,
		`func (c *C) F(k K) { e := &c.slots[k%8]; if e.key == k { return }; miss(); e.key = k }`:                  Keyed,
		`func (c *C) F(k K) { if e := c.last.Load(); e == nil || e.key != k { miss(); c.last.Store(&E{k}) } }`:    Keyed,
		`func F(k K) { if _, ok := m.Load(k); ok { return }; miss(); m.Store(k, 1) }`:                             Keyed,
		`func F(n int) { for len(table) <= n { miss(); table = append(table, 1) } }`:                              Keyed,
		`func F(name string) { if _, err := os.Stat(name); err != nil { miss(); os.Create(name) } }`:              Keyed,
		`func (c *C) F(k K) { if !c.has(k) { miss(); c.m[k] = 1 } }; func (c *C) has(k K) bool { return c.m[k] }`: Keyed,

		`func (c *C) F(k K) { if c.index == nil { miss(); c.index = build() } }`:                                                     Lazy,
		`func (c *C) F(k K) { if c.dirty { miss(); c.dirty = false } }`:                                                              Lazy,
		`func (c *C) F(k K) { if !c.ready.Load() { miss(); c.ready.Store(true) } }`:                                                  Lazy,
		`func (c *C) F(k K) { if c.m["all"] == nil { miss(); c.m["all"] = build() } }`:                                               Lazy,
		`func (c *C) F(k K) { if c.seen != c.version { miss(); c.seen = c.version } }`:                                               Lazy,
		`func (c *C) F(k K) { if c.index != nil { return }; miss() }`:                                                                Lazy,
		`func (c *C) F(busy Set) { p := c.plan.Load(); if p == nil { miss(); busy[c] = true; p = compile(busy); c.plan.Store(p) } }`: Lazy,

		`func F(k K) { if table == nil { miss(); table = build() } }`:                   Once,
		`func F(v any) { t := reflect.TypeOf(v); if m[t] == nil { miss(); m[t] = 1 } }`: Once,
		`func F() { for range pending { miss() }; pending = nil }`:                      Once,

		`func (c *C) F(n int) { if len(c.buf) < n { miss(); c.buf = make([]byte, n) } }`:                          Scratch,
		`func (c *C) F() { if c.ch == '#' { miss(); c.next() }; c.next() }; func (c *C) next() { c.ch = read() }`: Scratch,
		`func (c *C) F() { if c.left == 0 { miss(); c.left = 4096 }; c.left-- }`:                                  Scratch,
		`func (c *C) F(n int) { c.gap -= n; for c.gap < 0 { miss(); c.gap += period } }`:                          Scratch,
		`func (c *C) F() { if time.Since(c.last) > c.every { miss(); c.last = time.Now() } }`:                     Scratch,

		`func (c *C) F(k K, v V) { if _, ok := c.m[k]; !ok { miss(); c.m[k] = v } }`: Insert,

		`func (c *C) F() { if len(c.jobs) > 0 { miss(); c.jobs = c.jobs[1:] } }`:                     Input,
		`func (c *C) F(end int) { if c.pos < len(c.text) { miss(); c.pos = end } }`:                  Input,
		`func (c *C) F() { for range c.jobs { miss() }; c.jobs = nil }`:                              Input,
		`func (c *C) F(k K) { if c.m[k] != nil { miss(); delete(c.m, k) } }`:                         Input,
		`func (t *T) F(p **Node) { n := *p; if n == nil { return }; miss(); *p = n.join() }`:         Input,
		`func (c *C) F(k K) { if v, found := c.get(k); found { miss(); c.root = rotate(v) } }`:       Input,
		`func F(x []int) { if x[0] > x[1] { miss(); x[0], x[1] = x[1], x[0] } }`:                     Input,
		`func F(e *Expr) { if e.op == add { miss(); e.op = constant } }`:                             Input,
		`func F(name string) { if _, err := os.Stat(name); err == nil { miss(); os.Remove(name) } }`: Input,
	} {
		assert.Equal(t, want, explain(t, source).Kind, source)
	}
}

func TestMemo(t *testing.T) {
	for source, want := range map[string]bool{
		`func (c *C) F(k K) { if _, ok := c.m[k]; !ok { miss(); c.m[k] = 1 } }`:                   true,
		`func (c *C) F(k K) { var v, ok = c.m.Load(k); if !ok { miss(); c.m.Store(k, v) } }`:      true,
		`func (c *C) F(k K) { if !c.ok || c.in != k { miss(); c.in, c.ok = k, true } }`:           true,
		`func F(p []byte) { if last == nil || !same(p, last) { miss(); last = bytes.Clone(p) } }`: true,

		`func (c *C) F(k K) { if c.index == nil { miss(); c.index = build(c.keys) } }`:                   false,
		`func (c *C) F(n int) { if c.m == nil { miss(); c.m = make(map[K]V, n) } }`:                      false,
		`func (c *C) F(k K) { if c.m == nil { miss(); for i, k := range c.keys { c.m[i] = fold(k) } } }`: false,
		`func F(v any) { t := reflect.TypeOf(v); if m[t] == nil { miss(); m[t] = fields(t) } }`:          false,
	} {
		assert.Equal(t, want, explain(t, source).Memo, source)
	}
}

func TestCauseNamesTheState(t *testing.T) {
	c := explain(t, `func (c *C) F(ctx Context, k K) { v, ok := c.m[k]; if !ok { miss(); c.m[k] = v } }`)
	assert.Equal(t, "c.m[k]", c.Test)
	assert.Equal(t, "c.m[k]", c.State)
	assert.Equal(t, []Step{{Func: c.Func, Owner: []int{0}, Key: []int{2}}}, c.Steps)
}
