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
