package check

import (
	"fmt"
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/analysis"

	"github.com/perfvet/perfvet/internal/fault"
	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/note"
	"github.com/perfvet/perfvet/internal/lint/suite"
)

// A Fault is a finding that is yet to be reported.
type Fault struct {
	analysis.Diagnostic
	at       ast.Node
	excuse   string
	intents  []fault.Intent
	timed    string
	evidence []evidence
}

// evidence is a witness in code that the pass may not hold.
type evidence struct {
	at   token.Position
	text string
}

// Faultf returns a fault of the code at n.
func Faultf(n ast.Node, format string, args ...any) *Fault {
	return &Fault{at: n, Diagnostic: analysis.Diagnostic{Pos: n.Pos(), Message: fmt.Sprintf(format, args...)}}
}

// Excusef returns what a rule found to look like a fault and to be none, for the reason given.
func Excusef(format string, args ...any) *Fault { return &Fault{excuse: fmt.Sprintf(format, args...)} }

// Because adds a witness in the test code to f, and returns f.
func (f *Fault) Because(pos token.Pos, format string, args ...any) *Fault {
	f.Related = append(f.Related, analysis.RelatedInformation{Pos: pos, Message: fmt.Sprintf(format, args...)})
	return f
}

// See adds a witness in the code that is called, if its position is known, and returns f.
func (f *Fault) See(at token.Position, format string, args ...any) *Fault {
	if at.IsValid() {
		f.evidence = append(f.evidence, evidence{at, fmt.Sprintf(format, args...)})
	}
	return f
}

// Unless excuses f if the benchmark's name declares one of the intents, and
// returns f. timed names the function in question, or is "".
func (f *Fault) Unless(timed string, intents ...fault.Intent) *Fault {
	f.timed, f.intents = timed, intents
	return f
}

// Fix offers to replace the code from pos to end with text.
func (f *Fault) Fix(title string, pos, end token.Pos, text string) {
	f.SuggestedFixes = append(f.SuggestedFixes, analysis.SuggestedFix{
		Message:   title,
		TextEdits: []analysis.TextEdit{{Pos: pos, End: end, NewText: []byte(text)}},
	})
}

// Flag reports the first fault that the rules find in subject, a part of b, and
// notes those that are excused. Sub-benchmarks that share the faulty code get one
// finding between them.
func Flag[T any](p *Pass, b *model.Benchmark, subject T, rules ...func(*Pass, T) *Fault) {
	for _, rule := range rules {
		f := rule(p, subject)
		if f == nil {
			continue
		}
		for _, intent := range f.intents {
			if phrase, ok := p.Named(b, f.timed).Declares(intent); ok {
				f.excuse = fmt.Sprintf("its name says %q", phrase)
			}
		}
		if f.excuse != "" {
			note.Excused(p.Pass, b.Name, "%s", f.excuse)
			continue
		}
		if key := (reported{b.Decl, f.at}); !p.reported[key] {
			p.reported[key] = true
			for _, e := range f.evidence {
				f.Because(suite.Pos(p.Pass, e.at), "%s", e.text)
			}
			b.Report(p.Pass, f.Diagnostic)
		}
		return
	}
}

// FlagLoops calls [Flag] for each timed loop of b.
func FlagLoops(p *Pass, b *model.Benchmark, rules ...func(*Pass, *model.Loop) *Fault) {
	for _, l := range b.Loops {
		if l.Timed {
			Flag(p, b, l, rules...)
		}
	}
}

// Own returns the name under which the code at pos knows b's own *testing.B, or "".
func (p *Pass) Own(b *model.Benchmark, pos token.Pos) string {
	param := p.Param(b.Frame)
	if param == nil || !model.Within(pos, b.Frame.Body) {
		return ""
	}
	if _, obj := p.Pkg.Scope().Innermost(pos).LookupParent(param.Name(), pos); obj != param {
		return "" // it is blank, or shadowed
	}
	return param.Name()
}
