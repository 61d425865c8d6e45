package bench

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/run/proc"
)

// A Part is one of the two runs of a duet.
type Part struct {
	env        []string
	hear, tell *os.File
}

// A Duet says how two runs share a processor.
type Duet struct {
	Processor int
	Children  bool // it is the processes that they start that share it
	Narrow    bool // GOMAXPROCS may be 1, since neither side [Build.AsksProcs]
}

// Parts returns the parts of two runs that share the processor and start their
// timers together. Both must be run, at once, and their timer must not be plain.
//
// A processor's speed drifts by tens of percent within a second on a shared
// machine. In a duet the kernel alternates the sides every few milliseconds, so
// both meet the same speed, and the timer charges neither for the other's turns.
// Code that asks is still told of every processor, so it takes the path that it takes alone.
func (d Duet) Parts() ([2]*Part, error) {
	env := []string{"PERFVET_DUET=1", fmt.Sprint("PERFVET_PROCESSOR=", d.Processor)}
	switch {
	case d.Children:
		env[1] = fmt.Sprint("PERFVET_CHILD_PROCESSOR=", d.Processor)
	case d.Narrow:
		env = append(env, "PERFVET_NARROW=1")
	}
	a, b := &Part{env: env}, &Part{env: env}
	var errA, errB error
	a.hear, b.tell, errA = os.Pipe()
	b.hear, a.tell, errB = os.Pipe()
	if err := errors.Join(errA, errB); err != nil {
		a.close()
		b.close()
		return [2]*Part{}, err
	}
	return [2]*Part{a, b}, nil
}

func (p *Part) start(cmd *proc.Cmd) error {
	defer p.close() // so that the other side stops waiting when this one exits
	cmd.Env = append(cmd.Env, p.env...)
	cmd.ExtraFiles = []*os.File{p.hear, p.tell}
	return cmd.Start()
}

func (p *Part) close() {
	p.hear.Close()
	p.tell.Close()
}

// AsksProcs reports whether a benchmark might call runtime.GOMAXPROCS from outside
// the standard library, where it only sizes pools and RunParallel.
func (b *Build) AsksProcs() bool {
	return slices.ContainsFunc(b.Parts, func(s Source) bool { return !s.Standard && slices.ContainsFunc(s.GoFiles, asksProcs) })
}

func asksProcs(path string) (asks bool) {
	const name = "GOMAXPROCS"
	text, err := os.ReadFile(path)
	if err != nil || !bytes.Contains(text, []byte(name)) {
		return err != nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	if err != nil {
		return true
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl: // no test runs beside the benchmarks
			params := n.Type.Params.List
			return !strings.HasPrefix(n.Name.Name, "Test") || len(params) != 1 || types.ExprString(params[0].Type) != "*testing.T"
		case *ast.Ident:
			asks = asks || n.Name == name
		}
		return !asks
	})
	return asks
}
