package trace

import (
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/summary"
)

const stepsID = model.Perftest + ".S.Steps"

// purePackages are those whose functions leave their arguments alone, and give
// the same results for the same arguments. The exceptions are in [isPure].
var purePackages = []string{
	"bytes", "cmp", "crypto/md5", "crypto/sha1", "crypto/sha256", "crypto/sha512", "encoding/hex", "errors", "hash/crc32",
	"maps", "math", "math/bits", "math/cmplx", "net/url", "path", "path/filepath", "reflect", "regexp", "slices",
	"strconv", "strings", "unicode", "unicode/utf8", "unsafe",
}

func isPure(id summary.ID) bool {
	pkg, name := id.Package(), id.Name()
	switch {
	case pkg == "fmt":
		return strings.HasPrefix(name, "Sprint") || name == "Errorf"
	case pkg == "sort":
		return strings.HasPrefix(name, "Search")
	case pkg == "slices", pkg == "maps":
		return !fault.Says(name, "sort", "reverse", "delete", "compact", "copy", "insert")
	case isMethod(id):
		return pkg == "regexp" || pkg == "reflect" && !strings.HasPrefix(name, "Set") || id == "strings.Replacer.Replace" ||
			pkg == "sync" && strings.HasSuffix(strings.ToLower(name), "lock")
	}
	return slices.Contains(purePackages, pkg) && !strings.HasPrefix(name, "Append")
}

func isMethod(id summary.ID) bool { return strings.Contains(id.Short(), ".") }

// library stands in for a call of a function that has no summary.
func (t *tracer) library(c *Call) []*Value {
	switch pkg := c.ID.Package(); {
	case pkg == "testing":
		t.testing(c)
		return []*Value{t.unknown(c.Node.Kind)}
	case pkg == model.Perftest:
		t.perftest(c)
		return []*Value{t.unknown(c.Node.Kind)}
	case c.ID == "sync.Once.Do" && len(c.Args) == 2:
		return t.once(c.Args[0], c.Args[1], c.Node)
	case pkg == "sync" && strings.HasPrefix(c.ID.Short(), "Once") && c.Args[0].fn != nil:
		v := t.allocate(summary.KindFunc, c.Node)
		c.Args[0].fn.called = true
		v.fn = new(*c.Args[0].fn)
		v.fn.once = v.obj
		return []*Value{v}
	case isMethod(c.ID) && len(c.Args) > 0:
		if results := t.container(c); results != nil {
			return results
		}
	}
	for _, arg := range c.Args {
		if arg.fn != nil {
			t.callBack(arg, c.Node)
		}
	}
	if isPure(c.ID) {
		return []*Value{t.pure(c)}
	}
	results := t.skip(c.Args, c.Node)
	switch pkg, name := c.ID.Package(), c.ID.Name(); {
	case c.ID == "time.Now", strings.HasSuffix(pkg, "/rand") && name == "Text", pkg == "sync/atomic" && strings.HasPrefix(name, "Add"):
		results[0].origin = fresh
	case pkg == "bufio" && slices.Contains([]string{"Text", "Bytes", "ReadString", "ReadBytes", "ReadLine"}, name), c.ID == "io.ReadAll", c.ID == "os.ReadFile":
		results[0].origin = streamed
	case pkg == "slices" && fault.Says(name, "delete", "compact", "insert"):
		results[0] = t.derive(summary.KindSlice, t.withContents(c.Args...)...).like(c.Args[0])
		results[0].origin = resized
	}
	return results
}

func (t *tracer) pure(c *Call) *Value {
	v := t.unknown(c.Node.Kind, t.withContents(c.Args...)...)
	if len(c.Args) == 0 {
		return v
	}
	switch c.ID {
	case "bytes.Equal", "slices.Equal", "maps.Equal":
		v.op = token.EQL
	case "bytes.Clone", "slices.Clone":
		v.length = t.lengthOf(c.Args[0])
	case "bytes.Repeat", "slices.Repeat", "strings.Repeat":
		v.length = t.operate(token.MUL, summary.KindInt, t.lengthOf(c.Args[0]), t.nth(c.Args, 1))
	}
	if c.ID.Package() == "math/bits" || c.ID.Package() == "reflect" || slices.Contains([]summary.ID{"math.Ceil", "math.Floor", "math.Round"}, c.ID) {
		v.origin = coarse
	}
	return v
}

