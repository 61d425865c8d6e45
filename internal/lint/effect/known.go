package effect

import (
	"go/types"
	"slices"
	"strings"
)

// known gives what some standard functions do, by full name.
var known = map[string]*Func{}

func init() {
	add := func(f Func, names ...string) {
		for _, name := range names {
			known[name] = &f
		}
	}
	linear := func(units float64, input int) []Term { return []Term{{Units: units, Of: []Place{{Input: input}}}} }
	unsaid := []Use{{Kind: Writes, Place: elsewhere}}

	add(Func{Uses: always(0, Sorts, Writes), Work: linear(Dear, 0)},
		"slices.Sort", "slices.SortFunc", "slices.SortStableFunc",
		"sort.Float64s", "sort.Ints", "sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable", "sort.Strings")
	add(Func{Work: linear(0, 0)},
		"bytes.Clone", "bytes.Count", "bytes.Join", "strings.Count", "strings.Join",
		"slices.Clone", "slices.Contains", "slices.ContainsFunc", "slices.Index", "slices.IndexFunc", "slices.Max", "slices.Min",
		"slices.IsSorted", "slices.IsSortedFunc", "sort.Float64sAreSorted", "sort.IntsAreSorted", "sort.IsSorted", "sort.SliceIsSorted", "sort.StringsAreSorted")
	add(Func{Work: linear(0, 1)}, "bytes.Repeat", "slices.Repeat", "strings.Repeat")
	add(Func{Uses: unsaid, Work: linear(Dear, 0)}, "math/rand.Perm", "math/rand/v2.Perm")
	add(Func{Uses: unsaid, Work: linear(1, 0)}, "time.Sleep")

	add(Func{Uses: always(0, Writes, Moves), Work: linear(0, 0)}, "slices.Reverse")
	add(Func{Uses: always(0, Writes, Fills)},
		"crypto/rand.Read", "encoding/binary.PutUvarint", "encoding/binary.PutVarint", "encoding/hex.Decode", "encoding/hex.Encode", "math/rand.Read")
	add(Func{Uses: always(1, Writes)}, "encoding/json.Unmarshal", "encoding/xml.Unmarshal")
	add(Func{Uses: append(always(0, Drains), always(1, Writes, Fills)...)}, "io.ReadFull")
	add(Func{Uses: append(always(0, Drains), always(2, Writes)...)}, "encoding/binary.Read")
	add(Func{Uses: append(always(Elsewhere, Buffers), unsaid...)},
		"archive/zip.NewWriter", "bufio.NewWriter", "bufio.NewWriterSize", "compress/flate.NewWriter", "compress/gzip.NewWriter",
		"compress/gzip.NewWriterLevel", "compress/lzw.NewWriter", "compress/zlib.NewWriter", "compress/zlib.NewWriterLevel",
		"encoding/csv.NewWriter", "text/tabwriter.NewWriter")
	// These read a header, and leave the rest to their result.
	add(Func{Uses: unsaid}, "compress/gzip.NewReader", "compress/zlib.NewReader", "io.LimitReader", "io.NopCloser", "io.TeeReader")

	add(Func{Uses: unsaid, Work: []Term{{Units: 1000}}}, "os.Open", "os.ReadFile", "os.WriteFile", "regexp.Compile", "regexp.MustCompile")
	add(Func{Uses: unsaid, Work: []Term{{Units: 5000}}}, "math/rand.NewSource")
	add(Func{Uses: unsaid, Work: []Term{{Units: 1e7}}}, "crypto/rsa.GenerateKey")

	// These compile to a few instructions, on amd64 and arm64 alike.
	add(Func{Steps: 2, Inline: &Inline{Weight: 16, Ops: 1, Removable: true}},
		"math.Abs", "math.Sqrt", "math.IsNaN", "math.Signbit",
		"math.Float32bits", "math.Float32frombits", "math.Float64bits", "math.Float64frombits")
	add(Func{Steps: 2, Inline: &Inline{Weight: 23, Ops: 1, Removable: true}}, "math.Copysign")
	add(Func{Steps: 2, Inline: &Inline{Weight: callWeight, Ops: 1, Removable: true}},
		"(encoding/binary.bigEndian).Uint16", "(encoding/binary.bigEndian).Uint32", "(encoding/binary.bigEndian).Uint64",
		"(encoding/binary.littleEndian).Uint16", "(encoding/binary.littleEndian).Uint32", "(encoding/binary.littleEndian).Uint64")
}

