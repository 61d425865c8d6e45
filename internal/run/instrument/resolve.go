package instrument

import (
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/funcname"
)

// useMark ends the error about anything that a counting build cannot count.
const useMark = "count a mark instead (package perftest/mark)"

// maxName is the longest function name accepted, in bytes.
const maxName = 4096

var (
	// closureSuffix matches what the compiler appends to name a function literal.
	closureSuffix = regexp.MustCompile(`\.[^./]+(\.+(func|gowrap|deferwrap)\d+|-range\d+)[^/]*$`)
	// typesSpelling matches a method as go/types prints it: (*regexp.Regexp).Match.
	typesSpelling = regexp.MustCompile(`^\(\*?([^()]+)\)(\.[^.]+)$`)
	punctuation   = strings.NewReplacer("(*", "", "(", "", ")", "", "%2e", ".")
)

// Name returns the name of a function, method expression or bound method
// value, in a spelling that [Binary.Resolve] accepts. dir is the folder of the test.
func Name(fn any, dir string) (string, error) {
	v := reflect.ValueOf(fn)
	switch {
	case v.Kind() != reflect.Func:
		return "", fmt.Errorf("%T is not a function", fn)
	case v.IsNil():
		return "", fmt.Errorf("the %T is nil", fn)
	}
	name := TrimSymbol(runtime.FuncForPC(v.Pointer()).Name())
	if !closureSuffix.MatchString(name) {
		return name, nil
	}
	if generic := instantiated(v.UnsafePointer(), dir); generic != "" {
		return generic, nil
	}
	return "", closureError(name)
}

// Exact quotes the import path in a function's full name, as in "sort".Ints, so
// that it cannot be read as the name or the end of the path of another package.
func Exact(name string) string {
	path := funcname.Package(name)
	return `"` + path + `"` + name[len(path):]
}

// unambiguous returns the plainest spelling of a full name that resolves to it alone.
func unambiguous(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	return Exact(name)
}

// TrimSymbol turns a name from a profile or a stack into the spelling of
// [Func.Name], by dropping type arguments and the suffix of a bound method.
func TrimSymbol(name string) string {
	var b strings.Builder
	depth := 0
	for _, r := range name {
		switch {
		case r == '[':
			depth++
		case r == ']' && depth > 0:
			depth--
		case depth == 0:
			b.WriteRune(r)
		}
	}
	return strings.TrimSuffix(b.String(), "-fm")
}

func closureError(name string) error {
	return fmt.Errorf("%s is a closure, which has no declaration to count: %s", name, useMark)
}

// Dotted reduces any spelling of a function to path.F or path.T.M.
func Dotted(name string) string {
	name = TrimSymbol(strings.TrimSpace(name))
	return punctuation.Replace(typesSpelling.ReplaceAllString(name, "$1$2"))
}

// A reading is one way to split a name into a package and the rest.
type reading struct {
	pkg  *pkg
	rest string // "F" or "T.M"
}

// readings returns the ways to read a dotted name: those that spell out an
// import path, and those that give only its end or the package's name.
func (t *Test) readings(name string) (full, short []reading) {
	for _, importPath := range t.paths() {
		p := t.linked[importPath]
		if rest, ok := strings.CutPrefix(name, importPath+"."); ok {
			full = append(full, reading{p, rest})
			continue
		}
		for i := strings.LastIndex(name, "/") + 1; i < len(name); i++ {
			if name[i] == '.' && (name[:i] == p.Name || strings.HasSuffix(importPath, "/"+name[:i])) {
				short = append(short, reading{p, name[i+1:]})
			}
		}
	}
	return full, short
}

// resolve returns the declaration that a call of name enters.
func (t *Test) resolve(name string) (*funcDecl, error) {
	if len(name) > maxName {
		return nil, fmt.Errorf("function name %.40q... is longer than %d bytes", name, maxName)
	}
	exact := strings.Contains(name, `"`)
	name = strings.ReplaceAll(name, `"`, "")
	if method, ok := strings.CutPrefix(name, anyReceiver); ok {
		return t.genericMethod(method)
	}
	full, short := t.readings(Dotted(name))
	if exact {
		short = nil
	}
	// The whole path of a standard package, such as sort, may be the name of one of the user's too.
	if len(full) > 0 && full[0].pkg.Standard {
		full = append(full, slices.DeleteFunc(slices.Clone(short), func(r reading) bool { return r.pkg.Standard })...)
	}
	for _, readings := range [][]reading{full, short} {
		found, err := t.declared(name, readings)
		switch {
		case len(found) == 1:
			return found[0], t.countable(found[0])
		case len(found) > 1:
			var names []string
			for _, fn := range found {
				names = append(names, unambiguous(fn.name))
			}
			return nil, fmt.Errorf("%s is ambiguous: write %s", name, strings.Join(names, " or "))
		case err != nil:
			return nil, err
		}
	}
	if closureSuffix.MatchString(TrimSymbol(name)) {
		return nil, closureError(name)
	}
	return nil, t.unknown(name, slices.Concat(full, short))
}

// declared returns the functions that readings name, and an error for a
// reading that names something else or whose package cannot be read.
func (t *Test) declared(name string, readings []reading) (found []*funcDecl, err error) {
	for _, r := range readings {
		d, readErr := t.declsOf(r.pkg)
		if readErr != nil {
			err = readErr
			continue
		}
		fn, abstract := d.byName[r.rest], false
		if recv, method, ok := strings.Cut(r.rest, "."); ok && fn == nil && d.types[recv].src != nil {
			fn, abstract = t.method(d.types[recv], method)
		}
		if abstract {
			err = fmt.Errorf("%s is an interface method: name the method of a concrete type, or %s", name, useMark)
		}
		if fn != nil && !slices.Contains(found, fn) {
			found = append(found, fn)
		}
	}
	return found, err
}

func (t *Test) countable(fn *funcDecl) error {
	if why := fn.src.obstacle(fn.syntax); why != "" {
		return fmt.Errorf("%s %s: %s", fn.name, why, useMark)
	}
	if t.inRuntime(fn.src.pkg) {
		return fmt.Errorf("%s is part of the runtime, which cannot be counted: %s", fn.name, useMark)
	}
	return nil
}

// unknown returns the error for a name that no reading resolves.
func (t *Test) unknown(name string, readings []reading) error {
	want := Dotted(name)
	problem := "no function " + name
	if len(readings) == 0 {
		// The package is misspelt, left out or not linked: look in those with
		// a like name, and in the one under test.
		last := strings.LastIndex(want, "/") + 1
		first, rest, qualified := strings.Cut(want[last:], ".")
		if qualified {
			problem += fmt.Sprintf(": no package %s is linked into the test binary", want[:last]+first)
			for _, p := range nearest(want[:last]+first, t.paths(), path.Base) {
				readings = append(readings, reading{t.linked[p], rest})
			}
		}
		readings = append(readings, reading{t.linked[t.Package], want[last:]})
	}
	distances := map[string]int{}
	for _, r := range readings {
		d, err := t.declsOf(r.pkg)
		if err != nil {
			continue // suggestions are a courtesy
		}
		for key, fn := range d.byName {
			// A method is also near if only its receiver is wrong or missing.
			distances[fn.name] = min(distance(r.rest, key), 1+2*distance(lastName(r.rest), lastName(key)))
		}
	}
	return fmt.Errorf("%s%s", problem, offer(closest(distances)))
}

func lastName(s string) string { return s[strings.LastIndex(s, ".")+1:] }
