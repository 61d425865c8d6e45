package fold

import (
	"go/constant"
	"go/token"
	"go/types"
)

func is(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

func zero(t types.Type) *node {
	switch {
	case t == nil:
	case is(t, types.IsBoolean):
		return literal(constant.MakeBool(false))
	case is(t, types.IsNumeric):
		return literal(constant.MakeInt64(0))
	case is(t, types.IsString):
		return literal(constant.MakeString(""))
	}
	return either()
}

// wrap returns c as a variable of type t would hold it.
func (c *Compiler) wrap(x constant.Value, t types.Type) constant.Value {
	if is(t, types.IsFloat) {
		return constant.ToFloat(x)
	}
	if !is(t, types.IsInteger) {
		return x
	}
	one := constant.MakeInt64(1)
	span := constant.Shift(one, token.SHL, uint(8*c.sizes.Sizeof(types.Default(t))))
	x = constant.BinaryOp(constant.ToInt(x), token.AND, constant.BinaryOp(span, token.SUB, one))
	if !is(t, types.IsUnsigned) && constant.Compare(x, token.GEQ, constant.Shift(span, token.SHR, 1)) {
		return constant.BinaryOp(x, token.SUB, span)
	}
	return x
}

func inRange(index, length constant.Value) bool {
	return index != nil && length != nil && constant.Sign(index) >= 0 && constant.Compare(index, token.LSS, length)
}

// sizeof returns the size of t, unless that depends on a type parameter.
func (c *Compiler) sizeof(t types.Type) (int64, bool) {
	generic := contains(t, func(t types.Type) bool {
		_, ok := types.Unalias(t).(*types.TypeParam)
		return ok
	})
	if generic {
		return 0, false
	}
	return c.sizes.Sizeof(t), true
}

func hasPointers(t types.Type) bool {
	return contains(t, func(t types.Type) bool {
		switch t.Underlying().(type) {
		case *types.Struct, *types.Array:
			return false
		}
		return !is(t, types.IsNumeric|types.IsBoolean)
	})
}

// contains reports whether t, or a type that is stored inside a t, matches.
func contains(t types.Type, match func(types.Type) bool) bool {
	if match(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return contains(t.Elem(), match)
	case *types.Struct:
		for field := range t.Fields() {
			if contains(field.Type(), match) {
				return true
			}
		}
	}
	return false
}
