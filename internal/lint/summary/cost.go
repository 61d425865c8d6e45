package summary

import (
	"slices"
	"strings"
)

// A Cost is a rough measure of work. Costs add up.
type Cost int

// The scale of costs. Arithmetic, allocation and locking cost nothing.
const (
	CostCall    Cost = 1  // a call into a library
	CostLoop    Cost = 3  // a loop
	CostCompile Cost = 20 // a library call that compiles, parses or reads a file
)

// compilers are the library functions that cost CostCompile.
var compilers = []ID{
	"regexp.Compile", "regexp.MustCompile", "regexp.CompilePOSIX", "regexp.MustCompilePOSIX",
	"text/template.Template.Parse", "text/template.ParseFiles", "text/template.ParseFS", "text/template.ParseGlob",
	"text/template.Template.ParseFiles", "text/template.Template.ParseFS", "text/template.Template.ParseGlob",
	"html/template.Template.Parse", "html/template.ParseFiles", "html/template.ParseFS", "html/template.ParseGlob",
	"html/template.Template.ParseFiles", "html/template.Template.ParseFS", "html/template.Template.ParseGlob",
	"time.LoadLocation", "index/suffixarray.New", "strings.NewReplacer", "compress/flate.NewWriter",
	"crypto/x509.SystemCertPool", "crypto/tls.X509KeyPair", "crypto/tls.LoadX509KeyPair", "crypto/pbkdf2.Key",
	"github.com/tetratelabs/wazero.Runtime.CompileModule",
}

// freePackages are those whose functions cost about as much as arithmetic.
var freePackages = []string{
	"", "container/list", "context", "errors", "math", "math/bits", "runtime", "sync", "sync/atomic", "testing", "unicode", "unicode/utf8", "unsafe",
}

// LibraryCost returns the cost of a function whose body is not at hand.
func LibraryCost(id ID) Cost {
	switch pkg := id.Package(); {
	case slices.Contains(compilers, id):
		return CostCompile
	case slices.Contains(freePackages, pkg), strings.HasPrefix(id.Name(), "New"), pkg == "time", id == "fmt.Errorf":
		return 0
	case pkg == "sort", pkg == "slices" && strings.HasPrefix(id.Name(), "Sort"):
		return CostLoop
	}
	return CostCall
}

// costDepth is how many calls deep [Index.Cost] looks.
const costDepth = 3

// Cost returns the cost of running all of n once, failures apart. It stops
// counting at CostCompile.
func (x *Index) Cost(n *Node) Cost { return x.cost(n, costDepth) }

func (x *Index) cost(n *Node, depth int) Cost {
	var sum Cost
	switch {
	case n == nil, n.Op == Builtin && n.Fails():
		return 0
	case n.Op == For, n.Op == Range:
		sum = CostLoop
	case n.Op == Invoke, n.Op == Dynamic:
		sum = CostCall
	case n.Op == Call:
		sum = LibraryCost(n.ID)
		if f := x.Func(n.ID); f != nil && f.Body != nil && depth > 0 && sum != CostCompile && !slices.Contains(freePackages, f.Package) {
			sum = x.bodyCost(f, depth-1)
		}
	}
	for _, kid := range n.Kids {
		if sum >= CostCompile {
			return CostCompile
		}
		if n.Op != If || !kid.Fails() {
			sum += x.cost(kid, depth)
		}
	}
	return sum
}

// A costKey is a function, and how many calls deep its cost looks.
type costKey struct {
	f     *Func
	depth int
}

// bodyCost returns the cost of f, which the Index that holds f remembers.
func (x *Index) bodyCost(f *Func, depth int) Cost {
	for x.funcs[f.ID] != f {
		x = x.under
	}
	if known, ok := x.costs.Load(costKey{f, depth}); ok {
		return known.(Cost)
	}
	sum := x.cost(f.Body, depth)
	x.costs.Store(costKey{f, depth}, sum)
	return sum
}
