package stalepath

import (
	"go/ast"
	"go/constant"
	"go/printer"
	"go/token"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
)

// judgeSlips reports the benchmarks that were copied from a neighbour, and whose name alone was changed.
func judgeSlips(p *check.Pass) {
	for _, s := range allSeries(p) {
		forms := make([]form, len(s))
		for i, m := range s {
			forms[i] = formOf(p, m)
		}
		for i, m := range s {
			copied := func(*check.Pass, series) *check.Fault { return sameCode(p, s, forms, i) }
			missized := func(*check.Pass, series) *check.Fault { return wrongSize(s, forms, i) }
			check.Flag(p, m.Benchmark, s, copied, missized)
		}
	}
}

// A form is a member as it is compared.
type form struct {
	stem  string       // its label, without the sizes
	sizes []fault.Size // those

	source  string
	outline string  // its names and literals, other than whole numbers
	numbers []int64 // those
}

func formOf(p *check.Pass, m member) (f form) {
	var source, outline strings.Builder
	for _, root := range m.code {
		source.WriteByte(';')
		outline.WriteByte(';')
		if root == nil {
			continue
		}
		// Without its positions, code is printed alike however it was laid out.
		_ = printer.Fprint(&source, token.NewFileSet(), root) // a Builder takes everything
		ast.Inspect(root, func(n ast.Node) bool {
			if e, ok := n.(ast.Expr); ok && p.TypesInfo.Types[e].Value != nil {
				if x, whole := constant.Int64Val(constant.ToInt(p.TypesInfo.Types[e].Value)); whole {
					f.numbers = append(f.numbers, x)
					outline.WriteString("# ")
					return false
				}
			}
			switch n := n.(type) {
			case *ast.Ident:
				outline.WriteString(n.Name + " ")
			case *ast.BasicLit:
				outline.WriteString(n.Value + " ")
			}
			return true
		})
	}
	f.stem, f.sizes = fault.Sizes(m.label)
	f.source, f.outline = source.String(), outline.String()
	return f
}

// sameCode matches a sub-benchmark that has the code of an earlier one:
//
//	{"valid key", "k-1234"},
//	{"invalid key", "k-1234"},
//
// Top-level benchmarks are left to the audit, since the same source there may run in another build.
func sameCode(p *check.Pass, s series, forms []form, i int) *check.Fault {
	m := s[i]
	first := slices.IndexFunc(forms, func(f form) bool { return f.source == forms[i].source })
	twin := s[first]
	if first == i || m.Parent == nil || twin.label == m.label || !timesAnything(m) {
		return nil
	}
	if isSequel := first == i-1 || fault.Says(m.label, "after", "again", "second"); isSequel && changesShared(p, s[first:i]) {
		return check.Excusef("it has the code of %s, which may have changed what it works on", twin.label)
	}
	return check.Faultf(m.at, "%s has the same code as %s, so the two time one thing; make it do what its name says, or delete it", m.label, twin.label).
		Because(twin.at.Pos(), "its twin").
		Unless("", fault.Settled, fault.Warm)
}

// timesAnything reports whether m or a sub-benchmark of it has a loop.
func timesAnything(m member) bool {
	return len(m.Loops) > 0 || len(m.Subs) > 0
}

// changesShared reports whether any of s may change a variable of the function that runs them.
func changesShared(p *check.Pass, s series) bool {
	for _, m := range s {
		for _, c := range m.Calls {
			for _, operand := range c.Operands {
				v := p.Object(operand, c.Frame)
				isShared := v != nil && (v.Pos() < m.Run.Pos() || v.Pos() > m.Run.End()) && check.Refers(p.TypesInfo.TypeOf(operand))
				if isShared && c.IsWork() && !p.Effect(c).ReadOnly() {
					return true
				}
			}
		}
	}
	return false
}

// wrongSize matches the one benchmark of a family that is not given the size in its name:
//
//	func BenchmarkSend4K(b *testing.B)   { send(b, 4<<10) }
//	func BenchmarkSend64K(b *testing.B)  { send(b, 64<<10) }
//	func BenchmarkSend256K(b *testing.B) { send(b, 512<<10) }
func wrongSize(s series, forms []form, i int) *check.Fault {
	sizes, own := forms[i].sizes, forms[i].numbers
	var family []int
	for k, f := range forms {
		// A literal may hold the mark that stands for a number.
		if k != i && f.stem == forms[i].stem && f.outline == forms[i].outline && len(f.sizes) == len(sizes) && len(f.numbers) == len(own) {
			family = append(family, k)
		}
	}
	// The size may be a product, so every other number must be in the name or be as a sibling has it.
	isExplained := func(at int) bool {
		return slices.ContainsFunc(sizes, func(size fault.Size) bool { return size.Is(own[at]) }) ||
			slices.ContainsFunc(family, func(k int) bool { return forms[k].numbers[at] == own[at] })
	}
	for word, size := range sizes {
		if len(family) < 2 || slices.ContainsFunc(own, size.Near) {
			continue
		}
		for at, given := range own {
			follows, distinct := given > 0, false
			for _, k := range family {
				follows = follows && forms[k].sizes[word].Is(forms[k].numbers[at])
				distinct = distinct || forms[k].numbers[at] != forms[family[0]].numbers[at]
			}
			for other := range own {
				follows = follows && (other == at || isExplained(other))
			}
			if follows && distinct {
				witness := s[family[0]]
				return check.Faultf(s[i].at, "its name says %s, but it is given %d, where each of its siblings is given the size in its name; make the two agree", size.Text, given).
					Because(witness.at.Pos(), "%s is given %d", witness.label, forms[family[0]].numbers[at])
			}
		}
	}
	return nil
}
