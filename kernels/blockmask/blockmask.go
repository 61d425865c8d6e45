// Package blockmask is block-sparse attention, with a parallel backward pass
// that repeats bit for bit.
//
// [Build] cuts the grid of queries and keys into tiles, and lists those in which
// a [Mask] allows some positions or all. [Attend] skips the other tiles, and
// calls the mask only in the mixed ones. In [Attention.Backward], many workers
// add into the same query gradient; the block mask's write order fixes the order
// of those additions.
//
// The arrays are those of PyTorch's FlexAttention.
package blockmask

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/perftest/mark"
)

const (
	defaultBlock = 128
	maxLength    = 1 << 24
	maxTiles     = 1 << 26
)

var (
	scanned = mark.New("blockmask.scan") // once a tile
	ranked  = mark.New("blockmask.rank") // once a head
)

// Config gives the shape of a block mask. Each size is from 1 to 2²⁴, and there
// may be up to 2²⁶ tiles over all batches and heads.
type Config struct {
	// B and H are the numbers of batches and heads. A block mask built with 1
	// applies to any number, and its Mask sees them all as number 0.
	B, H int
	// QLen and KVLen are the numbers of queries and keys.
	QLen, KVLen int
	// QBlock and KVBlock are the sides of a tile. Zero means 128.
	QBlock, KVBlock int
	// MergeFull lists full tiles as partial, and leaves the full arrays nil.
	MergeFull bool
	// WriteOrder asks for the ranks that a deterministic backward pass needs.
	WriteOrder bool
	// Ascending ranks key blocks from the first. The default is from the last.
	Ascending bool
}

// qBlocks and kvBlocks return Mq and Nk, the sides of the grid of tiles.
func (c *Config) qBlocks() int  { return (c.QLen + c.QBlock - 1) / c.QBlock }
func (c *Config) kvBlocks() int { return (c.KVLen + c.KVBlock - 1) / c.KVBlock }

// A span is the positions from lo up to hi.
type span struct{ lo, hi int }

func (c *Config) queries(m int) span { return span{m * c.QBlock, min((m+1)*c.QBlock, c.QLen)} }
func (c *Config) keys(n int) span    { return span{n * c.KVBlock, min((n+1)*c.KVBlock, c.KVLen)} }

func (c *Config) check() error {
	if err := errors.Join(
		checkSize("B", c.B), checkSize("H", c.H),
		checkSize("QLen", c.QLen), checkSize("KVLen", c.KVLen),
		checkSize("QBlock", c.QBlock), checkSize("KVBlock", c.KVBlock),
	); err != nil {
		return err
	}
	if c.B*c.H > maxTiles/(c.qBlocks()*c.kvBlocks()) {
		return fmt.Errorf("blockmask: %d×%d×%d×%d tiles exceed the limit of %d; use larger blocks", c.B, c.H, c.qBlocks(), c.kvBlocks(), maxTiles)
	}
	return nil
}

func checkSize(name string, n int) error {
	if n < 1 || n > maxLength {
		return fmt.Errorf("blockmask: %s is %d, want 1 to %d", name, n, maxLength)
	}
	return nil
}

// A BlockMask lists the tiles that attention must visit. A tile is full if the
// mask allows all of it, which a ragged tile at an edge never is, and partial
// if it allows some. With Mq query blocks and Nk key blocks, the arrays are
// flattened from the shapes given here. They must not be changed.
type BlockMask struct {
	// KV and FullKV list each query block's partial and full tiles: [B][H][Mq] rows of Nk.
	KV, FullKV Lists
	// Q and FullQ list each key block's partial and full tiles: [B][H][Nk] rows of Mq.
	Q, FullQ Lists
	// WriteOrder and FullWriteOrder are nil unless asked for. For each slot of
	// Q and FullQ, they hold the key block's rank among all that contribute to
	// the slot's query block. Slots that are not live must not be used.
	WriteOrder, FullWriteOrder []int32

	mask   Mask
	config Config
}

// Lists holds rows of block numbers. Each has its Counts[row] live blocks in
// ascending order, and then the other blocks in ascending order.
type Lists struct{ Counts, Indices []int32 }

// live returns a row's live blocks, and the first one's slot. Absent lists have none.
func (l Lists) live(row int) (blocks []int32, slot int) {
	if l.Counts == nil {
		return nil, 0
	}
	slot = row * (len(l.Indices) / len(l.Counts))
	return l.Indices[slot:][:l.Counts[row]], slot
}

type kind uint8

