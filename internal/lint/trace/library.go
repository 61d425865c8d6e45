package trace

import (
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// purePackages are those whose functions leave their arguments alone, and give
// the same results for the same arguments. The exceptions are in [isPure].
var purePackages = []string{
	"bytes", "cmp", "crypto/md5", "crypto/sha1", "crypto/sha256", "crypto/sha512", "encoding/hex", "errors", "hash/adler32", "hash/crc32",
	"maps", "math", "math/bits", "math/cmplx", "net/url", "path", "path/filepath", "reflect", "regexp", "slices",
	"strconv", "strings", "unicode", "unicode/utf8", "unsafe",
}

func isPure(id facts.ID) bool {
	pkg, name := id.Package(), id.Name()
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case pkg == "fmt":
		return starts("Sprint", "Print", "Errorf")
	case pkg == "log", pkg == "log/slog":
		return true // as far as the program can tell
	case pkg == "sort":
		return starts("Search")
	case pkg == "slices", pkg == "maps":
		return !starts("Sort", "Reverse", "Delete", "Compact", "Copy", "Insert", "Replace") || starts("Sorted")
	case pkg == "sync":
		return strings.HasSuffix(strings.ToLower(name), "lock")
	case id.IsMember():
		return pkg == "regexp" || pkg == "reflect" && !starts("Set") || id == "strings.Replacer.Replace"
	}
	return slices.Contains(purePackages, pkg) && !starts("Append")
}

// library stands in for a call of a function that has no facts.
func (t *tracer) library(c *Call) []*Value {
	switch pkg := c.ID.Package(); {
	case pkg == "testing":
		return t.testing(c)
	case pkg == model.Perftest:
		return t.perftest(c)
	case c.ID == "sync.Once.Do" && len(c.Args) == 2:
		return t.once(c.Args[0], t.placeOf(c.Args[0]), c.Args[1])
	case pkg == "sync" && strings.HasPrefix(c.ID.Short(), "Once") && len(c.Args) == 1 && c.Args[0].closure != nil:
		inner := c.Args[0].closure
		inner.called = true
		v := t.function(&facts.Instr{Op: facts.Closure, Kind: facts.Callable}, inner.bound)
		v.closure = &closure{id: inner.id, bound: inner.bound, once: true}
		return []*Value{v}
	case c.Func.Test && slices.ContainsFunc(c.Args, func(arg *Value) bool { return arg.tester }):
		t.gap("it hands b to code that is out of view")
	}
	if c.ID == "" && len(c.Args) == 1 && c.Args[0].closure != nil {
		t.cost += production.CostLoop // it ranges over an iterator
		t.callBack(c.Args[0])
		return t.results(c)
	}
	for _, arg := range c.Args {
		if arg.closure != nil {
			t.callBack(arg)
		}
	}
	if isPure(c.ID) {
		results := t.results(c)
		if c.Instr.Name == c.ID {
			folded := t.fold(c.Instr, c.Args)
			results[0].Known, results[0].soft, results[0].source = folded.Known, folded.soft, folded.source
		}
		return results
	}
	if found := t.container(c); found != nil {
		return found
	}
	return t.skip(c)
}

// container takes a method of a library's type to work on a table if it has the
// shape for that. What its caller does shows whether the table is a cache:
//
//	v, ok := x.Lookup(key)
//	x.Remember(key, v)
//
// It returns the results of a lookup, and otherwise nil.
func (t *tracer) container(c *Call) []*Value {
	if !c.ID.IsMember() || len(c.Args) == 0 || !c.Instr.IsCall() {
		return nil
	}
	recv, operands, results, last := c.Args[0], c.Args[1:], c.Instr.Int, c.Instr.Kind
	switch {
	case slices.Contains([]string{"Clear", "Purge", "Reset", "Flush", "Delete", "Del", "Remove", "LoadAndDelete"}, c.ID.Name()):
		t.remove(recv)
	case len(operands) == 1 && (results == 2 && last == facts.Bool || results == 1 && (last == facts.Pointer || last == facts.Interface)):
		v := t.load(t.element(recv, operands[0]), facts.Other)
		return []*Value{v, t.derive(finding, v)}
	case len(operands) >= 2:
		if t.store(t.element(recv, operands[0]), operands[1]).weak = true; c.ID.Package() != "sync" {
			t.remove(recv) // it may evict
		}
	}
	return nil
}

// once calls fn under the sync.Once or OnceFunc guard, which is known by the name of holder.
func (t *tracer) once(guard *Value, holder *Place, fn *Value) []*Value {
	from, cost, state := t.now(), t.cost, guard.place
	t.perhaps()
	results := t.apply(fn)
	t.resume(from)
	miss := &Span{Point: from, end: t.tick()}
	for _, v := range results {
		state.hold(v)
	}
	if !from.Func.Test {
		t.Caches = append(t.Caches, &Cache{Point: from, Kind: Lazy, Cost: t.cost - cost, state: state, holder: holder, address: guard, inMiss: miss.Contains})
	}
	return results
}
