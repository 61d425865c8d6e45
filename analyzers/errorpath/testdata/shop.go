package shop

import (
	"container/list"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

func ParsePrice(s string) (int, error) {
	whole, cents, ok := strings.Cut(s, ".")
	if !ok {
		return 0, fmt.Errorf("%q has no point", s)
	}
	return strconv.Atoi(whole + cents)
}

func ParseDay(s string) (time.Time, error) { return time.Parse("2006-01-02", s) }

func Host(s string) (string, error) {
	u, err := url.Parse(s)
	if err != nil {
		return "", err
	}
	return u.Host, nil
}

type Order struct{ Count int }

func (o Order) Validate() error {
	if o.Count < 1 {
		return errors.New("no items")
	}
	return nil
}

func NewError(code int) error { return fmt.Errorf("code %d", code) }

func Pack(dst []byte, s string) (int, error) {
	if len(dst) < len(s) {
		return 0, io.ErrShortBuffer
	}
	return copy(dst, s), nil
}

type Conn struct{ closed bool }

func (c *Conn) Close() { c.closed = true }

func (c *Conn) Send(ctx context.Context, msg string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.closed {
		return io.ErrShortWrite
	}
	return nil
}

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

func (l *Logger) Debug(msg string) { l.log(0, msg) }

func (l *Logger) log(level int, msg string) {
	if level < l.Level {
		return
	}
	fmt.Fprintln(l.Out, msg)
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

func ReadOrder(r io.Reader) (o Order, err error) { return o, json.NewDecoder(r).Decode(&o) }

func ReadSheet(s string) ([][]string, error) { return csv.NewReader(strings.NewReader(s)).ReadAll() }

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
