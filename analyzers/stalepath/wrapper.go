package stalepath

import (
	"go/token"
	"slices"
	"strings"
	"unicode"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// isShorthand reports whether all the work of f is one call of a live function,
// made as production makes it somewhere. Timing f is then timing that function.
// A wrapper that fixes an argument in a way of its own is no shorthand:
//
//	func encode(v Value) []byte { return appendValue(nil, v) } // production passes its buffer
func isShorthand(s *suite.Suite, f *facts.Func) bool {
	inner := wrapped(s, f)
	if inner == nil || !s.Production.Live(inner.Name) {
		return false
	}
	if s.Production.Public(inner.Name) {
		return true // its users may call it in any way
	}
	callers := s.Production.Callers(inner.Name)
	return len(callers) == 0 || slices.ContainsFunc(callers, func(site production.Site) bool {
		for i := range min(len(inner.Args), len(site.Instr.Args)) {
			if own := f.Arg(inner, i); !converts(s, f, own) && !standsFor(f, own, site.Func.Arg(site.Instr, i)) {
				return false
			}
		}
		return true
	})
}

// isRetold reports whether f only strings together several live functions, which
// some live function also calls side by side. Timing f is then timing that one's work,
// unless it has a loop, out of which it may have moved a step.
func isRetold(s *suite.Suite, f *facts.Func) bool {
	if len(f.Loops) > 0 {
		return false
	}
	var steps []facts.ID
	for _, in := range f.Code {
		if !in.IsCall() {
			continue
		}
		switch g := s.Func(in.Name); {
		case in.Op == facts.Invoke && in.Name.Package() == f.Package, in.Op == facts.Call && g != nil && s.Production.Cost(g) > 0:
			steps = append(steps, in.Name)
		case g == nil && in.Name != "" && production.LibraryCost(in.Name) > 0:
			return false // it does work of its own
		}
	}
	if steps = slices.Compact(steps); len(steps) < 2 {
		return false
	}
	return slices.ContainsFunc(s.Production.Callers(steps[len(steps)-1]), func(site production.Site) bool {
		isSkipped := func(step facts.ID) bool {
			return !slices.ContainsFunc(site.Func.Code, func(in facts.Instr) bool { return in.IsCall() && in.Name.Name() == step.Name() })
		}
		return len(site.Func.Loops) == 0 && !slices.ContainsFunc(steps, isSkipped)
	})
}

// isDriver reports whether f only calls one live method over and over, with nothing of its own making.
// Live code may make the object first, and another such function may do the calling.
//
//	func Tokens(text string) (all []Token) { l := NewLexer(text); for { ... l.Next() ... } }
func isDriver(s *suite.Suite, f *facts.Func) bool {
	var steps []*facts.Instr
	for i := range f.Code {
		if in := &f.Code[i]; in.IsCall() && (s.Func(in.Name) != nil || in.Op != facts.Call || production.LibraryCost(in.Name) > 0) {
			steps = append(steps, in)
		}
	}
	if len(steps) == 0 || len(steps) > 2 || len(f.Loops) > 1 {
		return false
	}
	pull := steps[len(steps)-1]
	g := s.Func(pull.Name)
	if pull.Op != facts.Call || g == nil || len(pull.Args) == 0 {
		return false
	}
	if slices.ContainsFunc(pull.Args[1:], func(arg facts.Ref) bool { return !isPassedOn(f, &f.Code[arg]) }) {
		return false
	}
	object := f.Arg(pull, 0)
	isGiven := len(steps) == 1 && object.Op == facts.Param
	isMade := len(steps) == 2 && object == steps[0] && object.Op == facts.Call && s.Production.Live(object.Name)
	switch {
	case !isGiven && !isMade:
		return false
	case len(f.Loops) == 0:
		return len(g.Loops) == 1 && isDriver(s, g)
	}
	return g.Recv != "" && s.Production.Live(g.ID)
}

// isPassedOn reports whether in is a parameter of f, or an element that f takes from one.
func isPassedOn(f *facts.Func, in *facts.Instr) bool {
	for slices.Contains([]facts.Op{facts.Load, facts.Index, facts.Extract, facts.Next, facts.Unary}, in.Op) && len(in.Args) > 0 {
		in = f.Arg(in, 0)
	}
	return in.Op == facts.Param
}

// standsFor reports whether an argument that the wrapper f passes may be like one that production does.
func standsFor(f *facts.Func, own, theirs *facts.Instr) bool {
	if own.Op == facts.Const && (own.Kind == facts.Callable || own.Kind == facts.Struct) || own.Name.Package() == "context" {
		return true // no callback, no options, or no way to cancel: the work is the same
	}
	switch own.Op {
	case facts.Const:
		return theirs.Op == facts.Param || theirs.Op == facts.Const && theirs.Int == own.Int && theirs.Name == own.Name
	case facts.Alloc, facts.Make, facts.Call:
		return theirs.Op == own.Op && theirs.Name == own.Name
	case facts.Slice:
		return f.Arg(own, 0).Op != facts.Alloc || theirs.Op == facts.Slice
	}
	return true
}

// wrapped returns the one call that does the work of f, which may also prepare
// for that and pass a failure on. It returns nil if f does more.
func wrapped(s *suite.Suite, f *facts.Func) *facts.Instr {
	var inner []*facts.Instr
	library := 0
	for b := range int32(len(f.Blocks)) {
		if f.Blocks[b].Fails {
			continue
		}
		isCheck := false
		if f.Branch(b) != nil {
			_, isCheck = f.Checks(b)
		}
		for _, in := range f.Instrs(b) {
			switch {
			case in.Op == facts.Call && s.Func(in.Name) != nil:
				if !onlyAllocates(s, s.Func(in.Name)) {
					inner = append(inner, in)
				}
			case in.IsCall() && production.LibraryCost(in.Name) > 0:
				library++
			case (in.Op == facts.If || in.Op == facts.Binary) && !isCheck:
				return nil
			}
		}
	}
	if len(inner) == 2 && converts(s, f, inner[0]) {
		inner = inner[1:]
	}
	if len(inner) != 1 || library > 1 {
		return nil
	}
	return inner[0]
}

// converts reports whether in is a call that only gives one parameter of f another form:
// a function that costs nothing, or a cheap method of the parameter, such as String.
func converts(s *suite.Suite, f *facts.Func, in *facts.Instr) bool {
	if in.Op != facts.Call || len(in.Args) != 1 || f.Arg(in, 0).Op != facts.Param {
		return false
	}
	g := s.Func(in.Name)
	if g == nil || g.Recv == "" {
		return g != nil && s.Production.Cost(g) == 0
	}
	return g.Recv != f.Recv && s.Production.Cost(g) < production.CostLoop
}

// onlyAllocates reports whether f does next to nothing but return a pointer to a new object.
func onlyAllocates(s *suite.Suite, f *facts.Func) bool {
	returnsNew := func(in facts.Instr) bool {
		return in.Op == facts.Return && len(in.Args) > 0 && f.Arg(&in, 0).Op == facts.Alloc
	}
	return slices.ContainsFunc(f.Code, returnsNew) && s.Production.Cost(f) < production.CostLoop
}

// replacement returns the function that takes the place of f, if f is deprecated
// in favour of one of its own package, and only deprecated code still calls it.
// If f calls nothing but that function, timing the one is timing the other.
func replacement(s *suite.Suite, f *facts.Func) *facts.Func {
	if f.Deprecated == "" {
		return nil
	}
	isInUse := func(site production.Site) bool { return s.Production.Func(site.Func.ID.Declared()).Deprecated == "" }
	if slices.ContainsFunc(s.Production.Callers(f.ID), isInUse) {
		return nil
	}
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_' }
	for _, word := range strings.FieldsFunc(f.Deprecated, isBreak) {
		word = strings.TrimRight(word, ".")
		for _, id := range []facts.ID{f.Recv + "." + facts.ID(word), facts.Qualify(f.Package, word)} {
			// An ordinary word of the note may happen to be the name of an unexported function.
			g := s.Production.Func(id)
			if g != nil && g != f && g.Deprecated == "" && (token.IsExported(word) || !f.ID.Exported()) && s.Production.Live(id) {
				if callsOnly(f, id) {
					return nil
				}
				return g
			}
		}
	}
	return nil
}

// callsOnly reports whether f calls the function id, and no other.
func callsOnly(f *facts.Func, id facts.ID) bool {
	isOther := func(in facts.Instr) bool { return in.IsCall() && in.Name != id }
	return slices.ContainsFunc(f.Code, func(in facts.Instr) bool { return in.IsCall() }) && !slices.ContainsFunc(f.Code, isOther)
}