const (
	empty kind = iota
	partial
	full
)

// Build calls the mask once on each of the B×H×QLen×KVLen positions, and on no other.
func Build(mask Mask, c Config) (*BlockMask, error) {
	if mask == nil {
		return nil, errors.New("blockmask: the mask is nil")
	}
	c.QBlock, c.KVBlock = cmp.Or(c.QBlock, defaultBlock), cmp.Or(c.KVBlock, defaultBlock)
	if err := c.check(); err != nil {
		return nil, err
	}
	heads, mq, nk := c.B*c.H, c.qBlocks(), c.kvBlocks()
	tiles := make([]kind, 0, heads*mq*nk)
	for head := range heads {
		for m := range mq {
			for n := range nk {
				tiles = append(tiles, c.classify(mask, head/c.H, head%c.H, m, n))
			}
		}
	}

	bm := &BlockMask{mask: mask, config: c}
	transposed := transpose(tiles, mq, nk)
	bm.KV, bm.Q = pack(tiles, nk, partial), pack(transposed, mq, partial)
	if !c.MergeFull {
		bm.FullKV, bm.FullQ = pack(tiles, nk, full), pack(transposed, mq, full)
	}
	if c.WriteOrder {
		bm.rank(transposed)
	}
	return bm, nil
}

// Config returns the settings that bm was built with, defaults filled in.
func (bm *BlockMask) Config() Config { return bm.config }

// Sparsity returns the percentage of tiles that are empty.
func (bm *BlockMask) Sparsity() float64 {
	var visited int
	for _, lists := range []Lists{bm.KV, bm.FullKV} {
		for _, count := range lists.Counts {
			visited += int(count)
		}
	}
	return 100 * (1 - float64(visited)/float64(len(bm.KV.Indices)))
}

func (c *Config) classify(mask Mask, b, h, m, n int) kind {
	scanned.Hit()
	var allowed int
	queries, keys := c.queries(m), c.keys(n)
	for q := queries.lo; q < queries.hi; q++ {
		for k := keys.lo; k < keys.hi; k++ {
			if mask(b, h, q, k) {
				allowed++
			}
		}
	}
	switch {
	case allowed == 0:
		return empty
	case allowed == c.QBlock*c.KVBlock && !c.MergeFull:
		return full
	}
	return partial
}

// transpose transposes each of a sequence of grids.
func transpose(tiles []kind, rows, columns int) []kind {
	out := make([]kind, 0, len(tiles))
	for grid := range slices.Chunk(tiles, rows*columns) {
		for column := range columns {
			for row := range rows {
				out = append(out, grid[row*columns+column])
			}
		}
	}
	return out
}

// pack lists the tiles of one kind in each row.
func pack(tiles []kind, width int, want kind) Lists {
	l := Lists{make([]int32, 0, len(tiles)/width), make([]int32, 0, len(tiles))}
	for row := range slices.Chunk(tiles, width) {
		start := len(l.Indices)
		for i, k := range row {
			if k == want {
				l.Indices = append(l.Indices, int32(i))
			}
		}
		l.Counts = append(l.Counts, int32(len(l.Indices)-start))
		for i, k := range row {
			if k != want {
				l.Indices = append(l.Indices, int32(i))
			}
		}
	}
	return l
}

// rank computes the write order from the tiles, given a key block at a time.
func (bm *BlockMask) rank(tiles []kind) {
	c := &bm.config
	bm.WriteOrder = make([]int32, len(tiles))
	if !c.MergeFull {
		bm.FullWriteOrder = make([]int32, len(tiles))
	}
	mq, nk := c.qBlocks(), c.kvBlocks()
	next := make([]int32, mq) // the rank of each query block's next contributor
	for head := range c.B * c.H {
		ranked.Hit()
		clear(next)
		step := int32(1)
		if !c.Ascending {
			step = -1
			for m := range next {
				partials, _ := bm.KV.live(head*mq + m)
				fulls, _ := bm.FullKV.live(head*mq + m)
				next[m] = int32(len(partials) + len(fulls) - 1)
			}
		}
		for n := range nk {
			row := (head*nk + n) * mq
			for slot := row; slot < row+mq; slot++ {
				bm.WriteOrder[slot] = next[bm.Q.Indices[slot]]
				if !c.MergeFull {
					bm.FullWriteOrder[slot] = next[bm.FullQ.Indices[slot]]
				}
			}
			for m, k := range tiles[row : row+mq] {
				if k != empty {
					next[m] += step
				}
			}
		}
	}
}
