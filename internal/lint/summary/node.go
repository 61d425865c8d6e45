package summary

import (
	"go/token"
	"go/types"
	"iter"
	"strconv"
	"strings"
)

// A Node is an expression or a statement.
type Node struct {
	Op   Op
	Kind Kind  // of an expression's value
	Tok  uint8 // a token.Token; see [Node.Token]
	Pos  Pos
	Int  int64
	ID   ID
	Kids []*Node // never nil themselves: an absent part is a None
}

// An Op says what a Node is, and what its fields mean.
type Op uint8

// Expressions.
const (
	None    Op = iota
	Unknown    // a value that is not modelled, computed from Kids
	Const      // a boolean or integer in Int, named ID; or the string ID
	Zero       // the zero value of Kind, whose struct type is ID; an array's length is Int
	Local      // slot Int; Tok is DEFINE where it is declared
	Global     // variable ID
	FuncRef    // function ID as a value, bound to the receiver Kids[0] if there is one
	Closure    // Kids: a Block of parameters, the body
	Select     // field ID of Kids[0]
	Elem       // Kids: collection, key
	Slice      // Kids: operand, low, high
	Unary      // Tok applied to Kids[0]
	Binary     // Tok applied to Kids
	Addr       // the address of Kids[0]
	Deref      // what Kids[0] points to
	Copy       // a copy of the struct Kids[0]
	Convert    // Kids[0] as another type; between the structs ID and Kids[1].ID if there are two
	Assert     // the interface Kids[0] as another type
	Box        // Kids[0], of type ID, as an interface with Int methods; other Kids box its parts
	Struct     // a literal of type ID; Kids are Pairs
	Pair       // field ID has the value Kids[0]
	List       // a slice or array literal of length Int; Kids are left out if many and constant
	MapLit     // Kids: key, value, key, value...
	Call       // function ID applied to Kids, the receiver leading and variadics in a List
	Invoke     // the interface method ID, likewise
	Dynamic    // the function value Kids[0] applied to the other Kids
	Builtin    // ID applied to Kids; for make and new, Kids[0] is a Zero
)

// Statements. A switch or select is a Breakable that holds a chain of Ifs.
const (
	Block     Op = Builtin + 1 + iota
	Assign       // the first Int Kids receive the rest; Tok is DEFINE, ASSIGN, or the operator of x op= y
	If           // Kids: condition, then, else
	For          // Kids: condition, body, post; Int is 1 if it is a benchmark's timed loop
	Range        // Kids: operand, body, key, value; Int likewise
	Breakable    // Kids[0], which a break leaves
	Return       // Kids are the results
	Jump         // Tok is BREAK, CONTINUE, or GOTO for any jump to a label
	Label        // a place that a jump may reach
	Go           // Kids[0] in a new goroutine
	Defer        // Kids[0] on return
)

// A Kind is a class of types.
type Kind uint8

// The kinds. Those up to KindString hold no reference to anything mutable.
const (
	KindBool Kind = iota + 1
	KindInt
	KindFloat
	KindString
	KindSlice
	KindArray
	KindMap
	KindStruct
	KindPointer
	KindFunc
	KindInterface
	KindError
	KindOther Kind = 0
)

// Scalar reports whether k is a boolean, number or string.
func (k Kind) Scalar() bool { return KindBool <= k && k <= KindString }

var errorType = types.Universe.Lookup("error").Type()

func kindOf(t types.Type) Kind {
	if _, generic := types.Unalias(t).(*types.TypeParam); generic || t == nil {
		return KindOther
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch info := u.Info(); {
		case info&types.IsBoolean != 0:
			return KindBool
		case info&types.IsInteger != 0:
			return KindInt
		case info&types.IsNumeric != 0:
			return KindFloat
		case info&types.IsString != 0:
			return KindString
		}
	case *types.Slice:
		return KindSlice
	case *types.Array:
		return KindArray
	case *types.Map:
		return KindMap
	case *types.Struct:
		return KindStruct
	case *types.Pointer:
		return KindPointer
	case *types.Signature:
		return KindFunc
	case *types.Interface:
		if t == errorType {
			return KindError
		}
		return KindInterface
	}
	return KindOther
}

// Token returns n's operator or keyword.
func (n *Node) Token() token.Token { return token.Token(n.Tok) }

// All yields n and everything under it, parents first. n may be nil.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n != nil {
			n.visit(yield)
		}
	}
}

func (n *Node) visit(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, kid := range n.Kids {
		if !kid.visit(yield) {
			return false
		}
	}
	return true
}

// IsCall reports whether n calls a function other than a built-in.
func (n *Node) IsCall() bool { return n.Op == Call || n.Op == Invoke || n.Op == Dynamic }

