package stalepath

import (
	"cmp"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/production"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// relays reports whether f has no work of its own, and only has live code do what production
// has it do. Timing f is then timing that code. It looks through so many others like f.
func relays(s *suite.Suite, f *facts.Func, levels int) bool {
	works := func(call *facts.Instr) bool {
		g := s.Func(call.Name)
		return s.Production.Live(g.ID) && isAsInProduction(s, f, call) || !s.Production.Live(g.ID) && levels > 0 && relays(s, g, levels-1)
	}
	if inner := wrapped(s, f); inner != nil && works(inner) {
		return true
	}
	steps := driven(s, f)
	isOwnWork := func(step *facts.Instr) bool { return !works(step) && s.Production.Cost(s.Func(step.Name)) > 0 }
	return slices.ContainsFunc(steps, works) && !slices.ContainsFunc(steps, isOwnWork) || isRetold(s, f)
}

// isAsInProduction reports whether production may make a call as f does. It does not if f fixes an argument in a way of its own:
//
//	func encode(v Value) []byte { return appendValue(nil, v) } // production passes its buffer
func isAsInProduction(s *suite.Suite, f *facts.Func, call *facts.Instr) bool {
	if s.Production.Public(call.Name) {
		return true // its users may call it in any way
	}
	callers := s.Production.Callers(call.Name)
	return len(callers) == 0 || slices.ContainsFunc(callers, func(site production.Site) bool {
		for i := range min(len(call.Args), len(site.Instr.Args)) {
			if !standsFor(f, f.Arg(call, i), site.Func.Arg(site.Instr, i)) {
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

// driven returns the calls of f, if all that it does is to put one object through its methods, in
// turn or in one loop. It is given the object, or has it made first.
//
//	func Tokens(text string) (all []Token) { l := NewLexer(text); for { ... l.Next() ... } }
func driven(s *suite.Suite, f *facts.Func) (steps []*facts.Instr) {
	var object *facts.Instr
	inLoop := false
	for b := range int32(len(f.Blocks)) {
		for _, in := range f.Instrs(b) {
			g := s.Func(in.Name)
			if !in.IsCall() || in.Op == facts.Call && g == nil && production.LibraryCost(in.Name) == 0 {
				continue
			}
			if in.Op != facts.Call || g == nil {
				return nil
			}
			steps = append(steps, in)
			if len(steps) == 1 && g.Recv == "" && (in.Kind == facts.Pointer || in.Kind == facts.Struct) {
				object = in
				continue
			}
			if g.Recv == "" && (len(in.Args) != 1 || f.Arg(in, 0).Kind != facts.Pointer) {
				return nil
			}
			if object == nil && f.Arg(in, 0).Op == facts.Param {
				object = f.Arg(in, 0)
			}
			// A loop that hands its object anything but the input has a job of its own, such as a search.
			isOwn := func(arg facts.Ref) bool { return !isPassedOn(f, &f.Code[arg]) }
			if f.Arg(in, 0) != object || f.Blocks[b].Loop != 0 && slices.ContainsFunc(in.Args[1:], isOwn) {
				return nil
			}
			inLoop = inLoop || f.Blocks[b].Loop != 0
		}
	}
	if len(f.Loops) > 1 || len(f.Loops) == 1 && !inLoop || len(steps) == 1 && steps[0] == object {
		return nil
	}
	return steps
}

// isPassedOn reports whether in is a parameter of f, or an element that f takes from one.
func isPassedOn(f *facts.Func, in *facts.Instr) bool {
	for slices.Contains([]facts.Op{facts.Load, facts.Index, facts.Extract, facts.Next, facts.Unary}, in.Op) && len(in.Args) > 0 {
		in = f.Arg(in, 0)
	}
	return in.Op == facts.Param
}

// standsFor reports whether an argument that the wrapper f passes may be like one that production does.
// A constant that production never passes is not, and nor is a buffer or a store that is missing or new.
func standsFor(f *facts.Func, own, theirs *facts.Instr) bool {
	switch {
	case own.Op == facts.Const && own.Kind.Scalar():
		return theirs.Op != facts.Const || theirs.Int == own.Int && theirs.Name == own.Name
	case own.Op == facts.Const && own.Kind != facts.Callable && own.Kind != facts.Struct:
		return theirs.Op == facts.Param || theirs.Op == facts.Const
	case own.Op == facts.Make, own.Op == facts.Slice && f.Arg(own, 0).Op == facts.Alloc:
		return theirs.Op == own.Op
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
				inner = append(inner, in)
			case in.IsCall() && production.LibraryCost(in.Name) > 0:
				library++
			case (in.Op == facts.If || in.Op == facts.Binary) && !isCheck:
				return nil
			}
		}
	}
	cost := func(in *facts.Instr) production.Cost { return s.Production.Cost(s.Func(in.Name)) }
	slices.SortStableFunc(inner, func(a, b *facts.Instr) int { return cmp.Compare(cost(a), cost(b)) })
	// The other calls may give a parameter another form, or make an object.
	isStage := func(in *facts.Instr) bool {
		return cost(in) >= production.CostLoop || cost(in) > 0 && s.Func(in.Name).Recv == "" && in.Kind != facts.Pointer && in.Kind != facts.Struct
	}
	if len(inner) == 0 || library > 1 || slices.ContainsFunc(inner[:len(inner)-1], isStage) {
		return nil
	}
	return inner[len(inner)-1]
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