// container models the methods of atomic values, and of maps and caches such as
// sync.Map, by their conventional names. It returns nil for any other call.
func (t *tracer) container(c *Call) []*Value {
	recv, name, n := c.Args[0], c.ID.Name(), c.Node
	if c.ID.Package() == "sync/atomic" {
		state := t.elements(t.objectOf(recv))
		switch name {
		case "Load":
			v := t.load(state, recv)
			v.kind, v.constant, v.probe.name = n.Kind, constant{}, recv.probe.holder()
			return []*Value{v}
		case "Store", "CompareAndSwap":
			t.store(state, c.Args[len(c.Args)-1], n)
			return []*Value{t.unknown(n.Kind)}
		}
		return nil
	}
	if owner := strings.TrimSuffix(string(c.ID), "."+name); owner != "sync.Map" && !fault.Says(owner, "cache", "lru", "store", "memo") {
		return nil
	}
	switch operands := len(c.Args) - 1; {
	case operands == 1 && slices.Contains([]string{"Load", "Get", "Peek", "Lookup"}, name):
		return []*Value{t.element(n.Kind, recv, c.Args[1])}
	case operands >= 2 && slices.Contains([]string{"Store", "Add", "Set", "Put", "Save", "LoadOrStore"}, name):
		if t.change(recv, c.Args[2], n); c.ID.Package() != "sync" {
			t.change(recv, nil, n) // it may evict
		}
		return []*Value{t.element(n.Kind, recv, c.Args[1])}
	case slices.Contains([]string{"Clear", "Purge", "Reset", "Flush", "Delete", "Del", "Remove", "LoadAndDelete"}, name):
		t.change(recv, nil, n)
		return []*Value{t.unknown(n.Kind)}
	}
	return nil
}

// once calls fn under the sync.Once that state is.
func (t *tracer) once(state, fn *Value, n *summary.Node) []*Value {
	outer, o := t.scope, t.objectOf(state)
	s := t.pushArm(n, nil)
	t.openTest(n, &Memo{Kind: Lazy, probe: probe{cell: t.elements(o), owner: state, name: state.probe.holder()}}, s)
	results := t.apply(fn, nil, n)
	t.store(o.elems, t.derive(summary.KindBool), n)
	t.popTo(outer)
	for _, v := range results {
		v.age(o.born)
		t.hold(o, v)
	}
	return results
}

func (t *tracer) testing(c *Call) {
	switch name := c.ID.Name(); {
	case name == "StopTimer":
		t.timing = false
	case name == "StartTimer", name == "Loop" && t.scope.Region != nil:
		t.timing = true
	case name == "RunParallel" && len(c.Args) == 2:
		t.apply(c.Args[1], nil, c.Node)
	case name == "Run" && len(c.Args) == 3:
		name, label, timing := t.name, t.label, t.timing
		part := "*"
		if c.Args[1].known {
			part = strings.ReplaceAll(c.Args[1].text, " ", "_")
		}
		t.name, t.label, t.timing = name+"/"+part, label+"/"+c.Args[1].words(4), true
		t.apply(c.Args[2], nil, c.Node)
		t.name, t.label, t.timing = name, label, timing
	}
}

func (t *tracer) perftest(c *Call) {
	outer, timing, scenario := t.scope, t.timing, t.scenario
	defer func() {
		t.popTo(outer)
		t.timing, t.scenario = timing, scenario
	}()
	arg := func(i int) *Value { return t.nth(c.Args, i) }
	switch c.ID.Short() {
	case "Run":
		t.episode(arg(1), c.Node)
	case "Compare":
		t.episode(arg(2), c.Node) // the base is a declared baseline
	case "Scale":
		t.episode(t.nth(t.apply(arg(2), nil, c.Node), 0), c.Node)
	case "Sweep":
		t.name += "/*"
		t.apply(arg(2), nil, c.Node)
		t.name = strings.TrimSuffix(t.name, "/*")
	case "S.Setup":
		t.timing = false
		t.apply(arg(1), nil, c.Node)
	case "S.Phase", "S.Steady":
		t.push(c.Node)
		t.region(arg(1).words(4))
		t.apply(arg(2), nil, c.Node)
	}
}

func (t *tracer) episode(scenario *Value, n *summary.Node) {
	t.scenario, t.timing = true, true
	t.push(n)
	t.region("")
	t.apply(scenario, nil, n)
}