// IsDispatch reports whether n picks an implementation from a package-level table.
func (n *Node) IsDispatch() bool {
	return n.Op == Elem && n.Kids[0].Op == Global && (n.Kind == KindFunc || n.Kind == KindInterface)
}

// Bare returns n without the copies and conversions round it.
func (n *Node) Bare() *Node {
	for n.Op == Copy || n.Op == Convert || n.Op == Box {
		n = n.Kids[0]
	}
	return n
}

// Arm returns the arm of the If n for an outcome of its condition.
func (n *Node) Arm(outcome bool) *Node {
	if outcome {
		return n.Kids[1]
	}
	return n.Kids[2]
}

// ArmFails reports whether an arm of the If n handles a failure and leaves.
func (n *Node) ArmFails(outcome bool) bool {
	cond, arm := n.Kids[0], n.Arm(outcome)
	isError := cond.Op == Binary && cond.Kids[0].Kind == KindError && cond.Kids[1].Op == Zero && outcome == (cond.Token() == token.NEQ)
	return arm.Fails() || isError && arm.Leaves()
}

// Leaves reports whether the statement n ends in a return or a jump.
func (n *Node) Leaves() bool {
	if n.Op == Block && len(n.Kids) > 0 {
		return n.Kids[len(n.Kids)-1].Leaves()
	}
	return n.Op == Return || n.Op == Jump
}

// Fails reports whether the statement n ends by panicking, by stopping the test
// or program, or by returning a new or sentinel error.
func (n *Node) Fails() bool {
	switch n.Op {
	case Block:
		return len(n.Kids) > 0 && n.Kids[len(n.Kids)-1].Fails()
	case Return:
		if len(n.Kids) == 0 {
			return false
		}
		last := n.Kids[len(n.Kids)-1]
		makes := last.Op == Call && (last.ID == "errors.New" || last.ID == "fmt.Errorf")
		return last.Kind == KindError && (makes || last.Op == Global || last.Op == Box)
	case Builtin:
		return n.ID == "panic"
	case Call, Invoke:
		pkg, name := n.ID.Package(), n.ID.Name()
		stops := strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Skip") && name != "Skipped"
		return n.ID == "os.Exit" || n.ID == "runtime.throw" || stops && (pkg == "log" || pkg == "testing")
	}
	return false
}

// Format returns the expression n of f much as it was written.
func (f *Func) Format(n *Node) string {
	switch n.Op {
	case Const:
		return formatConst(n)
	case Zero:
		if !n.Kind.Scalar() {
			return "nil"
		}
		return formatConst(n)
	case Local:
		return f.Locals[n.Int]
	case Global, FuncRef:
		return n.ID.Name()
	case Select:
		return f.Format(n.Kids[0]) + "." + n.ID.Name()
	case Elem:
		return f.Format(n.Kids[0]) + "[" + f.Format(n.Kids[1]) + "]"
	case Unary:
		return n.Token().String() + f.operand(n.Kids[0], token.UnaryPrec)
	case Binary:
		prec := n.Token().Precedence()
		return f.operand(n.Kids[0], prec) + " " + n.Token().String() + " " + f.operand(n.Kids[1], prec+1)
	case Addr, Deref, Copy, Convert, Assert, Box:
		return f.Format(n.Kids[0])
	case Call, Invoke, Builtin:
		args := make([]string, len(n.Kids))
		for i, kid := range n.Kids {
			args[i] = f.Format(kid)
		}
		if strings.Contains(n.ID.Short(), ".") && len(args) > 0 {
			return args[0] + "." + n.ID.Name() + "(" + strings.Join(args[1:], ", ") + ")"
		}
		return n.ID.Name() + "(" + strings.Join(args, ", ") + ")"
	}
	return "..."
}

func (f *Func) operand(n *Node, prec int) string {
	if n.Op == Binary && n.Token().Precedence() < prec {
		return "(" + f.Format(n) + ")"
	}
	return f.Format(n)
}

func formatConst(n *Node) string {
	switch {
	case n.Kind == KindString:
		return strconv.Quote(string(n.ID))
	case n.ID != "":
		return n.ID.Name()
	case n.Kind == KindBool:
		return strconv.FormatBool(n.Int != 0)
	}
	return strconv.FormatInt(n.Int, 10)
}

// Reassigned reports, for each local of f, whether it can change after its declaration.
func (f *Func) Reassigned() []bool {
	changes := make([]bool, len(f.Locals))
	for n := range f.Body.All() {
		var places []*Node
		switch {
		case n.Op == Assign && n.Token() != token.DEFINE:
			places = n.Kids[:n.Int]
		case n.Op == Addr:
			places = n.Kids
		case n.Op == Range:
			places = n.Kids[2:]
		}
		for _, p := range places {
			if p.Op == Local && p.Token() != token.DEFINE {
				changes[p.Int] = true
			}
		}
	}
	return changes
}
