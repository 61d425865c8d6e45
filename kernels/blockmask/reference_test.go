package blockmask

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perfvet/perfvet/kernels/internal/reference"
)

const tolerance = 1e-12

type (
	ints  = reference.Array[int32]
	reals = reference.Array[float64]
)

type referenceFile struct {
	ProducedBy  string `json:"produced_by"`
	Conventions string
	Cases       []referenceCase
	Attention   *referenceAttention
}

type referenceMask struct {
	Kind       string
	B, H       int
	QLen       int `json:"q_len"`
	KVLen      int `json:"kv_len"`
	QBlock     int `json:"q_block"`
	KVBlock    int `json:"kv_block"`
	Window     int
	DocLengths []int `json:"doc_lengths"`
}

type referenceCase struct {
	referenceMask
	KVCounts              ints `json:"kv_num_blocks"`
	KVIndices             ints `json:"kv_indices"`
	FullKVCounts          ints `json:"full_kv_num_blocks"`
	FullKVIndices         ints `json:"full_kv_indices"`
	QCounts               ints `json:"q_num_blocks"`
	QIndices              ints `json:"q_indices"`
	FullQCounts           ints `json:"full_q_num_blocks"`
	FullQIndices          ints `json:"full_q_indices"`
	Ascending, Descending referenceOrder
	Sparsity              float64 `json:"sparsity_percent"`
}

type referenceOrder struct {
	Partial ints `json:"dq_write_order"`
	Full    ints `json:"dq_write_order_full"`
}

type referenceAttention struct {
	referenceMask
	HeadDim                    int `json:"head_dim"`
	Q, K, V, DO, O, DQ, DK, DV reals
}

func (r *referenceMask) build(t *testing.T, ascending bool) *BlockMask {
	return build(t, maskOf(t, r.Kind, r.Window, r.DocLengths), Config{
		B: r.B, H: r.H, QLen: r.QLen, KVLen: r.KVLen, QBlock: r.QBlock, KVBlock: r.KVBlock,
		WriteOrder: true, Ascending: ascending,
	})
}

func (c *referenceCase) check(t *testing.T, ascending bool, order referenceOrder) {
	bm := c.build(t, ascending)
	mq, nk := bm.config.qBlocks(), bm.config.kvBlocks()
	equal := func(name string, want ints, got []int32, shape ...int) {
		assert.Equal(t, want, ints{Shape: append([]int{c.B, c.H}, shape...), Data: got}, "%s, ascending=%t", name, ascending)
	}
	equal("kv_num_blocks", c.KVCounts, bm.KV.Counts, mq)
	equal("kv_indices", c.KVIndices, bm.KV.Indices, mq, nk)
	equal("full_kv_num_blocks", c.FullKVCounts, bm.FullKV.Counts, mq)
	equal("full_kv_indices", c.FullKVIndices, bm.FullKV.Indices, mq, nk)
	equal("q_num_blocks", c.QCounts, bm.Q.Counts, nk)
	equal("q_indices", c.QIndices, bm.Q.Indices, nk, mq)
	equal("full_q_num_blocks", c.FullQCounts, bm.FullQ.Counts, nk)
	equal("full_q_indices", c.FullQIndices, bm.FullQ.Indices, nk, mq)
	equal("dq_write_order", order.Partial, bm.WriteOrder, nk, mq)
	equal("dq_write_order_full", order.Full, bm.FullWriteOrder, nk, mq)
	assert.InDelta(t, c.Sparsity, bm.Sparsity(), tolerance)
}

func (r *referenceAttention) check(t *testing.T, ascending bool) {
	a := attend(t, r.build(t, ascending), Inputs[float64]{r.B, r.H, r.HeadDim, r.Q.Data, r.K.Data, r.V.Data}, 0)
	want := Gradients[float64]{r.DQ.Data, r.DK.Data, r.DV.Data}
	checkAttention(t, a, r.DO.Data, r.O.Data, want, 0)
}

func TestReference(t *testing.T) {
	file := reference.Load[referenceFile](t)
	require.NotEmpty(t, file.Cases)
	for i, c := range file.Cases {
		t.Run(fmt.Sprintf("case%d_%s", i, c.Kind), func(t *testing.T) {
			c.check(t, true, c.Ascending)
			c.check(t, false, c.Descending)
		})
	}
	if file.Attention != nil {
		t.Run("attention", func(t *testing.T) {
			file.Attention.check(t, true)
			file.Attention.check(t, false)
		})
	}
}
