// Package fold predicts what the gc compiler leaves of a benchmark's loop.
//
// It builds the loop's data flow as the compiler would, through inlined calls
// and constant branches, and then marks what side effects need. Whatever it
// does not understand counts as kept, so its errors are on the side of silence.
package fold

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/perfvet/perfvet/internal/lint/model"
	"github.com/perfvet/perfvet/internal/lint/source"
)

// A Fate counts operations by what becomes of them.
type Fate struct {
	Kept   int // run on each iteration, or may be
	Folded int // worked out at compile time
	Unused int // removed, because nothing needs their result
}

// Gone reports whether there were operations, and none is left.
func (f Fate) Gone() bool { return f.Kept == 0 && f.Folded+f.Unused > 0 }

// A Result is the fate of a loop. Counting and checking are not operations.
type Result struct {
	Own   Fate   // of what the test code computes itself
	Calls []Call // from test code to other code, in order
}

// A Call is a call that the compiler sees, and the fate of the callee's work.
type Call struct {
	Expr   *ast.CallExpr
	Callee *types.Func // nil if unknown
	Fate
	Direct bool // it is written in the loop itself
}

// A Compiler predicts the fate of loops in one package.
type Compiler struct {
	model *model.Model
	index *source.Index
	info  *types.Info
	sizes types.Sizes
	costs map[*source.Func]int
}

// New returns a compiler for the package that m describes.
func New(m *model.Model, index *source.Index, info *types.Info, sizes types.Sizes) *Compiler {
	return &Compiler{m, index, info, sizes, map[*source.Func]int{}}
}

// A node is a value or an effect.
type node struct {
	inputs []*node
	live   bool

	constant constant.Value
	length   constant.Value       // of a string or slice, if known
	capacity constant.Value       // of a slice, if known
	fields   map[*types.Var]*node // of a struct literal that has not changed
	memory   *node                // the allocation that it points into, if nothing else can see that
}

// An operation is a node that takes time.
type operation struct {
	*node
	owner  *Call // nil in test code
	folded bool
}

// A graph is the data flow of one loop.
type graph struct {
	*Compiler
	loop  *model.Loop
	ops   []operation
	calls []*Call
	roots []*node

	addressed map[*types.Var]bool // variables that live in memory
}

// Loop returns the fate of l.
func (c *Compiler) Loop(l *model.Loop) Result {
	g := &graph{Compiler: c, loop: l, addressed: map[*types.Var]bool{}}
	s := &scope{graph: g, info: c.info, vars: map[*types.Var]*node{}, body: l.Frame.Body, direct: true}
	s.enterLoop()
	s.repeat(l.Body, func() { s.stmt(l.Body) })
	s.leaveLoop()
	for _, root := range g.roots {
		root.mark()
	}

	var result Result
	for _, op := range g.ops {
		fate := &result.Own
		if op.owner != nil {
			fate = &op.owner.Fate
		}
		switch {
		case op.folded:
			fate.Folded++
		case op.live:
			fate.Kept++
		default:
			fate.Unused++
		}
	}
	for _, call := range g.calls {
		result.Calls = append(result.Calls, *call)
	}
	return result
}

func (n *node) mark() {
	if n == nil || n.live {
		return
	}
	n.live = true
	n.memory.mark()
	for _, input := range n.inputs {
		input.mark()
	}
}

// A scope is the state at one point of the loop, or of a function inlined there.
type scope struct {
	*graph
	info    *types.Info
	body    *ast.BlockStmt // of the function
	vars    map[*types.Var]*node
	control *node // what decides whether this point is reached
	owner   *Call
	depth   int
	direct  bool     // in the loop's own function
	free    bool     // operations here only count iterations
	inner   ast.Node // the innermost loop of this function

	typeArgs map[types.Type]types.Type // of an inlined generic function, as far as its arguments show
	results  []*types.Var
	returned *[][]*node // what each return statement so far yields
	ended    bool       // this point cannot be reached
}

// op returns an operation that the compiler removes unless it is needed.
func (s *scope) op(inputs ...*node) *node {
	n := &node{inputs: inputs}
	if !s.free {
		s.ops = append(s.ops, operation{node: n, owner: s.owner})
	}
	return n
}

// folded returns the result of an operation that the compiler works out.
func (s *scope) folded(c constant.Value) *node {
	n := literal(c)
	s.ops = append(s.ops, operation{node: n, owner: s.owner, folded: true})
	return n
}

// kept returns an operation that stays whether it is needed or not.
func (s *scope) kept(inputs ...*node) *node {
	n := s.op(inputs...)
	s.need(n)
	return n
}

// need marks values as used by a side effect at this point.
func (s *scope) need(values ...*node) {
	s.roots = append(append(s.roots, s.control), values...)
}

func literal(c constant.Value) *node {
	n := &node{constant: c}
	if c.Kind() == constant.String {
		n.length = constant.MakeInt64(int64(len(constant.StringVal(c))))
	}
	return n
}

// either returns a value that is one of several.
func either(inputs ...*node) *node { return &node{inputs: inputs} }
