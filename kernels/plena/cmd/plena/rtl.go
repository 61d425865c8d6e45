package main

import (
	"flag"
	"fmt"
	"io"
)

// A validation sets cycles measured on the RTL beside the model's.
type validation struct {
	name       string
	rtl, model int64
}

// published holds the measurements of PLENA's authors. They are data: nothing
// here is computed, or expected to agree.
var published = []struct {
	heading string
	rows    []validation
}{
	{"back-to-back tiles, BLEN 4", []validation{
		{"1 tile", 15, 5},
		{"2 tiles", 16, 10},
		{"4 tiles", 22, 20},
		{"8 tiles", 34, 40},
		{"16 tiles", 70, 80},
	}},
	{"single instructions", []validation{
		{"V_ADD_VV, VLEN 8", 7, 7},
		{"V_EXP_V, VLEN 8", 7, 7},
		{"V_RED_MAX, VLEN 8", 10, 4},
		{"V_RED_SUM, VLEN 8", 14, 20},
		{"S_EXP_FP", 7, 2},
		{"S_RECI_FP", 4, 2},
		{"matrix tile, MLEN 16, BLEN 8", 35, 9},
	}},
	{"softmax tile, whole vector unit", []validation{
		{"max", 12, 4},
		{"subtract", 6, 7},
		{"exp", 8, 7},
		{"sum", 17, 20},
		{"total", 43, 38},
	}},
}

func rtl(*flag.FlagSet) action {
	return func(w io.Writer, _ []string) error {
		var t table
		for i, p := range published {
			if i > 0 {
				t.add("")
			}
			t.add(p.heading, "RTL", "model", "RTL/model")
			for _, v := range p.rows {
				t.add("  "+v.name, whole(v.rtl), whole(v.model), fmt.Sprintf("%.2f", float64(v.rtl)/float64(v.model)))
			}
		}
		return show(w, t)
	}
}
