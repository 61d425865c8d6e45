package starter

import (
	"cmp"
	"fmt"
	"go/types"
	"path"
	"slices"
	"strconv"
	"strings"
)

// samples are the texts that a function is tried on, since most that take one parse it.
var samples = []string{"1 + 2", `{"name": "gopher"}`, "hello", "1.2.3", "42"}

// reserved holds the names that the templates declare or import.
var reserved = []string{"call", "calls", "context", "err", "fmt", "io", "os", "perftest", "result", "s", "scenario", "strings", "t", "testing", "time", "works"}

// A subject is an exported function, or a method with the way to its receiver.
type subject struct {
	fn          *types.Func
	constructor *types.Func // of the receiver, or nil for its zero value
	size        int         // of the code that it reaches
}

// callsInto returns the harmless calls of pkg's exported functions and methods.
// Those that reach the most code come first, as they do what the package is for.
func callsInto(pkg *types.Package, g *graph) []Call {
	var subjects []subject
	add := func(s subject, runs ...types.Object) {
		if _, hasBody := g.uses[s.fn]; !hasBody || !s.fn.Exported() {
			return // the test could not count it, or not name it
		}
		size, harmless := g.reach(runs...)
		if harmless {
			s.size = size
			subjects = append(subjects, s)
		}
	}
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Func:
			add(subject{fn: obj}, obj)
		case *types.TypeName:
			named, ok := obj.Type().(*types.Named)
			if !ok || !obj.Exported() || named.TypeParams() != nil {
				continue
			}
			constructor := constructorOf(named)
			for method := range named.Methods() {
				if constructor != nil {
					add(subject{fn: method, constructor: constructor}, method, constructor)
				} else {
					add(subject{fn: method}, method)
				}
			}
		}
	}
	slices.SortStableFunc(subjects, func(a, b subject) int { return cmp.Or(b.rank()-a.rank(), b.size-a.size) })

	var calls []Call
	for _, s := range subjects {
		for _, sample := range samples {
			w := newWriter(pkg, sample)
			call, ok := w.call(s)
			if ok {
				calls = append(calls, call)
			}
			if !ok || !w.sampled {
				break
			}
		}
	}
	return calls
}

// rank is highest for a subject that is given real input, and is no method of a zero value.
func (s subject) rank() int {
	w := newWriter(s.fn.Pkg(), "")
	w.call(s)
	rank := 0
	if s.fn.Signature().Params().Len() > 0 && !w.empty {
		rank += 2
	}
	if s.fn.Signature().Recv() == nil || s.constructor != nil {
		rank++
	}
	return rank
}

// constructorOf returns the exported function with the fewest parameters that returns just a t or a *t.
func constructorOf(t *types.Named) *types.Func {
	var best *types.Func
	scope := t.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		fn, ok := scope.Lookup(name).(*types.Func)
		if !ok || !fn.Exported() || fn.Signature().Results().Len() != 1 || fn.Signature().TypeParams() != nil {
			continue
		}
		result := fn.Signature().Results().At(0).Type()
		makes := types.Identical(result, t) || types.Identical(result, types.NewPointer(t))
		if makes && (best == nil || fn.Signature().Params().Len() < best.Signature().Params().Len()) {
			best = fn
		}
	}
	return best
}

// A writer writes one call.
type writer struct {
	pkg     *types.Package
	name    string // that pkg is imported under
	sample  string
	imports []string

	sampled bool // it has used the sample
	empty   bool // it has used a nil or a zero struct for want of better
}

func newWriter(pkg *types.Package, sample string) *writer {
	w := &writer{pkg: pkg, name: pkg.Name(), sample: sample}
	if slices.Contains(reserved, w.name) || types.Universe.Lookup(w.name) != nil {
		w.name = "lib"
	}
	w.imports = []string{strconv.Quote(pkg.Path())}
	if w.name != path.Base(pkg.Path()) {
		w.imports[0] = w.name + " " + w.imports[0]
	}
	return w
}

