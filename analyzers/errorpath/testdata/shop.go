package shop

import (
	"container/list"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

type Cache[K comparable, V any] struct {
	limit int
	order []K
	items map[K]V
}

func NewCache[K comparable, V any](limit int) *Cache[K, V] {
	return &Cache[K, V]{limit: limit, items: map[K]V{}}
}

func (c *Cache[K, V]) Put(k K, v V) {
	if c.items[k], c.order = v, append(c.order, k); len(c.order) > c.limit {
		delete(c.items, c.order[0])
		c.order = c.order[1:]
	}
}

func (c *Cache[K, V]) Get(k K) (V, bool) {
	v, ok := c.items[k]
	return v, ok
}

type Ring struct{ slots [256]struct{ id, price int } }

func (r *Ring) Put(id, price int) { r.slots[id%256].id, r.slots[id%256].price = id, price }

func (r *Ring) Get(id int) (int, bool) {
	if s := r.slots[id%256]; s.id == id {
		return s.price, true
	}
	return 0, false
}

type Route struct{ path string }

type Router struct{ routes []*Route }

func (r *Router) Add(path string) { r.routes = append(r.routes, &Route{path}) }

func (r *Router) Find(path string) *Route {
	for _, route := range r.routes {
		if route.path == path {
			return route
		}
	}
	return nil
}

func IsSKU(s string) bool { return strings.HasPrefix(s, "sku-") }

type Logger struct {
	Level int
	Out   io.Writer
}

func (l *Logger) Trace(msg string) error {
	if l.Level > 0 {
		return nil
	}
	_, err := fmt.Fprintln(l.Out, msg)
	return err
}

func Total(prices []int) (sum int) {
	for _, p := range prices {
		sum += p
	}
	return sum
}

type LRU struct {
	limit int
	order list.List
	items map[int]*list.Element
}

func NewLRU(limit int) *LRU { return &LRU{limit: limit, items: map[int]*list.Element{}} }

func (c *LRU) Add(id int) {
	if c.items[id] = c.order.PushFront(id); c.order.Len() > c.limit {
		delete(c.items, c.order.Remove(c.order.Back()).(int))
	}
}

func (c *LRU) Touch(id int) (int, bool) {
	e, ok := c.items[id]
	if !ok {
		return 0, false
	}
	c.order.MoveToFront(e)
	return e.Value.(int), true
}

func Position(prices []int, price int) (int, bool) { return slices.BinarySearch(prices, price) }

func CheckName(s string) error {
	if len(s) < 64 {
		return nil
	}
	return errors.New("too long")
}

func Labelled(prefix []byte, s string) []byte {
	out := make([]byte, len(prefix), len(prefix)+len(s))
	copy(out, prefix)
	return append(out, s...)
}

type Histogram struct{ bins [64]int }

func (h *Histogram) Observe(v int) { h.bins[v&63]++ }

func (h *Histogram) At(v int) int { return h.bins[v&63] }

type Page struct {
	Text        string
	Size, Lines int
}

func (p *Page) Measure() { p.Size = len(p.Text) }

func Tally(p *Page) {
	p.Lines = 0
	if p.Size == 0 {
		return
	}
	p.Lines = strings.Count(p.Text[:p.Size], "\n")
}

func TallyEither(p Page) int {
	if p.Lines == 0 && p.Size == 0 {
		return 0
	}
	return strings.Count(p.Text[:p.Size], "\n") + strings.Count(p.Text, " ") + p.Lines
}

func TallyLazily(p *Page) {
	if p.Lines != 0 {
		return
	}
	p.Lines = strings.Count(p.Text, "\n")
}

type Limits struct{ Longest int }

type Cutter struct {
	Limits Limits
	Marks  []int
}

func (c *Cutter) Cut(text string) string {
	if c.Limits.Longest == 0 {
		return text
	}
	return text[:c.Limits.Longest+len(c.Marks)]
}
