package instrument

import (
	"flag"
	"fmt"
	"path/filepath"

	"github.com/perfvet/perfvet/internal/run/gocmd"
)

// Watch makes counted code call hit with its counter, and each comment mark
// call mark with its name, on whichever goroutine they run. The counted code is
// the direct caller. What the two call may be counted too, so they must not
// depend on anything but the runtime and sync/atomic. A nil hit stops the calls.
//
// Watch returns the number of counters. In an ordinary build it does nothing
// and reports false. It must not be called before packages are initialised.
func Watch(hit func(id int), mark func(name string)) (n int, ok bool) {
	f := flag.Lookup(bridgeFlag)
	if f == nil {
		return 0, false
	}
	w, ok := f.Value.(interface {
		Watch(func(int), func(string)) int
	})
	if !ok {
		return 0, false
	}
	return w.Watch(hit, mark), true
}

// addHooks adds to files the package that counters call, and what connects it
// to [Watch]. bases lists the first counter of each file, as in a map literal.
func (t *Test) addHooks(files gocmd.Overlay, bases string, counters int) {
	files[filepath.Join(t.tool.GOROOT, "src", funcHooks, "hooks.go")] = []byte(funcHooksSource)
	files[filepath.Join(t.Dir, bridgeFile)] = fmt.Appendf(nil, bridgeSource, t.name, bases, counters)
}

// funcHooks is the import path of the package that counted code calls.
const funcHooks = "perfvethooks/funcs"

const funcHooksSource = `package hooks

import "sync/atomic"

type ID = int

var (
	current atomic.Pointer[hooks]
	Files   []File
)

type hooks struct {
	hit  func(ID)
	mark func(string)
}

type File struct {
	Key  string
	Base *ID
}

func Register(key string, base *ID) bool {
	Files = append(Files, File{key, base})
	return true
}

func Set(hit func(ID), mark func(string)) {
	if hit == nil {
		current.Store(nil)
	} else {
		current.Store(&hooks{hit, mark})
	}
}

func Hook() (func(ID), bool) {
	if h := current.Load(); h != nil {
		return h.hit, true
	}
	return nil, false
}

//go:noinline
func Tick(block ID, _ int) {
	if h := current.Load(); h != nil {
		h.hit(block)
	}
}

func MarkHook() (func(string), bool) {
	if h := current.Load(); h != nil {
		return h.mark, true
	}
	return nil, false
}
`

// Watch cannot import the hooks, which an ordinary build lacks. The bridge is
// an external test file that hands them over as the value of a flag.
const (
	bridgeFile = "perfvet_bridge_test.go"
	bridgeFlag = "perfvet.counters"
)

// bridgeSource is formatted with the package's name, the number of each
// file's first counter, and the number of counters.
const bridgeSource = `package %s_test

import (
	_flag "flag"
	_sync "sync"

	_perfvet "` + funcHooks + `"
)

func init() { _flag.Var(&_perfvetBridge{}, "` + bridgeFlag + `", "for perftest's own use") }

type _perfvetBridge struct{ numbered _sync.Once }

func (*_perfvetBridge) String() string   { return "" }
func (*_perfvetBridge) Set(string) error { return nil }

func (b *_perfvetBridge) Watch(hit func(int), mark func(string)) int {
	b.numbered.Do(func() {
		bases := map[string]int{
%s}
		for _, f := range _perfvet.Files {
			*f.Base = bases[f.Key]
		}
	})
	_perfvet.Set(hit, mark)
	return %d
}
`
