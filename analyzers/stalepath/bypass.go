package stalepath

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/check"
	"github.com/perfvet/perfvet/internal/lint/effect"
	"github.com/perfvet/perfvet/internal/lint/facts"
	"github.com/perfvet/perfvet/internal/lint/model"
)

// judgeBypasses reports the timed calls in which the standard library finds an
// optional method on an argument, and so leaves the path that is meant to be timed.
func judgeBypasses(p *check.Pass) {
	for l := range p.TimedLoops() {
		for _, c := range check.Always(l) {
			if !l.Benchmark.Generated {
				check.Flag(p, l.Benchmark, c, ignoredBuffer, ownCodec)
			}
		}
	}
}

// ignoredBuffer matches a buffer that is never used, because one end of the copy does it its own way:
//
//	io.CopyBuffer(io.Discard, image, buf)
func ignoredBuffer(p *check.Pass, c *model.Call) *check.Fault {
	if c.Callee.FullName() != "io.CopyBuffer" || len(c.Operands) != 3 {
		return nil
	}
	dst, src := c.Operands[0], c.Operands[1]
	if buf, _ := p.Resolve(c.Operands[2], c.Frame); p.TypesInfo.Types[buf].IsNil() {
		return nil
	}
	end, method := src, effect.Method(p.TypeOf(src, c.Frame), "WriteTo")
	if method == nil {
		end, method = dst, effect.Method(p.TypeOf(dst, c.Frame), "ReadFrom")
	}
	name := "ReadFrom"
	switch {
	case method == nil && !isDiscard(p, dst, c.Frame):
		return nil
	case p.Production(method):
		return check.Excusef("io.CopyBuffer ignores its buffer for %s, as it does in production", method.Name())
	case method != nil:
		name = method.Name()
	}
	return check.Faultf(c.Expr, "io.CopyBuffer ignores %s, because %s has a %s method, so the data is copied in pieces of another size; hide the method, as struct{ io.Writer }{w} and struct{ io.Reader }{r} do",
		types.ExprString(c.Operands[2]), types.ExprString(end), name).
		Because(end.Pos(), "its %s does the copying", name)
}

// isDiscard reports whether e is io.Discard, whose type does not show its ReadFrom.
func isDiscard(p *check.Pass, e ast.Expr, f *model.Frame) bool {
	e, _ = p.Value(e, f)
	v := p.Variable(e)
	return v != nil && v.Name() == "Discard" && (v.Pkg().Path() == "io" || v.Pkg().Path() == "io/ioutil")
}

// codecs gives the method to which a standard codec hands its last argument, if that has it.
var codecs = map[string]string{
	"encoding/json.Marshal": "MarshalJSON", "(*encoding/json.Encoder).Encode": "MarshalJSON",
	"encoding/json.Unmarshal": "UnmarshalJSON", "(*encoding/json.Decoder).Decode": "UnmarshalJSON",
	"encoding/xml.Marshal": "MarshalXML", "(*encoding/xml.Encoder).Encode": "MarshalXML",
	"encoding/xml.Unmarshal": "UnmarshalXML", "(*encoding/xml.Decoder).Decode": "UnmarshalXML",
}

// ownCodec matches a baseline of a standard codec that runs its rival's code:
//
//	func BenchmarkEncodingJSON(b *testing.B) { ... json.Unmarshal(data, &v) ... } // v has a generated UnmarshalJSON
func ownCodec(p *check.Pass, c *model.Call) *check.Fault {
	name, b := codecs[c.Callee.FullName()], c.Loop.Benchmark
	if name == "" {
		return nil
	}
	method, codec := effect.Method(p.TypeOf(c.Operands[len(c.Operands)-1], c.Frame), name), c.Callee.Pkg().Path()
	_, isBaseline := p.Named(b, "").Declares(fault.Reference)
	if method == nil || !isBaseline && !check.Names(b, codec) {
		return nil
	}
	// A method written by hand may only adjust what the codec does.
	declared := p.Suite.Func(facts.FuncID(method))
	isRival := declared != nil && declared.Generated
	for l := range p.TimedLoops() {
		isRival = isRival || slices.ContainsFunc(l.Calls, func(other *model.Call) bool { return other.Callee == method.Origin() })
	}
	if !isRival {
		return nil
	}
	return check.Faultf(c.Expr, "%s hands the whole value to its own %s, so this baseline times that method and not %s; give it a type without the method", p.Callee(c), name, codec).
		Because(method.Pos(), "this is what runs")
}