func (w *writer) call(s subject) (Call, bool) {
	c := Call{Name: s.fn.Name(), Func: w.name + "." + s.fn.Name()}
	sig, callee := s.fn.Signature(), c.Func
	switch {
	case sig.Recv() != nil:
		typ := types.TypeString(sig.Recv().Type(), func(*types.Package) string { return w.name })
		c.Func, callee = "("+typ+")."+c.Name, "new("+strings.TrimPrefix(typ, "*")+")."+c.Name
		if s.constructor != nil {
			args, ok := w.arguments(s.constructor.Signature())
			if !ok {
				return Call{}, false
			}
			made := fmt.Sprintf("%s.%s(%s)", w.name, s.constructor.Name(), args)
			if _, isPointer := s.constructor.Signature().Results().At(0).Type().(*types.Pointer); !isPointer && typ[0] == '*' {
				made = "new(" + made + ")"
			}
			callee = made + "." + c.Name
		}
	case sig.TypeParams() != nil:
		var typeArgs string
		if sig, typeArgs = instantiate(sig, nil); sig == nil {
			return Call{}, false
		}
		c.Func += "[" + typeArgs + "]"
		callee = c.Func
	}
	args, ok := w.arguments(sig)
	c.Expr, c.Imports = callee+"("+args+")", w.imports
	for v := range sig.Results().Variables() {
		name := "result"
		if types.Identical(v.Type(), types.Universe.Lookup("error").Type()) {
			name = "err"
		}
		if c.Has(name) {
			name = "_"
		}
		c.Results = append(c.Results, name)
	}
	return c, ok
}

// instantiate returns sig with plain types for the type parameters after chosen, or nil.
func instantiate(sig *types.Signature, chosen []types.Type) (_ *types.Signature, typeArgs string) {
	const mostParams = 3
	if len(chosen) == sig.TypeParams().Len() {
		instance, err := types.Instantiate(nil, sig, chosen, true)
		if err != nil {
			return nil, ""
		}
		names := make([]string, len(chosen))
		for i, t := range chosen {
			names[i] = t.String()
		}
		return instance.(*types.Signature), strings.Join(names, ", ")
	}
	if sig.TypeParams().Len() > mostParams {
		return nil, ""
	}
	for _, t := range []types.Type{types.Typ[types.Int], types.Typ[types.Float64], types.Typ[types.String], types.NewSlice(types.Typ[types.Int])} {
		if instance, typeArgs := instantiate(sig, append(slices.Clip(chosen), t)); instance != nil {
			return instance, typeArgs
		}
	}
	return nil, ""
}

func (w *writer) arguments(sig *types.Signature) (string, bool) {
	var args []string
	for i := range sig.Params().Len() {
		t := sig.Params().At(i).Type()
		if sig.Variadic() && i == sig.Params().Len()-1 {
			if t = t.(*types.Slice).Elem(); i > 0 || !is[*types.Basic](t) {
				break // options
			}
		}
		arg, ok := w.value(t)
		if !ok {
			return "", false
		}
		args = append(args, arg)
	}
	return strings.Join(args, ", "), true
}

// value returns a sample of type t.
func (w *writer) value(t types.Type) (string, bool) {
	switch t.String() {
	case "context.Context":
		return w.using("context", "context.Background()"), true
	case "io.Writer":
		return w.using("io", "io.Discard"), true
	case "io.Reader":
		return w.using("strings", "strings.NewReader("+w.text()+")"), true
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return w.basic(u)
	case *types.Slice:
		if types.Identical(u.Elem(), types.Typ[types.Byte]) {
			return "[]byte(" + w.text() + ")", true
		}
		if elem, ok := u.Elem().(*types.Basic); ok {
			v, ok := w.basic(elem)
			return fmt.Sprintf("[]%s{%s, %[2]s, %[2]s}", elem.Name(), v), ok
		}
	case *types.Interface:
		if u.Empty() && !w.sampled {
			return w.text(), true
		}
		if u.Empty() {
			return "nil", true // a setting beside the input
		}
	case *types.Pointer:
		if name, ok := w.own(u.Elem()); ok {
			w.empty = true
			return "new(" + name + ")", true
		}
	case *types.Struct, *types.Array:
		name, ok := w.own(t)
		w.empty = true
		return name + "{}", ok
	}
	w.empty = true
	return "nil", true
}

func (w *writer) basic(t *types.Basic) (string, bool) {
	switch {
	case t.Info()&types.IsString != 0:
		return w.text(), true
	case t.Info()&types.IsBoolean != 0:
		return "false", true
	}
	return "8", t.Info()&types.IsNumeric != 0
}

// own returns the name of t, if the package exports it.
func (w *writer) own(t types.Type) (string, bool) {
	named, ok := t.(*types.Named)
	if !ok || named.Obj().Pkg() != w.pkg || !named.Obj().Exported() || named.TypeArgs() != nil {
		return "", false
	}
	return w.name + "." + named.Obj().Name(), true
}

func (w *writer) text() string {
	w.sampled = true
	if strings.Contains(w.sample, `"`) {
		return "`" + w.sample + "`"
	}
	return strconv.Quote(w.sample)
}

func (w *writer) using(path, code string) string {
	w.imports = append(w.imports, strconv.Quote(path))
	return code
}

func is[T any](x any) bool {
	_, ok := x.(T)
	return ok
}
