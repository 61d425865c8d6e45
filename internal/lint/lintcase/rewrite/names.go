package rewrite

import (
	"go/ast"
	"go/types"
	"strconv"
	"strings"
)

// Words that names hold for reasons that have nothing to do with measuring.
var (
	everydayPrefixes = []string{"Std", "HitTest", "Ref", "Full", "HotSpot", "OldStyle", "SameSite"}
	everydaySuffixes = []string{"Full", "WithDigits", "HitTest", "Ref", "StdDev", "PerUser", "AndCount", "Total"}
)

// Names that say nothing of what they name.
var (
	verbs = []string{"emit", "handle", "process", "visit", "step", "apply", "finish", "walk", "run", "get", "put", "scan", "pass"}
	nouns = []string{"item", "state", "data", "entry", "part", "unit", "thing", "record", "node", "value", "aux", "tmp"}
)

// fresh returns an identifier that the module does not have: name, or name with a number.
func (m *module) fresh(name string) string {
	free := name
	for n := 2; m.taken[free]; n++ {
		free = name + strconv.Itoa(n)
	}
	m.taken[free] = true
	return free
}

func upper(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

// like returns name, exported if old is.
func like(old, name string) string {
	if ast.IsExported(old) {
		return upper(name)
	}
	return strings.ToLower(name[:1]) + name[1:]
}

// rename gives a new name to each object for which choose returns one. Objects
// that share a name change together, so that a method still implements its interface.
func (m *module) rename(choose func(types.Object) string) {
	names := map[string]string{}
	for _, f := range m.files {
		for id := range all[*ast.Ident](f.File) {
			if obj := m.Defs[id]; obj != nil && id.Name != "_" && names[id.Name] == "" {
				if name := choose(obj); name != "" {
					names[id.Name] = m.fresh(name)
				}
			}
		}
	}
	for _, f := range m.files {
		for id := range all[*ast.Ident](f.File) {
			obj := m.ObjectOf(id)
			if _, imported := obj.(*types.PkgName); names[id.Name] != "" && m.owns(obj) && !imported {
				m.replace(id.Pos(), id.End(), "%s", names[id.Name])
			}
		}
	}
	for _, f := range m.excluded {
		for id := range all[*ast.Ident](f) {
			if names[id.Name] != "" && id != f.Name {
				m.replace(id.Pos(), id.End(), "%s", names[id.Name])
			}
		}
	}
}

// renameBenchmarks changes all benchmarks' names alike, so that siblings differ as they did.
func (m *module) renameBenchmarks(prefix, suffix string) {
	m.rename(func(obj types.Object) string {
		if subject, ok := strings.CutPrefix(obj.Name(), "Benchmark"); ok {
			return "Benchmark" + prefix + subject + suffix
		}
		return ""
	})
}

// BenchmarkTempo becomes BenchmarkStdTempo.
func prefixBenchmarks(m *module) { m.renameBenchmarks(m.pick(everydayPrefixes...), "") }

// BenchmarkImport becomes BenchmarkImportFull.
func suffixBenchmarks(m *module) { m.renameBenchmarks("", m.pick(everydaySuffixes...)) }

// ordinary reports whether obj is a function whose name means nothing to Go or its library.
func (m *module) ordinary(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok {
		return false
	}
	name := fn.Name()
	entry := name == "main" || name == "init" || strings.HasPrefix(name, "Benchmark") || strings.HasPrefix(name, "Test")
	return !entry && !m.std.methods[name]
}

// hasTempo becomes hasTempoRef, or stdHasTempo.
func addEverydayWords(m *module) {
	m.rename(func(obj types.Object) string {
		if !m.ordinary(obj) {
			return ""
		}
		name := obj.Name()
		return m.pick(name+m.pick(everydaySuffixes...), like(name, m.pick(everydayPrefixes...)+upper(name)))
	})
}

// NewScreener becomes OpenScreener, and report becomes emit.
func renameFunctions(m *module) {
	m.rename(func(obj types.Object) string {
		if !m.ordinary(obj) {
			return ""
		}
		if made, ok := strings.CutPrefix(upper(obj.Name()), "New"); ok {
			return like(obj.Name(), m.pick("Open", "Load", "Start", "Get", "For")+made)
		}
		return like(obj.Name(), m.pick(verbs...))
	})
}

// The type Cache becomes Unit, and its field hits becomes aux.
func renameNouns(m *module) {
	m.rename(func(obj types.Object) string {
		switch obj := obj.(type) {
		case *types.Var:
			if obj.IsField() && obj.Exported() {
				return "" // it may be decoded by name
			}
		case *types.TypeName, *types.Const:
		default:
			return ""
		}
		if m.std.methods[obj.Name()] {
			return "" // a method of the same name would change with it
		}
		return like(obj.Name(), m.pick(nouns...))
	})
}
