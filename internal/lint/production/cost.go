package production

import (
	"slices"
	"strings"

	"github.com/perfvet/perfvet/internal/lint/facts"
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
var compilers = []facts.ID{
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
	"container/list", "context", "errors", "math", "math/bits", "runtime", "sync", "sync/atomic", "testing", "time", "unicode", "unicode/utf8", "unsafe",
}

// LibraryCost returns the cost of a function whose body is not at hand.
func LibraryCost(id facts.ID) Cost {
	switch pkg := id.Package(); {
	case slices.Contains(compilers, id):
		return CostCompile
	case slices.Contains(freePackages, pkg), strings.HasPrefix(id.Name(), "New"), id == "fmt.Errorf":
		return 0
	case pkg == "sort", pkg == "slices" && strings.HasPrefix(id.Name(), "Sort"):
		return CostLoop
	}
	return CostCall
}

// Follow returns the function id if a call from the package at path is worth
// following into it. The standard library is known by its API, even to itself.
func (c *Code) Follow(path string, id facts.ID) *facts.Func {
	if from := c.Package(path); from != nil && from.Standard && id.Package() != path {
		return nil
	}
	return c.Func(id)
}

// costDepth is how many calls deep [Code.Cost] looks.
const costDepth = 3

// Cost returns the cost of running some blocks of f once, or all if none are
// given, failures apart. It stops counting at CostCompile.
func (c *Code) Cost(f *facts.Func, blocks ...int32) Cost {
	if blocks == nil {
		return c.bodyCost(f, costDepth)
	}
	var sum Cost
	for _, b := range blocks {
		sum += c.blockCost(f, b, costDepth)
	}
	return min(sum, CostCompile)
}

// A costKey is a function, and how many calls deep its cost looks.
type costKey struct {
	f     *facts.Func
	depth int
}

func (c *Code) bodyCost(f *facts.Func, depth int) Cost {
	return c.costs.get(costKey{f, depth}, func() (sum Cost) {
		for b := int32(0); int(b) < len(f.Blocks) && sum < CostCompile; b++ {
			sum += c.blockCost(f, b, depth)
		}
		return min(sum, CostCompile)
	})
}

func (c *Code) blockCost(f *facts.Func, b int32, depth int) (sum Cost) {
	block := f.Blocks[b]
	if block.Fails && !f.Blocks[0].Fails {
		return 0
	}
	if block.Loop != 0 && f.Loops[block.Loop-1].Head == b {
		sum = CostLoop
	}
	for _, in := range f.Instrs(b) {
		if in.Op == facts.Dynamic && len(in.Args) == 2 && f.Arg(in, 1).Op == facts.Closure {
			sum += CostLoop // it ranges over an iterator
		}
		if !in.IsCall() && in.Op != facts.Closure {
			continue
		}
		if callee := c.Follow(f.Package, in.Name); callee != nil && len(callee.Blocks) > 0 && depth > 0 {
			sum += c.bodyCost(callee, depth-1)
		} else {
			sum += LibraryCost(in.Name)
		}
	}
	return sum
}
