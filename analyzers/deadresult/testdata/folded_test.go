package shop

import "testing"

func BenchmarkConstant(b *testing.B) {
	for range b.N {
		sink = Mix(42) // want `Mix is inlined and its input is constant`
	}
}

func BenchmarkConstantLocal(b *testing.B) {
	c := byte('7')
	var ok bool
	for range b.N {
		ok = IsDigit(c) // want `IsDigit is inlined and its input is constant`
	}
	sinkBool = ok
}

func BenchmarkConstantChecked(b *testing.B) {
	for range b.N {
		if Cents(100).Tax() != 19 { // want `Cents.Tax is inlined and its input is constant`
			b.Fatal("wrong")
		}
	}
}

func BenchmarkConstantIntrinsic(b *testing.B) {
	for range b.N {
		sinkInt = Weight(0xf0f0) // want `Weight is inlined and its input is constant`
	}
}

func BenchmarkConstantComparison(b *testing.B) {
	x, y := "pear", "peach"
	for range b.N { // want `the loop's operands are constant`
		if x == y {
			b.Fatal("equal")
		}
	}
}

func BenchmarkVariable(b *testing.B) {
	for range b.N {
		sink = Mix(input)
	}
}

func BenchmarkChained(b *testing.B) {
	x := uint64(42)
	for range b.N {
		x = Mix(x)
	}
	sink = x
}

func BenchmarkConstantInLoop(b *testing.B) {
	for b.Loop() {
		Mix(7) // whether it is inlined depends on the version of Go
	}
}

func BenchmarkConstantArgument(b *testing.B) {
	for range b.N {
		Weight(Mix(42)) // want `Weight is inlined`
	}
}
