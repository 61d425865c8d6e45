package facts

import (
	"go/token"
	"go/types"
	"path"
	"strings"
)

// An ID names a package-level function, variable or type ("path.Name"), or a
// method or field ("path.Type.Name"). Instances share the ID of their generic.
// A function literal has its function's ID, then "$" and a number, and the
// initialiser of a variable has the variable's.
type ID string

// Qualify returns the ID of a name in a package. As in the linker's symbols,
// dots in the last element of the path are escaped.
func Qualify(pkg, name string) ID {
	dir, base := path.Split(pkg)
	return ID(dir + strings.ReplaceAll(base, ".", "%2e") + "." + name)
}

// Declared returns id, or for a literal the declaration that holds it.
func (id ID) Declared() ID {
	declared, _, _ := strings.Cut(string(id), "$")
	return ID(declared)
}

// IsLiteral reports whether id names a function literal.
func (id ID) IsLiteral() bool { return id != id.Declared() }

// Name returns the last part of id.
func (id ID) Name() string { return string(id[strings.LastIndexByte(string(id), '.')+1:]) }

// Exported reports whether the last part of id is an exported name.
func (id ID) Exported() bool { return token.IsExported(id.Name()) && !id.IsLiteral() }

// IsMember reports whether id names a method or a field.
func (id ID) IsMember() bool { return strings.Contains(id.Short(), ".") }

// Package returns the import path in id.
func (id ID) Package() string {
	pkg, _ := id.split()
	return strings.ReplaceAll(pkg, "%2e", ".")
}

// Short returns id as a reader would write it in its package: "Name" or "Type.Name".
func (id ID) Short() string {
	_, short := id.Declared().split()
	return short
}

func (id ID) split() (pkg, short string) {
	base := strings.LastIndexByte(string(id), '/') + 1
	name, short, _ := strings.Cut(string(id[base:]), ".")
	return string(id[:base+len(name)]), short
}

// FuncID returns the ID of a function or method.
func FuncID(fn *types.Func) ID {
	fn = fn.Origin()
	if recv := fn.Signature().Recv(); recv != nil {
		return memberID(recv.Type(), fn.Name())
	}
	return objectID(fn)
}

func objectID(obj types.Object) ID {
	if obj.Pkg() == nil {
		return Qualify("", obj.Name())
	}
	return Qualify(obj.Pkg().Path(), obj.Name())
}

// typeID returns the ID of the named type that t is or points to, or "".
func typeID(t types.Type) ID {
	if named, ok := types.Unalias(deref(t)).(*types.Named); ok {
		return objectID(named.Obj())
	}
	return ""
}

// memberID returns the ID of a field or method of t. Those of unnamed types
// belong to no package.
func memberID(t types.Type, name string) ID {
	if owner := typeID(t); owner != "" {
		return owner + "." + ID(name)
	}
	return Qualify("", name)
}

func deref(t types.Type) types.Type {
	if ptr, ok := t.Underlying().(*types.Pointer); ok {
		return ptr.Elem()
	}
	return t
}