func always(input int, kinds ...Kind) (uses []Use) {
	for _, kind := range kinds {
		uses = append(uses, Use{Kind: kind, Place: Place{Input: input}, Always: true})
	}
	return uses
}

// unshared holds the standard types that change as they are used, and have no lock.
var unshared = []string{
	"bufio.Reader", "bufio.Scanner", "bufio.Writer", "bytes.Buffer", "bytes.Reader", "container/list.List", "encoding/json.Decoder",
	"hash.Hash", "hash.Hash32", "hash.Hash64", "math/rand.Rand", "math/rand/v2.Rand", "net/http/httptest.ResponseRecorder",
	"strings.Builder", "strings.Reader",
}

// Unshared reports whether t is a standard type that is not safe for concurrent use.
func Unshared(t types.Type) bool { return slices.Contains(unshared, TypeName(t)) }

// standard returns the facts of a standard function that its source would not show as well, or nil.
func standard(fn *types.Func) *Func {
	if fn == nil || fn.Pkg() == nil {
		return nil
	}
	name := fn.Name()
	switch fn.Pkg().Path() {
	case "math/bits":
		if !hasPrefix(name, "Div", "Rem") && fn.Exported() {
			weight := 8 // it is an instruction, or wraps one
			if hasPrefix(name, "Reverse") && !hasPrefix(name, "ReverseBytes") {
				weight = 47
			}
			return &Func{Steps: 2, Inline: &Inline{Weight: weight, Ops: 1, Removable: true, Folds: hasPrefix(name, "OnesCount", "Len")}}
		}
	case "sync", "sync/atomic":
		return guess(fn)
	}
	if recv := fn.Signature().Recv(); recv != nil && Unshared(recv.Type()) && fn.Exported() {
		return guess(fn)
	}
	return known[fn.FullName()]
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// guess returns what can be told of a function without its source: from its
// signature, and from the names that Go's standard interfaces have settled.
func guess(fn *types.Func) *Func {
	sig, name, pkg := fn.Signature(), fn.Name(), ""
	if fn.Pkg() != nil {
		pkg = fn.Pkg().Path()
	}
	f := &Func{Work: []Term{{Units: Dear}}}
	if quick(pkg, name) {
		f.Steps = Dear
	}
	if onlyReads(pkg, fn) {
		f.Lazy = sig.Results().Len() == 1 && strings.HasPrefix(TypeName(sig.Results().At(0).Type()), "iter.Seq")
	} else {
		f.Uses = []Use{{Kind: Writes, Place: elsewhere}}
	}
	if pkg == "sync/atomic" || pkg == "sync" && !strings.Contains(fn.FullName(), "Pool") {
		f.Uses = append(f.Uses, always(Elsewhere, Synchronises)...)
	}
	first := 0 // the input that is the first parameter
	if sig.Recv() != nil {
		first = 1
		f.Uses = append(f.Uses, guessMethod(sig, name)...)
	}
	if sig.Params().Len() > 0 && sig.Results().Len() > 0 && strings.HasPrefix(name, "Append") &&
		Is[*types.Slice](sig.Params().At(0).Type()) && types.Identical(sig.Params().At(0).Type(), sig.Results().At(0).Type()) {
		f.Uses = append(f.Uses, always(first, Extends)...)
	}
	if hasPrefix(name, "New", "Reset", "Set", "Init", "With") {
		return f // it keeps a reader or writer for later
	}
	for i := range sig.Params().Len() {
		kinds := guessStream(sig.Params().At(i).Type())
		f.Uses = append(f.Uses, always(first+i, kinds...)...)
		if len(kinds) > 0 && sig.Recv() != nil && !Unshared(sig.Recv().Type()) {
			f.Uses = append(f.Uses, Use{Kind: Synchronises, Place: elsewhere}) // its receiver may have a lock for the purpose
		}
	}
	return f
}

// guessStream returns what a function does with a parameter of type t.
func guessStream(t types.Type) []Kind {
	reads, writes := IsReader(t), HasMethod(t, "Write")
	switch {
	case slices.Contains([]string{"bufio.Reader", "bufio.Scanner", "encoding/json.Decoder"}, TypeName(t)):
		return []Kind{Drains}
	case !types.IsInterface(t) || !reads && !writes:
		return nil
	case reads && writes || HasMethod(t, "Seek", "ReadAt", "Reset"):
		return []Kind{Rewinds}
	case reads:
		return []Kind{Drains}
	}
	return []Kind{Outputs}
}

// guessMethod returns what the named method does to its receiver.
func guessMethod(sig *types.Signature, name string) []Use {
	t := sig.Recv().Type()
	is := func(names ...string) bool { return slices.Contains(names, name) }
	switch {
	case strings.HasSuffix(TypeName(t), ".Rand") && Unshared(t), TypeName(t) == "container/list.List" && hasPrefix(name, "Push", "Insert", "Move", "Remove"):
		return always(0, Writes)
	case is("Lock", "RLock", "TryLock", "Acquire", "Wait") || hasPrefix(name, "CompareAndSwap"):
		return always(Elsewhere, Synchronises, Locks)
	case is("Unlock", "RUnlock"):
		return always(Elsewhere, Synchronises, Unlocks)
	case is("Reset", "Seek", "Truncate") || hasPrefix(name, "Unread"):
		return always(0, Rewinds)
	case is("Decode", "Discard", "Next", "Scan", "Token", "WriteTo") || hasPrefix(name, "Read") && !is("ReadAt", "ReadFrom") && !toldWhere(sig):
		return always(0, Drains)
	case is("Flush") && (types.IsInterface(t) || TypeName(t) == "bufio.Writer"):
		return always(Elsewhere, Flushes) // it may hold nothing back, or only bytes that are ready
	case is("Flush"):
		return append(always(0, Outputs), always(Elsewhere, Flushes)...)
	case is("ReadFrom") || hasPrefix(name, "Write", "Encode"):
		return always(0, Outputs)
	}
	return nil
}

// IsReader reports whether t is read through a cursor, as an io.Reader is.
func IsReader(t types.Type) bool {
	read := Method(t, "Read", "ReadByte", "ReadRune")
	return read != nil && !toldWhere(read.Signature())
}

// toldWhere reports whether a method that reads is given a place or a name, and so
// has no cursor. One of a stream takes at most a buffer, a count or a delimiter.
func toldWhere(sig *types.Signature) bool {
	return sig.Params().Len() > 1 || sig.Params().Len() == 1 && types.Identical(sig.Params().At(0).Type().Underlying(), types.Typ[types.String])
}

// quick reports whether a standard function takes a few nanoseconds.
func quick(pkg, name string) bool {
	switch pkg {
	case "errors", "math", "sync/atomic":
		return true
	case "slices":
		return name == "BinarySearch"
	case "sync":
		return slices.Contains([]string{"Lock", "Unlock", "RLock", "RUnlock"}, name)
	case "bytes", "strings":
		return slices.Contains([]string{"Len", "ReadByte", "WriteByte", "Reset"}, name)
	}
	return false
}

// onlyReads reports whether a standard function changes nothing.
func onlyReads(pkg string, fn *types.Func) bool {
	switch pkg {
	case "errors", "math", "regexp", "unicode":
		return true
	case "bufio", "bytes", "strconv", "strings":
		return fn.Signature().Recv() == nil || slices.Contains([]string{"Bytes", "Cap", "Err", "Len", "Size", "String", "Text"}, fn.Name())
	case "fmt":
		return hasPrefix(fn.Name(), "Errorf", "Sprint")
	case "maps", "slices":
		return hasPrefix(fn.Name(), "All", "Backward", "BinarySearch", "Equal", "Keys", "Values")
	}
	return false
}
