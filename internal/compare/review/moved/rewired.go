package moved

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
)

// rewiredIn returns the functions of the base, in the changed packages, whose
// choices differ at the head. Without one, nothing can have been left.
func rewiredIn(base, head Module, changed []string) (rewired []facts.ID) {
	was, is := declarations(base, changed), declarations(head, changed)
	for _, id := range slices.Sorted(maps.Keys(was)) {
		if !maps.Equal(choices(base, was[id]), choices(head, is[id])) {
			rewired = append(rewired, id)
		}
	}
	// A variable that was zero gains an initialiser, or the reverse.
	for _, id := range slices.Sorted(maps.Keys(is)) {
		if was[id] == nil && is[id][0].Init {
			rewired = append(rewired, id)
		}
	}
	return rewired
}

// A choice is something that decides which of the module's code runs: a use of
// a function or a type, or a constant that is passed, stored, returned or tested.
type choice struct {
	op        facts.Op
	name      facts.ID
	constants string
}

func choices(m Module, funcs []*facts.Func) map[choice]bool {
	all := map[choice]bool{}
	for _, f := range funcs {
		for i := range f.Code {
			in := &f.Code[i]
			for _, name := range namesIn(f, in) {
				if slices.Contains(m.Paths, name.Package()) {
					all[choice{in.Op, name, constants(f, in)}] = true
				}
			}
			switch {
			case in.Op == facts.Store && f.Holder(f.Arg(in, 0)) != "":
				all[choice{in.Op, f.Holder(f.Arg(in, 0)), constants(f, in)}] = true
			case in.Op == facts.If, in.Op == facts.Return, in.Op == facts.Invoke, in.Op == facts.Phi, in.Op == facts.Binary && f.Arg(in, 0).Op == facts.Const:
				if text := constants(f, in); text != "" || in.Op == facts.Invoke {
					all[choice{in.Op, in.Name, text}] = true
				}
			}
		}
	}
	return all
}

// constants spells out those operands of in that are constants.
func constants(f *facts.Func, in *facts.Instr) string {
	var text strings.Builder
	for i := range in.Args {
		if arg := f.Arg(in, i); arg.Op == facts.Const {
			fmt.Fprintf(&text, "%d:%d%q ", i, arg.Int, arg.Name)
		}
	}
	return text.String()
}

// invoked are the methods that the standard library calls through its interfaces.
var invoked = []string{
	"String", "GoString", "Format", "Error", "Unwrap", "Is", "As", "Len", "Less", "Swap", "Push", "Pop", "Scan", "Value",
	"Read", "ReadAt", "ReadByte", "ReadFrom", "Write", "WriteAt", "WriteByte", "WriteString", "WriteTo", "Seek", "Close", "Sum",
	"ServeHTTP", "RoundTrip", "Handle", "GobEncode", "GobDecode", "AppendText", "AppendBinary",
}

// closedBy returns the exported functions that are to be judged by the module's
// own use of them, because the change has altered that: it took their last
// caller, or has one pass other constants.
func closedBy(base, head Module, rewired []facts.ID) map[facts.ID]bool {
	closed := map[facts.ID]bool{}
	was, is := declarations(base, base.Paths), declarations(head, head.Paths)
	queue := slices.DeleteFunc(slices.Clone(rewired), isExample)
	for i := 0; i < len(queue); i++ {
		user := queue[i]
		old, now := choices(base, was[user]), choices(head, is[user])
		for c := range old {
			switch id := c.name; {
			case head.Code.Func(id) == nil && base.Code.Func(id) == nil:
			case !id.Exported() || head.Code.Func(id) == nil:
				// What only it called has lost its caller too, if it has.
				if !slices.Contains(queue, id) && !head.Code.Live(id) {
					queue = append(queue, id)
				}
			case id.IsMember() && (slices.Contains(invoked, id.Name()) || fault.Says(id.Name(), "marshal", "unmarshal")):
			case !hasCaller(head, id), !now[c] && passesConstants(c, now):
				closed[id] = true
			}
		}
	}
	return closed
}

// passesConstants reports whether c is a call with constants that now makes with others.
func passesConstants(c choice, now map[choice]bool) bool {
	for other := range now {
		if other.name == c.name && c.constants != "" && other.constants != "" {
			return true
		}
	}
	return false
}

func hasCaller(m Module, id facts.ID) bool {
	return slices.ContainsFunc(m.Code.Callers(id), func(s production.Site) bool { return s.Func.ID.Declared() != id })
}

// isExample reports whether a function is there to show a library's use.
// What it calls says nothing of what the library's users do.
func isExample(id facts.ID) bool {
	return slices.ContainsFunc(strings.Split(id.Package(), "/"), func(element string) bool { return element == "examples" || element == "_examples" })
}
