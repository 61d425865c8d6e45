package judge

import (
	"go/ast"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/perfvet/perfvet/internal/audit/collect"
	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/finding"
	"github.com/perfvet/perfvet/internal/measure/work"
	"github.com/perfvet/perfvet/internal/run/block"
)

// This file knows what net/http settles: a handler fails by its status, and a request is served once.

// refusedRequest reports a handler that answers every request with the status of e, unless that is meant.
func (j *judge) refusedRequest(e collect.Failure) *flaw {
	if isHandler(e.Caller.Block.Func) || !j.callsHandler(e.Caller) || isTurn(j.Trace, e.Caller.Block) || j.expectsRefusal(e) || j.meant(e) {
		return nil
	}
	f := &flaw{check: errorpath, at: lineOf(e.Caller.Block.File(), e.Caller.Line), message: "every request is answered with " + e.Text}
	if !j.First.Ran(e.Block) {
		f.check, f.message = carryover, "the first request succeeds, and later ones are answered with "+e.Text
	}
	f.message += "\n" + Contrast(j.Trace)
	for _, p := range j.Later.Paths {
		for _, frame := range slices.Backward(p.Frames) {
			if f.related == nil && passes(p, e.Block.Func) && inProduction(frame) && isHandler(frame.Block.Func) {
				f.related = []finding.Related{pointAt(frame.Block.File(), frame.Line, "the answer is written here")}
			}
		}
	}
	return f
}

// expectsRefusal reports whether the benchmark's author knows of the status.
func (j *judge) expectsRefusal(e collect.Failure) bool {
	_, _, body := e.Caller.Block.Func.Declared().Syntax()
	switch {
	case fault.Says(j.Name+" "+j.comments(), strconv.Itoa(e.Status), strings.ToLower(http.StatusText(e.Status))):
		j.excuse("it speaks of the answer that it gets, %s", e.Text)
	case mentions(body, func(name string) bool { return name == "Code" || name == "StatusCode" }):
		j.excuse("it looks at the status")
	default:
		return false
	}
	return true
}

// callsHandler reports whether the call that a frame makes is of an HTTP handler.
func (j *judge) callsHandler(call work.Frame) bool {
	return slices.ContainsFunc(j.Later.Paths, func(p work.Path) bool {
		i := slices.IndexFunc(p.Frames, sameLine(call))
		return i >= 0 && i+1 < len(p.Frames) && p.Frames[i+1].Block != nil && isHandler(p.Frames[i+1].Block.Func)
	})
}

// isHandler reports whether fn takes a ResponseWriter and a Request, and nothing after them.
func isHandler(fn *block.Func) bool {
	_, params := fn.Params()
	n := len(params)
	return n >= 2 && block.LastName(params[n-2]) == "ResponseWriter" && block.LastName(params[n-1]) == "Request"
}

// servesOneRequest reports whether fn is a method of an http.Request, or of a struct of its file that holds one.
func servesOneRequest(fn *block.Func) bool {
	if fn.File.Package == "net/http" {
		return fn.Receiver() == "Request"
	}
	isRequest := func(field *ast.Field) bool {
		pointer, ok := field.Type.(*ast.StarExpr)
		if !ok {
			return false
		}
		name, ok := pointer.X.(*ast.SelectorExpr)
		return ok && name.Sel.Name == "Request" && fn.File.Imports(name.X) == "net/http"
	}
	for n := range ast.Preorder(fn.File.Syntax()) {
		if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.Name == fn.Receiver() {
			fields, ok := spec.Type.(*ast.StructType)
			return ok && slices.ContainsFunc(fields.Fields.List, isRequest)
		}
	}
	return false
}
