package plena

import (
	"fmt"
)

// firstTileRTL is the latency of a product's first tile, measured on the RTL with BLEN = 4.
const firstTileRTL = 11

// A GEMM is the estimate for one matrix product.
// Oddity: a tile costs BLEN+1 cycles here, and BLEN in a [Layer].
type GEMM struct {
	Tiles  int64
	Cycles int64
}

// CubicGEMM estimates an m by k times k by n product in cubic tiles of side blen.
func CubicGEMM(blen, m, k, n int64) (GEMM, error) {
	return tiledGEMM(blen, blen, m, k, n)
}

// ArrayGEMM estimates an m by k times k by n product in tiles that span the
// matrix unit: BLEN by MLEN by BLEN. It also returns the cycles to expect of
// the RTL, which has to fill its pipeline for the first tile.
func ArrayGEMM(hw Hardware, m, k, n int64) (model GEMM, rtl int64, err error) {
	if err := hw.check(forGEMM); err != nil {
		return GEMM{}, 0, err
	}
	if model, err = tiledGEMM(hw.BLEN, hw.MLEN, m, k, n); err != nil {
		return GEMM{}, 0, err
	}
	cycles := sum(firstTileRTL, product(count(model.Tiles-1), count(hw.BLEN)+1))
	if cycles.overflows() {
		return GEMM{}, 0, fmt.Errorf("RTL cycles: %w", ErrOverflow)
	}
	return model, int64(cycles), nil
}

func tiledGEMM(blen, depth, m, k, n int64) (GEMM, error) {
	if err := positive(named{"BLEN", blen}, named{"M", m}, named{"K", k}, named{"N", n}); err != nil {
		return GEMM{}, err
	}
	B := count(blen)
	tiles := product(ceilDiv(count(m), B), ceilDiv(count(k), count(depth)), ceilDiv(count(n), B))
	cycles := product(tiles, B+1)
	if cycles.overflows() {
		return GEMM{}, fmt.Errorf("GEMM cycles: %w", ErrOverflow)
	}
	return GEMM{Tiles: int64(tiles), Cycles: int64(cycles)}, nil
}

// A Validation sets cycles measured on the RTL beside the model's.
type Validation struct {
	Table, Case string
	RTL, Model  int64
}

// Ratio returns RTL cycles over the model's: above 1, the model is optimistic.
func (v Validation) Ratio() float64 { return float64(v.RTL) / float64(v.Model) }

// Validations returns the measurements that PLENA's authors published, table
// by table. They are data: nothing here is computed, or expected to agree.
func Validations() []Validation {
	const (
		tiles   = "back-to-back tiles, BLEN 4"
		single  = "single instructions"
		softmax = "softmax tile, whole vector unit"
	)
	return []Validation{
		{tiles, "1 tile", 15, 5},
		{tiles, "2 tiles", 16, 10},
		{tiles, "4 tiles", 22, 20},
		{tiles, "8 tiles", 34, 40},
		{tiles, "16 tiles", 70, 80},
		{single, "V_ADD_VV, VLEN 8", 7, 7},
		{single, "V_EXP_V, VLEN 8", 7, 7},
		{single, "V_RED_MAX, VLEN 8", 10, 4},
		{single, "V_RED_SUM, VLEN 8", 14, 20},
		{single, "S_EXP_FP", 7, 2},
		{single, "S_RECI_FP", 4, 2},
		{single, "matrix tile, MLEN 16, BLEN 8", 35, 9},
		{softmax, "max", 12, 4},
		{softmax, "subtract", 6, 7},
		{softmax, "exp", 8, 7},
		{softmax, "sum", 17, 20},
		{softmax, "total", 43, 38},
	}
}
